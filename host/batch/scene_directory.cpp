#include "host/batch/scene_directory.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/image/output_policy.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

// "--views 8 (now unset), --spp 64 (now 32)"
std::string describe_differences(OptionValues previous, OptionValues current) {
  for (const auto& [name, value] : current) previous.try_emplace(name);
  std::vector<std::string> differences;
  for (const auto& [name, value] : previous) {
    if (value == current[name]) continue;
    const auto format = [](const std::string& text) { return text.empty() ? "unset" : text; };
    differences.push_back(
        fmt::format("--{} {} (now {})", name, format(value), format(current[name])));
  }
  return fmt::format("{}", fmt::join(differences, ", "));
}

}  // namespace

std::unique_ptr<SceneDirectory> SceneDirectory::claim(const NamedScene& scene,
                                                      const BatchOptions& options) {
  std::unique_ptr<SceneDirectory> directory(new SceneDirectory(scene, options));
  std::vector<std::string> names{scene.name, get_hashed_name(scene)};
  // A scene keeps its directory when a later input has the same file name.
  if (const std::string short_name = get_default_name(scene.input); short_name != scene.name) {
    for (const std::string& name : {short_name, get_hashed_name({scene, short_name})}) {
      for (const char* file_name : {kRecordFileName, kUnfinishedRecordFileName}) {
        const std::optional<Record> record = read_record(options.output / name / file_name);
        if (record && is_equal_in_json(record->input, scene.input)) names = {name};
      }
    }
  }
  for (const std::string& name : names) {
    if (!directory->open(name)) return nullptr;
    if (directory->belongs_to_input()) break;
  }
  directory->verify_outputs();
  return directory;
}

bool SceneDirectory::open(const std::string& name) {
  staging_.reset();
  if (!lock_.emplace(options_.output).try_lock_name(name)) return false;
  path_ = options_.output / name;
  staging_.emplace(path_);
  previous_ = read_record(path_ / kRecordFileName);
  is_finished_ = previous_.has_value();
  if (!is_finished_) previous_ = read_record(path_ / kUnfinishedRecordFileName);
  return true;
}

void SceneDirectory::verify_outputs() {
  modified_files_.clear();
  for (size_t i = 0; is_finished_ && i < previous_->files.size(); ++i) {
    const OutputState state = verify_output(path_, *previous_, i);
    is_corrupt_ = is_corrupt_ || state == OutputState::Corrupt;
    if (state == OutputState::Modified) modified_files_.push_back(previous_->files[i]);
  }
}

// An input that was moved keeps its directory, and a copy of it gets another.
bool SceneDirectory::belongs_to_input() const {
  if (!previous_ || is_equal_in_json(previous_->input, input_)) return true;
  const fs::path recorded = previous_->input;
  std::error_code ignored;
  const bool is_alias = fs::equivalent(recorded.parent_path(), input_.parent_path(), ignored);
  return (is_alias || !has_entry(recorded)) && has_same_sources();
}

bool SceneDirectory::has_same_command() const {
  return previous_->settings_hash ==
         (previous_->version == 1 ? options_.version_1_settings_hash : options_.settings_hash);
}

bool SceneDirectory::has_same_sources() const {
  const std::vector<std::string>& sources = previous_->sources;
  try {
    return std::ranges::find(sources, input_.filename().native()) != sources.end() &&
           hash_sources(input_.parent_path(), sources) == previous_->input_hash;
  } catch (const Error&) {
    return false;
  }
}

// A warning may refer to a missing texture that now exists.
bool SceneDirectory::is_current() const {
  return is_finished_ && !is_corrupt_ && has_same_command() && previous_->warnings.empty() &&
         has_same_sources();
}

bool SceneDirectory::has_matching_results(const Record& record) const {
  return is_finished_ && !is_corrupt_ && previous_->input_hash == record.input_hash &&
         (has_same_command() || (previous_->version > 1 && previous_->options == record.options));
}

std::vector<std::string> SceneDirectory::keep_results() const {
  // After a move, the old path would make the next change look like another input's.
  if (!is_equal_in_json(previous_->input, input_)) {
    Record record = *previous_;
    record.input = input_;
    write_file(path_ / kRecordFileName, format_record(record), Durability::Synced);
  }
  std::vector<std::string> warnings;
  warnings.reserve(modified_files_.size());
  for (const std::string& name : modified_files_) {
    warnings.push_back(
        format_location({path_ / name}, "the file was modified after it was rendered"));
  }
  return warnings;
}

void SceneDirectory::check_results_replaceable(const Record& record) const {
  if (!is_finished_ || options_.render_options.overwrite) return;
  const auto throw_error = [](const fs::path& path, const std::string& reason) {
    throw Error({path}, reason + "; use --overwrite to replace the results, or another --output");
  };
  if (!has_same_command() && previous_->version == 1) {
    throw_error(path_, "the results have a version 1 record of another command line");
  }
  if (!has_same_command() && previous_->options != record.options) {
    throw_error(path_, "the results were rendered with " +
                           describe_differences(previous_->options, record.options));
  }
  for (const std::string& source : previous_->sources) {
    const fs::path path = input_.parent_path() / source;
    if (record.warnings.empty() || record.warnings == previous_->warnings || has_entry(path))
      continue;
    throw_error(path, "the existing results were rendered with this file, which is now missing");
  }
  if (!modified_files_.empty()) {
    throw_error(path_ / modified_files_.front(), "the file was modified after it was rendered");
  }
}

void SceneDirectory::check_files_replaceable(const Record& record) const {
  if (fs::is_symlink(path_) || !fs::is_directory(path_)) {
    throw Error({path_}, "this is not a directory, and the batch does not overwrite it");
  }
  std::vector<std::string> names = record.files;
  names.emplace_back(kRecordFileName);
  std::set<std::string> recorded;
  if (previous_) recorded.insert(previous_->files.begin(), previous_->files.end());
  if (is_finished_) recorded.insert(kRecordFileName);
  if (!previous_ && has_corrupt_record(path_)) {
    // The files' ownership is unknown, so only those that the render reproduces are replaced.
    for (size_t i = 0; i < record.files.size(); ++i) {
      const bool is_rendered = !record.digests[i].hash.empty();
      if (!is_rendered || verify_output(path_, record, i) != OutputState::Modified) {
        recorded.insert(record.files[i]);
      }
    }
    recorded.insert(kRecordFileName);
  }
  for (const std::string& name : names) {
    const fs::path path = path_ / name;
    if (const fs::path parent = path.parent_path();
        has_entry(parent) && !fs::is_directory(fs::symlink_status(parent))) {
      throw Error({parent}, "this is not a directory, and the batch does not overwrite it");
    }
    if (!has_entry(path) || (recorded.contains(name) && !fs::is_directory(path))) continue;
    throw Error({path},
                "no batch record lists this file, and the batch does not overwrite it; "
                "move it, or choose another --output");
  }
}

void SceneDirectory::begin(const Record& record, std::span<const fs::path> inputs) const {
  if (has_entry(path_)) {
    std::vector<OutputFile> replaced;
    for (const std::string& name : (previous_ ? *previous_ : record).files) {
      replaced.push_back({"--output", path_ / name});
    }
    throw_if_overwrites_input(replaced, inputs);
    check_files_replaceable(record);
    check_results_replaceable(record);
  }
  staging_->create();
}

void SceneDirectory::commit(const Record& record) {
  // The user may have changed the directory during the render.
  if (has_entry(path_)) {
    verify_outputs();
    check_files_replaceable(record);
    check_results_replaceable(record);
  }
  staging_->commit(record);
}

}  // namespace tiletrace
