// record.json: the inputs, options and outputs of one scene in a batch. It contains no timestamps,
// so identical runs write identical records.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/engine/option_table.h"
#include "host/support/hash.h"

namespace tiletrace {

constexpr const char* kRecordFileName = "record.json";
constexpr const char* kCameraFileName = "transforms.json";
constexpr const char* kLabelFileName = "labels.json";
constexpr uint32_t kRecordVersion = 2;

struct Record {
  uint32_t version = kRecordVersion;
  std::string input;
  std::string input_hash;            // of the contents of `sources`
  std::string settings_hash;         // of the command line's options
  std::vector<std::string> sources;  // every file that was read, relative to the input's directory
  std::vector<std::string> warnings;
  std::vector<std::string> files;  // the outputs, in the scene's directory or one level below

  // Version 1 lacks the following members.
  std::string program_version;
  uint32_t seed = 0;
  OptionValues options;             // as applied, without those at their default
  std::vector<FileDigest> digests;  // parallel to `files`
};

// Uses the format of `record.version`.
std::string format_record(const Record& record);

// Empty if the file is missing, or is not a record of a known version.
std::optional<Record> read_record(const std::filesystem::path& path);

// Whether the record in `directory` appears truncated or zeroed. It may also be a user's file.
bool has_corrupt_record(const std::filesystem::path& directory);

enum class OutputState : uint8_t {
  Intact,
  Corrupt,   // missing, truncated or zeroed, as after a power loss
  Modified,  // by the user
};

// Compares output `file_index` in `directory` with its recorded digest.
OutputState verify_output(const std::filesystem::path& directory, const Record& record,
                          size_t file_index);

// Compares as stored in JSON, which loses bytes that are not UTF-8.
bool is_equal_in_json(const std::string& a, const std::string& b);

// Hashes the files' contents, in order.
std::string hash_sources(const std::filesystem::path& directory,
                         std::span<const std::string> sources);

}  // namespace tiletrace
