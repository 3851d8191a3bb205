#include "host/batch/staging.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "host/support/files.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStagingRootName = ".tiletrace-staging";

// The entries of `directory` that no record in it lists.
std::vector<fs::path> list_unrecorded_entries(const fs::path& directory) {
  std::set<std::string> recorded{kRecordFileName, kUnfinishedRecordFileName};
  for (const char* name : {kRecordFileName, kUnfinishedRecordFileName}) {
    const Record record = read_record(directory / name).value_or(Record{});
    recorded.insert(record.files.begin(), record.files.end());
  }
  std::vector<fs::path> entries;
  for (const fs::path& entry : fs::directory_iterator(directory)) {
    const bool is_batch_file = recorded.contains(entry.filename()) || is_temporary_file(entry);
    if (!is_batch_file || fs::is_directory(fs::symlink_status(entry))) entries.push_back(entry);
  }
  return entries;
}

bool is_real_directory(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

// `names` come from a record, so they are matched against the entries, never used as paths.
void remove_named_files(const fs::path& directory, const std::set<std::string>& names) {
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(directory), {})) {
    const std::string name = entry.filename();
    if (names.contains(name) && !fs::is_directory(entry)) fs::remove(entry);
    const auto nested = names.lower_bound(name + "/");
    if (nested == names.end() || !nested->starts_with(name + "/") || !is_real_directory(entry))
      continue;
    for (const fs::path& file : fs::directory_iterator(entry)) {
      if (names.contains(name / file.filename()) && !fs::is_directory(file)) fs::remove(file);
    }
    if (fs::is_empty(entry)) fs::remove(entry);
  }
}

// Merges subdirectories, and leaves the record in `source`.
void move_entries(const fs::path& source, const fs::path& target) {
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(source), {})) {
    const fs::path new_path = target / path.filename();
    if (is_real_directory(path) && is_real_directory(new_path)) {
      move_entries(path, new_path);
    } else if (path.filename() != kRecordFileName) {
      fs::rename(path, new_path);
    }
  }
}

}  // namespace

StagingDirectory::StagingDirectory(fs::path scene_directory) : live_(std::move(scene_directory)) {
  const fs::path root = live_.parent_path() / kStagingRootName;
  new_ = root / ("new-" + live_.filename().native());
  swap_ = root / ("swap-" + live_.filename().native());
  move_ = root / ("move-" + live_.filename().native());
  old_ = root / ("old-" + live_.filename().native());
  for (const fs::path& path : {root, swap_, move_, old_}) {
    if (fs::is_symlink(path)) throw Error({path}, "expected a directory, not a symbolic link");
  }
  fs::remove_all(new_);
  if (fs::exists(old_) && !has_entry(live_)) fs::rename(old_, live_);
  discard_directory(old_);
  discard_directory(swap_);
  if (fs::exists(move_)) move_files();
}

StagingDirectory::~StagingDirectory() {
  std::error_code ignored;
  fs::remove_all(new_, ignored);
}

void StagingDirectory::create() const {
  // Another process may remove the empty root between the two steps.
  constexpr int kAttemptCount = 3;
  std::error_code error;
  for (int attempt = 0; attempt < kAttemptCount; ++attempt) {
    if (fs::create_directories(new_, error)) return;
  }
  throw Error({new_}, "cannot create the directory: " + error.message());
}

void StagingDirectory::commit(const Record& record) const {
  write_file(new_ / kRecordFileName, format_record(record), Durability::Synced);
  // Outputs that a power loss corrupts fail their hashes, and are rendered again.
  if (!has_entry(live_)) return fs::rename(new_, live_);

  // The old results are deleted only when the new ones are on the disk.
  for (const std::string& name : record.files) sync_path(new_ / name);
  if (!can_exchange(record)) {
    fs::rename(new_, move_);
    return move_files();
  }
  fs::rename(new_, swap_);
  std::error_code ignored;  // discard_directory() moves the entries that cannot be linked
  fs::permissions(swap_, fs::status(live_).permissions(), ignored);
  for (const fs::path& entry : list_unrecorded_entries(live_)) {
    fs::create_hard_link(entry, swap_ / entry.filename(), ignored);
  }
  sync_path(swap_);
  exchange_directories();
  sync_path(live_.parent_path());
  discard_directory(swap_);
  discard_directory(old_);
}

// Subdirectories cannot be hard-linked, and a directory that is in use must keep its identity.
bool StagingDirectory::can_exchange(const Record& record) const {
  std::error_code ignored;
  const auto is_directory = [](const fs::directory_entry& entry) {
    return fs::is_directory(entry.symlink_status());
  };
  return !fs::equivalent(live_, fs::path(record.input).parent_path(), ignored) &&
         !fs::equivalent(live_, ".", ignored) &&
         std::none_of(fs::directory_iterator(live_), {}, is_directory) &&
         std::none_of(fs::directory_iterator(new_), {}, is_directory);
}

// Every step can be repeated, so the next run completes what a killed process began.
void StagingDirectory::move_files() const {
  if (const std::optional<Record> record = read_record(move_ / kRecordFileName)) {
    const fs::path old_record_path = live_ / kUnfinishedRecordFileName;
    fs::create_directory(live_);
    if (has_entry(live_ / kRecordFileName)) fs::rename(live_ / kRecordFileName, old_record_path);
    const Record old_record = read_record(old_record_path).value_or(Record{});
    std::set<std::string> stale(old_record.files.begin(), old_record.files.end());
    for (const std::string& name : record->files) stale.erase(name);
    remove_named_files(live_, stale);
    move_entries(move_, live_);
    fs::remove(old_record_path);
    fs::rename(move_ / kRecordFileName, live_ / kRecordFileName);
  }
  fs::remove_all(move_);
}

void StagingDirectory::exchange_directories() const {
  if (renameat2(AT_FDCWD, swap_.c_str(), AT_FDCWD, live_.c_str(), RENAME_EXCHANGE) == 0) return;
  // NFS and Lustre cannot exchange. After a crash between these renames, the next run rolls back.
  fs::rename(live_, old_);
  fs::rename(swap_, live_);
}

// Moves the user's entries into the scene's directory, and deletes the others. The final rename
// prevents the files of a partially deleted directory from being classified as the user's.
void StagingDirectory::discard_directory(const fs::path& directory) const {
  if (!fs::exists(directory)) return;
  for (const fs::path& entry : list_unrecorded_entries(directory)) {
    const fs::path target = live_ / entry.filename();
    if (has_entry(target)) {
      fs::remove(entry);  // a hard link; this throws for a directory that has entries
    } else {
      fs::create_directory(live_);
      fs::rename(entry, target);
    }
  }
  fs::rename(directory, new_);
  fs::remove_all(new_);
}

void remove_staging_root(const fs::path& output_directory) {
  rmdir((output_directory / kStagingRootName).c_str());
}

}  // namespace tiletrace
