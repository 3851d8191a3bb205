// The overwrite policy, which every command and the library check before rendering.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace tiletrace {

// Decides which existing file an output may replace.
enum class OutputType : uint8_t {
  Image,          // any file, since its extension is an image format's
  DerivedImage,   // a pass or a partial image, whose name the user did not give: only a signed file
  NumberedImage,  // of a frame or a camera: a signed file, or any file with `overwrite`
  Checkpoint,     // any file, since the caller reads it and compares fingerprints
  JsonReport,     // for these three, only a tiletrace report in the same format
  CsvReport,
  HtmlReport,
};

struct OutputFile {
  std::string option;          // that names the file, for messages
  std::filesystem::path path;  // empty if the output was not requested
  OutputType type = OutputType::Image;
};

// Throws if an output is not writable, is another output, is one of `inputs`, or would replace a
// file that its type does not permit. With `overwrite`, a report also replaces any file that has
// its format's extension.
void check_outputs(std::span<const OutputFile> outputs,
                   std::span<const std::filesystem::path> inputs, bool overwrite = false);

// The part of check_outputs that protects `inputs`.
void throw_if_overwrites_input(std::span<const OutputFile> outputs,
                               std::span<const std::filesystem::path> inputs);

// Checks the policy again, since the job may have created the file, and writes `text`.
void write_report(const OutputFile& report, std::string_view text, bool overwrite);

// The name for an incomplete image of `output`: the first of NAME.partial.EXT, NAME.partial-2.EXT
// and so on that is free, or is a signed file and not one of `inputs`.
std::filesystem::path choose_partial_path(const std::filesystem::path& output,
                                          std::span<const std::filesystem::path> inputs);

// A signature is a hash of the contents, so a file that the user has edited is no longer signed.
// PNG data carries it in a text chunk, JSON in a key, and other files in an extended attribute, if
// supported.
std::string sign_png(std::string png);
// `text` is an indented JSON object with several keys, and a scalar as its first value.
std::string sign_json(std::string text);
void sign_file(const std::filesystem::path& path);
bool is_signed_file(const std::filesystem::path& path);

}  // namespace tiletrace
