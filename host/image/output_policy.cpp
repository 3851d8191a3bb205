#include "host/image/output_policy.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <map>

#include "host/image/png.h"
#include "host/support/files.h"
#include "host/support/hash.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSignatureAttribute = "user.tiletrace";

constexpr size_t kJsonFirstKeyOffset = 2;  // after "{\n"

// A report starts with `prefix` and contains `marker`.
struct ReportSignature {
  OutputType type;
  std::string_view extension;
  std::string_view prefix;
  std::string_view marker;
};

constexpr ReportSignature kReportSignatures[] = {
    {OutputType::JsonReport, ".json", "{", "\n  \"feeder_core_share\": "},  // render
    {OutputType::JsonReport, ".json", "{", "\n  \"scenes_per_second\": "},  // batch
    {OutputType::JsonReport, ".json", "{", "\n    \"kernel_version\": "},   // bench, sweep and tune
    {OutputType::JsonReport, ".json",
     "{\n  \"version\": 1,\n  \"gpu\": ", "\"measurements\""},  // probe
    {OutputType::CsvReport, ".csv", "scene,device,max-registers,", ""},
    {OutputType::HtmlReport, ".html", "<!DOCTYPE html>", "<title>tiletrace "},
};

void check_report_type(const OutputFile& report, bool overwrite) {
  const MappedFile file(report.path);
  bool has_extension = false;
  for (const auto& [type, extension, prefix, marker] : kReportSignatures) {
    if (type != report.type) continue;
    if (file.get_text().starts_with(prefix) && file.get_text().find(marker) != std::string::npos)
      return;
    has_extension = get_lowercase_extension(report.path) == extension;
  }
  // A batch's files are replaced only by the batch, which keeps its record consistent.
  if (fs::exists(report.path.parent_path() / "record.json")) has_extension = false;
  if (has_extension && overwrite) return;
  throw Error({report.path},
              fmt::format("the file is not a tiletrace report; {} does not overwrite it{}",
                          report.option, has_extension ? " without --overwrite" : ""));
}

void check_existing_type(const OutputFile& output, bool overwrite) {
  if (output.type == OutputType::Image || output.type == OutputType::Checkpoint) return;
  if (output.type == OutputType::NumberedImage) {
    if (overwrite || !has_entry(output.path) || is_signed_file(output.path)) return;
    throw Error({output.path}, fmt::format("tiletrace did not write this file, or it was modified; "
                                           "{} does not overwrite it without --overwrite",
                                           output.option));
  }
  if (output.type != OutputType::DerivedImage) {
    if (fs::exists(output.path) && !fs::is_empty(output.path)) check_report_type(output, overwrite);
  } else if (has_entry(output.path) && !is_signed_file(output.path)) {
    throw Error({output.path},
                fmt::format("tiletrace did not write this file, or it was modified; {} does not "
                            "overwrite it. Move the file, or choose another --output",
                            output.option));
  }
}

}  // namespace

void check_outputs(std::span<const OutputFile> outputs, std::span<const fs::path> inputs,
                   bool overwrite) {
  throw_if_overwrites_input(outputs, inputs);
  std::map<fs::path, std::string> option_by_path;
  for (const OutputFile& output : outputs) {
    if (output.path.empty()) continue;
    check_writable(output.path);
    const auto [other, is_new] =
        option_by_path.emplace(fs::weakly_canonical(fs::absolute(output.path)), output.option);
    if (!is_new) throw UsageError(output.option + " and " + other->second + " name the same file");
    check_existing_type(output, overwrite);
  }
}

void throw_if_overwrites_input(std::span<const OutputFile> outputs,
                               std::span<const fs::path> inputs) {
  std::map<std::pair<dev_t, ino_t>, const OutputFile*> output_by_inode;
  struct stat status {};
  for (const OutputFile& output : outputs) {
    if (stat(output.path.c_str(), &status) != 0) continue;
    output_by_inode[{status.st_dev, status.st_ino}] = &output;
  }
  if (output_by_inode.empty()) return;
  for (const fs::path& input : inputs) {
    if (stat(input.c_str(), &status) != 0) continue;
    const auto found = output_by_inode.find({status.st_dev, status.st_ino});
    if (found == output_by_inode.end()) continue;
    throw Error({found->second->path}, fmt::format("the file is an input; {} does not overwrite it",
                                                   found->second->option));
  }
}

void write_report(const OutputFile& report, std::string_view text, bool overwrite) {
  check_existing_type(report, overwrite);
  write_file(report.path, text);
}

fs::path choose_partial_path(const fs::path& output, std::span<const fs::path> inputs) {
  for (int number = 1;; ++number) {
    const std::string suffix = number == 1 ? ".partial" : fmt::format(".partial-{}", number);
    fs::path path = fs::path(output).replace_extension(suffix + output.extension().native());
    const auto is_same_file = [&path](const fs::path& input) {
      std::error_code ignored;
      return fs::equivalent(path, input, ignored);
    };
    if (!has_entry(path)) return path;
    if (is_signed_file(path) && std::ranges::none_of(inputs, is_same_file)) return path;
  }
}

std::string sign_png(std::string png) {
  const std::string signature = "tiletrace " + hash_to_hex(png);
  return insert_png_text(std::move(png), "Software", signature);
}

std::string sign_json(std::string text) {
  const std::string key = fmt::format("  \"signature\": \"{}\",\n", hash_to_hex(text));
  return text.insert(text.find('\n', kJsonFirstKeyOffset) + 1, key);
}

void sign_file(const fs::path& path) {
  const std::string signature = hash_file(path);
  setxattr(path.c_str(), kSignatureAttribute, signature.data(), signature.size(), 0);
}

bool is_signed_file(const fs::path& path) {
  if (!fs::is_regular_file(path)) return false;
  const MappedFile file(path);
  const std::string_view bytes = file.get_text();
  std::string signature(16, '\0');
  if (getxattr(path.c_str(), kSignatureAttribute, signature.data(), signature.size()) > 0) {
    return signature == hash_to_hex(bytes);
  }
  if (bytes.starts_with("{\n")) {
    const size_t start = bytes.find('\n', kJsonFirstKeyOffset) + 1;
    const size_t size = bytes.find('\n', start) + 1 - start;
    return sign_json(std::string(bytes).erase(start, size)) == bytes;
  }
  // The chunk's length, type and checksum, the keyword, a NUL, and the text.
  constexpr size_t kChunkSize = 12 + std::string_view("Software tiletrace 0123456789abcdef").size();
  return bytes.size() > kPngHeaderSize + kChunkSize &&
         sign_png(std::string(bytes).erase(kPngHeaderSize, kChunkSize)) == bytes;
}

}  // namespace tiletrace
