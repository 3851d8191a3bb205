// Publishes a scene's results only when they are complete. They are written under
// OUTPUT/.tiletrace-staging, and then exchanged with the old ones in one rename.
#pragma once

#include <filesystem>

#include "host/batch/record.h"

namespace tiletrace {

// Lists a batch's files in a scene's directory while they are replaced one at a time.
constexpr const char* kUnfinishedRecordFileName = ".unfinished.json";

// The caller must hold the lock on the scene's name.
class StagingDirectory {
 public:
  // Finishes or undoes whatever a killed process left for `scene_directory`.
  explicit StagingDirectory(std::filesystem::path scene_directory);
  // Deletes results that were not committed.
  ~StagingDirectory();
  StagingDirectory(const StagingDirectory&) = delete;
  StagingDirectory& operator=(const StagingDirectory&) = delete;

  // The directory for the new results, after create().
  const std::filesystem::path& get_path() const { return new_; }
  void create() const;

  // Adds the record and publishes the results. Files that no record lists stay in the scene's
  // directory. One that has a subdirectory or the input is not exchanged, but updated file by file.
  void commit(const Record& record) const;

 private:
  bool can_exchange(const Record& record) const;
  void exchange_directories() const;
  void move_files() const;
  void discard_directory(const std::filesystem::path& directory) const;

  std::filesystem::path live_;
  std::filesystem::path new_;   // incomplete results; never contains user files
  std::filesystem::path swap_;  // complete results: the new before the exchange, then the old
  std::filesystem::path move_;  // complete results that are being moved file by file
  std::filesystem::path old_;   // the old results, where the file system cannot exchange
};

// Removes the parent of the staging directories, if no process is using it.
void remove_staging_root(const std::filesystem::path& output_directory);

}  // namespace tiletrace
