#include "host/batch/record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/image/read.h"
#include "host/support/files.h"
#include "host/support/json.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

// Starts like one of the batch's formats, but does not parse.
bool is_truncated(const fs::path& path, std::string_view bytes) {
  constexpr std::string_view kImageMagics[] = {"\x89PNG", "\xFF\xD8", "v/1\x01", "#?RAD", "PF\n"};
  const auto has_magic = [bytes](std::string_view magic) {
    return bytes.starts_with(magic) || magic.starts_with(bytes);
  };
  if (path.extension() == ".json") {
    return has_magic("{\n  \"version\"") && bytes.find("\n}") == std::string::npos &&
           !Json::accept(bytes);
  }
  if (std::ranges::none_of(kImageMagics, has_magic)) return false;
  if (path.extension() == ".png") return !bytes.ends_with("IEND\xAE\x42\x60\x82");
  if (bytes.starts_with("\xFF")) return !bytes.ends_with("\xFF\xD9");
  try {
    read_image(path);
    return false;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

std::string format_record(const Record& record) {
  Json json{{"version", record.version},
            {"input", record.input},
            {"input_hash", record.input_hash},
            {"settings_hash", record.settings_hash},
            {"sources", record.sources},
            {"warnings", record.warnings},
            {"files", record.files}};
  if (record.version == 1) return format_json(json);
  for (const FileDigest& digest : record.digests) {
    json["digests"].push_back(
        {{"size", digest.size}, {"xxh3", digest.hash}, {"zero_blocks", digest.zero_block_count}});
  }
  json["options"] = record.options;
  json["seed"] = record.seed;
  json["program_version"] = record.program_version;
  return format_json(json);
}

std::optional<Record> read_record(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  const MappedFile file(path);
  try {
    const Json json = parse_json(file.get_text(), {path});
    Record record{json.at("version"),       json.at("input"),   json.at("input_hash"),
                  json.at("settings_hash"), json.at("sources"), json.at("warnings"),
                  json.at("files")};
    if (record.version == 1) return record;
    if (record.version != kRecordVersion) return std::nullopt;
    record.program_version = json.at("program_version");
    record.seed = json.at("seed");
    record.options = json.at("options");
    for (size_t i = 0; i < record.files.size(); ++i) {
      const Json& digest = json.at("digests").at(i);
      record.digests.push_back({digest.at("size"), digest.at("xxh3"), digest.at("zero_blocks")});
    }
    return record;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool has_corrupt_record(const fs::path& directory) {
  const fs::path path = directory / kRecordFileName;
  if (!fs::is_regular_file(path)) return false;
  const MappedFile file(path);
  return file.get_text().find_first_not_of('\0') == std::string::npos ||
         is_truncated(path, file.get_text());
}

OutputState verify_output(const fs::path& directory, const Record& record, size_t file_index) {
  const fs::path path = directory / record.files[file_index];
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return OutputState::Corrupt;
  const MappedFile file(path);
  const std::string_view bytes = file.get_text();
  if (bytes.empty() || bytes.front() == '\0') return OutputState::Corrupt;
  if (record.version == 1) {
    return is_truncated(path, bytes) ? OutputState::Corrupt : OutputState::Intact;
  }
  const FileDigest& expected = record.digests[file_index];
  const FileDigest actual = compute_digest(bytes);
  if (actual == expected) return OutputState::Intact;
  const bool is_corrupt = actual.size == expected.size
                              ? actual.zero_block_count > expected.zero_block_count
                              : actual.size < expected.size && is_truncated(path, bytes);
  return is_corrupt ? OutputState::Corrupt : OutputState::Modified;
}

bool is_equal_in_json(const std::string& a, const std::string& b) {
  return a == b || format_json(a) == format_json(b);
}

std::string hash_sources(const fs::path& directory, std::span<const std::string> sources) {
  std::string hashes;
  for (const std::string& source : sources) hashes += hash_file(directory / source);
  return hash_to_hex(hashes);
}

}  // namespace tiletrace
