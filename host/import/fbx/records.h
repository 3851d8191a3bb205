// The tree of records in a binary or ASCII FBX file. Arrays are decoded on demand.
#pragma once

#include <string_view>
#include <vector>

#include "host/support/error.h"

namespace tiletrace::fbx {

struct Value {
  enum class Kind : uint8_t { Number, String, TextArray, BinaryArray };

  Kind kind = Kind::Number;
  char element_type = 0;  // of a binary array
  bool is_compressed = false;
  uint32_t element_count = 0;
  int64_t integer = 0;  // object ids need all 64 bits
  double number = 0;
  std::string_view bytes;  // of a string or an array
};

struct Record {
  std::string_view name;
  std::vector<Value> values;
  std::vector<Record> children;

  // A missing value or child gives an empty one.
  const Value& get_value(size_t index) const;
  const Record& find_child(std::string_view child_name) const;
};

// Such as 7400. Throws Error if the file is not FBX.
uint32_t read_version(std::string_view bytes, const std::filesystem::path& path);

// Returns a record whose children are the top-level records. It refers to `bytes`.
Record parse_records(std::string_view bytes, const std::filesystem::path& path);

// Throws Error if the record's array is corrupt, or has a number that is not finite. With
// `permits_nan`, invalid numbers are NaN instead.
std::vector<double> read_array(const Record& record, const std::filesystem::path& path,
                               bool permits_nan = false);

}  // namespace tiletrace::fbx
