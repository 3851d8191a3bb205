// Finds the files that a scene or config file references, and enforces the read policy of
// docs/file-access.md. No importer opens a file that did not come from a FileResolver.
#pragma once

#include <optional>
#include <set>

#include "host/import/directory_cache.h"
#include "host/support/error.h"

namespace tiletrace {

// Shared by all scenes of a batch.
struct BatchReadState {
  std::set<std::filesystem::path> input_directories;  // canonical
  DirectoryCache directory_cache;
};

// What a scene may read besides its own directory tree.
struct ReadPolicy {
  std::vector<std::filesystem::path> allowed_paths;  // canonical; --allow-read and -D values
  std::shared_ptr<BatchReadState> batch;             // null outside a batch

  bool is_allowed(const std::filesystem::path& canonical_path) const;
};

// The end of an error message about a path outside the readable directories.
std::string format_access_denied_message(const std::filesystem::path& directory);

struct FileReference {
  enum class Kind : uint8_t {
    Exported,  // written by an exporter: always falls back to a lookup by file name
    Exact,     // falls back only if the path is outside the scene's directory tree
    Scene,     // as Exact, and may be a link to a file with the same extension anywhere
  };

  std::string name;
  Location location;  // of the reference
  Kind kind = Kind::Exported;
  // Base directories of a relative name, in order of priority.
  std::vector<std::filesystem::path> directories{location.file.parent_path()};
};

struct FileMatch {
  std::filesystem::path path;         // a readable regular file, or empty
  std::filesystem::path denied_path;  // a better match that the policy forbids, or empty
  std::string warning;                // set if `path` may be an unrelated file of the same name
};

// Throws Error, naming the --allow-read argument, if the only match is forbidden.
void throw_if_denied(const FileReference& reference, const FileMatch& match);

// Thread-safe.
class FileResolver {
 public:
  // Throws Error if `scene_file` itself is a link that the policy forbids.
  FileResolver(const std::filesystem::path& scene_file, ReadPolicy policy);

  // For a config file that the user named.
  void trust_all_references() { scene_tree_ = SceneTree("/"); }

  // Does not throw for a forbidden file. Adds its matches to get_named_files().
  FileMatch find_file(FileReference reference);

  // The path to open, or nothing if the file is missing. Throws Error if it is forbidden.
  std::optional<std::filesystem::path> resolve_file(const FileReference& reference,
                                                    Warnings& warnings);

  // Not concurrently with lookups.
  const std::set<std::filesystem::path>& get_named_files() const { return named_files_; }

 private:
  // A scene's directory, with the sibling asset directories of known dataset layouts.
  struct SceneTree {
    SceneTree() = default;
    explicit SceneTree(std::filesystem::path canonical_directory);
    bool contains(const std::filesystem::path& canonical_path) const;

    std::filesystem::path directory;
    bool has_asset_siblings = false;
  };

  bool is_in_roots(const std::filesystem::path& canonical_path) const;
  bool is_readable(const std::filesystem::path& path, const FileReference& reference) const;
  bool is_local_reference(const FileReference& reference) const;
  bool try_candidate(const std::filesystem::path& path, const FileReference& reference,
                     FileMatch& match) const;
  bool find_as_written(const FileReference& reference, FileMatch& match);
  bool find_by_file_name(const FileReference& reference, bool is_local, FileMatch& match);
  void find_substitute(const FileReference& reference, FileMatch& match);

  ReadPolicy policy_;
  SceneTree scene_tree_;
  SceneTree target_tree_;  // of the scene file's target, if it is a link with the same extension
  std::mutex mutex_;
  std::set<std::filesystem::path> named_files_;
  std::set<std::string> merged_directories_;  // folded names
};

}  // namespace tiletrace
