// One scene's output directory: whether its results are current, and whether they may be replaced.
#pragma once

#include <memory>
#include <optional>

#include "host/batch/options.h"
#include "host/batch/output_names.h"
#include "host/batch/staging.h"
#include "host/support/file_lock.h"

namespace tiletrace {

class SceneDirectory {
 public:
  // Null while another process has the lock. If an earlier batch assigned the name to another
  // input, the directory is the one that get_hashed_name names.
  static std::unique_ptr<SceneDirectory> claim(const NamedScene& scene,
                                               const BatchOptions& options);

  const std::filesystem::path& get_path() const { return path_; }
  // The directory for new results, between begin() and commit().
  const std::filesystem::path& get_staging_path() const { return staging_->get_path(); }

  // Whether it holds the results of the same command and inputs. The scene need not be loaded.
  bool is_current() const;
  // Whether it holds the results that `record` describes.
  bool has_matching_results(const Record& record) const;
  // Accepts the existing results. Returns a warning for each output that the user has modified.
  std::vector<std::string> keep_results() const;

  // Both throw if the new results would overwrite one of `inputs`, a file that no batch wrote or,
  // without --overwrite, results that were modified or have other settings.
  void begin(const Record& record, std::span<const std::filesystem::path> inputs) const;
  void commit(const Record& record);

 private:
  SceneDirectory(const NamedScene& scene, const BatchOptions& options)
      : input_(scene.input), options_(options) {}

  bool open(const std::string& name);
  void verify_outputs();
  bool belongs_to_input() const;
  bool has_same_command() const;
  bool has_same_sources() const;
  void check_results_replaceable(const Record& record) const;
  void check_files_replaceable(const Record& record) const;

  std::filesystem::path input_;
  const BatchOptions& options_;
  std::filesystem::path path_;
  std::optional<DirectoryLock> lock_;
  std::optional<StagingDirectory> staging_;
  std::optional<Record> previous_;
  bool is_finished_ = false;  // false if `previous_` is the record of an interrupted batch
  bool is_corrupt_ = false;
  std::vector<std::string> modified_files_;
};

}  // namespace tiletrace
