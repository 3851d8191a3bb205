#include "host/import/file_resolver.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;
using Kind = FileReference::Kind;

// Sketchfab, Google Scanned Objects and ShapeNet put these directories side by side.
constexpr std::string_view kModelDirectories[] = {"source", "meshes", "models"};
constexpr std::string_view kAssetDirectories[] = {"textures", "materials", "images"};

// Bounds the number of path suffixes that one lookup tries.
constexpr ptrdiff_t kMaxSuffixLength = 32;

bool is_inside(const fs::path& path, const fs::path& directory) {
  return !directory.empty() &&
         std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first ==
             directory.end();
}

bool is_home_directory(const fs::path& directory) {
  std::error_code ignored;
  const char* home = std::getenv("HOME");
  if (home != nullptr && fs::equivalent(directory, home, ignored)) return true;
  passwd entry{};
  passwd* user = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &user);
  return user != nullptr && fs::equivalent(directory, user->pw_dir, ignored);
}

// The canonical path, except in Hugging Face's cache: it links REPOSITORY/snapshots/REVISION/PATH
// to REPOSITORY/blobs/HASH, and the link counts as the file.
fs::path resolve_links(fs::path path) {
  fs::path target = get_canonical_path(path);
  if (target.parent_path().filename() != "blobs") return target;
  const fs::path snapshots = target.parent_path().parent_path() / "snapshots";
  for (std::error_code error; fs::is_symlink(path, error);) {
    const fs::path directory = get_canonical_path(path.parent_path());
    if (is_inside(directory, snapshots)) return directory / path.filename();
    path = directory / fs::read_symlink(path, error);
  }
  return target;
}

// Whether `path` lacks directories that the reference names, as "a.png" does for "wood/a.png".
bool omits_directories(const fs::path& path, std::string_view name) {
  std::vector<std::string_view> expected = split_path(name);
  std::erase(expected, ".");
  const std::vector<std::string_view> actual = split_path(path.native());
  return actual.size() < expected.size() ||
         !std::ranges::equal(expected, std::span(actual).last(expected.size()), {}, fold_name,
                             fold_name);
}

}  // namespace

bool ReadPolicy::is_allowed(const fs::path& canonical_path) const {
  for (fs::path path = canonical_path; !path.empty(); path = path.parent_path()) {
    if (std::ranges::count(allowed_paths, path) > 0) return true;
    if (batch && batch->input_directories.contains(path)) return true;
    if (!path.has_relative_path()) break;
  }
  return false;
}

std::string format_access_denied_message(const fs::path& directory) {
  // The user may paste the argument into a shell.
  std::string argument;
  for (const char c : directory.native()) {
    if (std::string_view(" \t\n!\"#$&'()*;<>?[\\]^`{|}").find(c) != std::string_view::npos) {
      argument += '\\';
    }
    argument += c;
  }
  return "is outside the readable directories; to permit it, add --allow-read " + argument;
}

void throw_if_denied(const FileReference& reference, const FileMatch& match) {
  if (!match.path.empty() || match.denied_path.empty()) return;
  const fs::path directory = resolve_links(match.denied_path).parent_path();
  throw Error(reference.location,
              fmt::format("'{}' {}", reference.name, format_access_denied_message(directory)));
}

FileResolver::SceneTree::SceneTree(fs::path canonical_directory)
    : directory(std::move(canonical_directory)),
      has_asset_siblings(
          std::ranges::count(kModelDirectories, to_lowercase(directory.filename().native())) > 0 &&
          !is_home_directory(directory.parent_path())) {}

bool FileResolver::SceneTree::contains(const fs::path& canonical_path) const {
  if (is_inside(canonical_path, directory)) return true;
  if (!has_asset_siblings) return false;
  const fs::path relative = canonical_path.lexically_relative(directory.parent_path());
  return relative.has_parent_path() &&
         std::ranges::count(kAssetDirectories, to_lowercase(relative.begin()->native())) > 0;
}

FileResolver::FileResolver(const fs::path& scene_file, ReadPolicy policy)
    : policy_(std::move(policy)), scene_tree_(get_canonical_path(scene_file.parent_path())) {
  if (!policy_.batch) policy_.batch = std::make_shared<BatchReadState>();
  std::error_code ignored;
  if (!fs::is_symlink(scene_file, ignored) || !fs::exists(scene_file, ignored)) return;
  const fs::path target = resolve_links(scene_file);
  if (!is_readable(scene_file, {"", {scene_file}, Kind::Scene})) {
    throw Error({scene_file}, fmt::format("the link's target {} {}", target.string(),
                                          format_access_denied_message(target.parent_path())));
  }
  if (get_lowercase_extension(target) == get_lowercase_extension(scene_file)) {
    target_tree_ = SceneTree(target.parent_path());
  }
}

bool FileResolver::is_in_roots(const fs::path& canonical_path) const {
  return scene_tree_.contains(canonical_path) || policy_.is_allowed(canonical_path);
}

bool FileResolver::is_readable(const fs::path& path, const FileReference& reference) const {
  const fs::path target = resolve_links(path);
  if (target.empty()) return false;
  if (is_in_roots(target)) return true;
  // Only files in the target's tree may reference it. Otherwise a downloaded link to a private
  // model would expose that model's directory to a downloaded MTL file.
  if (target_tree_.contains(target) &&
      target_tree_.contains(resolve_links(reference.location.file))) {
    return true;
  }
  return reference.kind == Kind::Scene &&
         get_lowercase_extension(target) == get_lowercase_extension(path) &&
         is_in_roots(get_canonical_path(path.parent_path()) / path.filename());
}

// Whether the path, as written, lies in the scene's tree. Paths from other machines do not.
bool FileResolver::is_local_reference(const FileReference& reference) const {
  std::string name(remove_quotes(trim_whitespace(reference.name)));
  std::ranges::replace(name, '\\', '/');
  if (name.find(':') < name.find('/') || name.starts_with("~/")) return false;
  const fs::path base = get_canonical_path(reference.directories.back());
  const fs::path path = (base / name).lexically_normal();
  return scene_tree_.contains(path) || target_tree_.contains(path);
}

bool FileResolver::try_candidate(const fs::path& path, const FileReference& reference,
                                 FileMatch& match) const {
  if (path.empty()) return false;
  if (is_readable(path, reference)) {
    match.path = path;
  } else if (match.denied_path.empty()) {
    match.denied_path = path;
  }
  return !match.path.empty();
}

bool FileResolver::find_as_written(const FileReference& reference, FileMatch& match) {
  // An exact match in any directory has priority over a case-folded one.
  for (const fs::path& directory : reference.directories) {
    const fs::path path = directory / reference.name;
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && try_candidate(path, reference, match)) return true;
  }
  const bool is_absolute = remove_quotes(trim_whitespace(reference.name)).starts_with('/');
  const std::vector<std::string_view> components = split_path(reference.name);
  return std::ranges::any_of(reference.directories, [&](const fs::path& directory) {
    DirectoryCache& cache = policy_.batch->directory_cache;
    return try_candidate(cache.find_file(is_absolute ? "/" : directory, components), reference,
                         match);
  });
}

bool FileResolver::find_by_file_name(const FileReference& reference, bool is_local,
                                     FileMatch& match) {
  const std::vector<std::string_view> components = split_path(reference.name);
  if (components.empty()) return false;
  // Tries each suffix of the name in base/subdirectory, longest first, and then "textures".
  const auto try_directory = [&](const fs::path& base, std::string_view subdirectory = {}) {
    const auto try_suffix = [&](std::vector<std::string_view> suffix) {
      if (!subdirectory.empty()) suffix.insert(suffix.begin(), subdirectory);
      const fs::path path = policy_.batch->directory_cache.find_file(base, suffix);
      return try_candidate(path, reference, match);
    };
    for (auto length = std::min(std::ssize(components), kMaxSuffixLength); length > 0; --length) {
      if (try_suffix({components.end() - length, components.end()})) return true;
    }
    return try_suffix({"textures", components.back()});
  };
  const fs::path referrer_directory = reference.location.file.parent_path();
  if (try_directory(referrer_directory)) return true;
  for (const fs::path& directory : reference.directories) {
    if (directory != referrer_directory && try_directory(directory)) return true;
  }
  for (const SceneTree* tree : {&scene_tree_, &target_tree_}) {
    for (const std::string_view sibling : kAssetDirectories) {
      if (tree->has_asset_siblings && try_directory(tree->directory.parent_path(), sibling)) {
        return true;
      }
    }
  }
  return !is_local && std::ranges::any_of(policy_.allowed_paths, try_directory);
}

void FileResolver::find_substitute(const FileReference& reference, FileMatch& match) {
  const bool is_denied = !match.denied_path.empty();
  const bool is_local = !is_denied && is_local_reference(reference);
  if (is_local && reference.kind != Kind::Exported) return;
  if (!find_by_file_name(reference, is_local, match)) return;
  std::error_code ignored;
  // A model that was copied together with its textures has files of the same size.
  if (is_denied &&
      fs::file_size(match.path, ignored) != fs::file_size(match.denied_path, ignored)) {
    match.warning =
        fmt::format("using {} instead of '{}', which {}", match.path.string(), reference.name,
                    format_access_denied_message(resolve_links(match.denied_path).parent_path()));
  } else if (is_local && omits_directories(fs::absolute(match.path), reference.name)) {
    // "data/chair.mtl" found beside chair.obj shows that "data" was merged into its parent.
    const std::string directory = fold_name(split_path(reference.name).front());
    const std::scoped_lock lock(mutex_);
    if (directory != "." &&
        match.path.filename() == reference.location.file.stem().concat(".mtl")) {
      merged_directories_.insert(directory);
    }
    if (merged_directories_.contains(directory)) return;
    match.warning = fmt::format("cannot find {}; using {}, which has the same file name",
                                quote_excerpt(reference.name), match.path.string());
  }
}

FileMatch FileResolver::find_file(FileReference reference) {
  FileMatch match;
  if (reference.name.find('\0') != std::string::npos) return match;
  if (!target_tree_.directory.empty()) {
    const fs::path referrer = resolve_links(reference.location.file);
    if (target_tree_.contains(referrer)) {
      reference.directories.insert(reference.directories.end(),
                                   {target_tree_.directory, referrer.parent_path()});
    }
  }
  if (!find_as_written(reference, match)) find_substitute(reference, match);
  const std::scoped_lock lock(mutex_);
  for (const fs::path& path : {match.path, match.denied_path}) {
    if (!path.empty()) named_files_.insert(path);
  }
  return match;
}

std::optional<fs::path> FileResolver::resolve_file(const FileReference& reference,
                                                   Warnings& warnings) {
  FileMatch match = find_file(reference);
  if (!match.warning.empty()) warnings.add(reference.location, match.warning);
  throw_if_denied(reference, match);
  return match.path.empty() ? std::nullopt : std::optional(std::move(match.path));
}

}  // namespace tiletrace
