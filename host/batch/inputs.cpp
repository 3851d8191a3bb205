#include "host/batch/inputs.h"

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <set>

#include "host/batch/record.h"
#include "host/engine/composition.h"
#include "host/import/mitsuba/mitsuba.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

bool is_list_file(const fs::path& path) {
  const std::string extension = get_lowercase_extension(path);
  return extension == ".txt" || extension == ".lst" || extension == ".list";
}

bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "__MACOSX";
}

// Relative to the list file, or else to the working directory, as from `find . > lists/all.txt`.
fs::path resolve_entry(const fs::path& directory, std::string entry) {
  std::error_code ignored;
  if (entry.starts_with('/') || fs::exists(directory / entry, ignored)) return directory / entry;
  if (fs::exists(entry, ignored)) return entry;
  std::ranges::replace(entry, '\\', '/');
  return directory / entry;
}

class SceneFinder {
 public:
  SceneFinder(std::span<const OptionArgument> options, const fs::path& output_directory)
      : options_(options), output_directory_(output_directory) {}

  void add_input(const fs::path& input) {
    for (std::vector<fs::path> pending{input}; !pending.empty();) {
      const fs::path path = std::move(pending.back());
      pending.pop_back();
      run_or_record_error(path, [&] {
        std::error_code ignored;
        if (fs::is_directory(path, ignored)) {
          batch_->input_directories.insert(fs::canonical(path));
        } else if (is_list_file(path)) {
          read_list(path, pending);
        } else {
          inputs_.try_emplace(normalize_path(path),
                              BatchInput{normalize_path(path), InputOrigin{false, batch_}});
        }
      });
    }
  }

  // The search is deferred until now, since every scene may read from every input directory.
  std::vector<BatchInput> collect_inputs() {
    for (const OptionArgument& option : options_) set_option(render_options_, option);
    render_options_.import.read_policy.batch = batch_;
    std::vector<fs::path> pending(batch_->input_directories.begin(),
                                  batch_->input_directories.end());
    while (!pending.empty()) {
      const fs::path directory = std::move(pending.back());
      pending.pop_back();
      run_or_record_error(directory, [&] { search_directory(directory, pending); });
    }
    for (const fs::path& path : candidates_) {
      if (!excluded_files_.contains(path))
        inputs_.try_emplace(path, BatchInput{path, InputOrigin{true, batch_}});
    }
    std::vector<BatchInput> result;
    result.reserve(inputs_.size());
    for (auto& [path, input] : inputs_) result.push_back(std::move(input));
    return result;
  }

 private:
  template <class Step>
  void run_or_record_error(const fs::path& path, const Step& step) {
    std::string message;
    try {
      return step();
    } catch (const Error& error) {
      message = error.what();
    } catch (const fs::filesystem_error& error) {
      message = format_location({path}, "cannot read: " + error.code().message());
    }
    inputs_[normalize_path(path)] = {normalize_path(path), InputOrigin{true, batch_}, message};
  }

  // Resolves only the parent: the file may be a symbolic link to a blob, as in download caches.
  fs::path normalize_path(const fs::path& path) {
    const fs::path directory = fs::absolute(path).parent_path();
    const auto [entry, is_new] = canonical_directories_.try_emplace(directory.native());
    if (is_new) {
      std::error_code error;
      entry->second = fs::weakly_canonical(directory, error);
      if (error) entry->second = directory;
    }
    return entry->second / path.filename();
  }

  // An exported mesh would otherwise be an input of the next run.
  void exclude_recorded_outputs(const fs::path& directory) {
    std::error_code ignored;
    if (!fs::equivalent(directory.parent_path(), output_directory_, ignored)) return;
    const std::optional<Record> record = read_record(directory / kRecordFileName);
    if (!record) return;
    for (const std::string& file : record->files) excluded_files_.insert(directory / file);
  }

  void search_directory(const fs::path& directory, std::vector<fs::path>& pending) {
    const fs::path target = fs::canonical(directory);
    if (!render_options_.import.read_policy.is_allowed(target)) {
      throw Error({directory}, "the linked directory " + format_access_denied_message(target));
    }
    if (!visited_.insert(target).second) return;
    exclude_recorded_outputs(target);
    for (const fs::directory_entry& entry : fs::directory_iterator(target)) {
      if (is_hidden(entry)) continue;
      std::error_code error;
      if (entry.is_directory(error)) {
        pending.push_back(entry);
      } else if ((is_scene_file(entry) || is_config_file(entry)) &&
                 (entry.is_regular_file(error) || error)) {
        add_candidate(entry);
      }
    }
  }

  // The files that a config file or a Mitsuba scene references. Returns nullopt for a TOML or XML
  // file that is neither.
  std::optional<std::vector<fs::path>> find_dependencies(const fs::path& path) const {
    const bool is_xml = get_lowercase_extension(path) == ".xml";
    if (!is_xml && !is_config_file(path)) return std::vector<fs::path>();
    const FileResolver link_check(path, render_options_.import.read_policy);
    if (!is_xml) {
      if (!has_scene_or_objects(path)) return std::nullopt;
      const RenderConfig config = make_render_config(path, options_, InputOrigin{true, batch_});
      std::vector<fs::path> files;
      if (config.composition) files = config.composition->model_files;
      files.push_back(config.scene);
      return files;
    }
    pugi::xml_document document;
    if (document.load_file(path.c_str()) && document.child("scene").empty()) return std::nullopt;
    return list_mitsuba_dependencies(
        path, make_render_config(path, options_, InputOrigin{true, batch_}).options.import);
  }

  void add_candidate(const fs::path& file) {
    try {
      const auto dependencies = find_dependencies(file);
      if (!dependencies) return;
      for (const fs::path& dependency : *dependencies) {
        // A reference cycle must not hide its members.
        if (!is_config_file(dependency) && normalize_path(dependency) != file)
          excluded_files_.insert(normalize_path(dependency));
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The file counts as a scene, and the worker reports the error when it loads it.
    }
    candidates_.push_back(file);
  }

  void read_list(const fs::path& list, std::vector<fs::path>& pending) {
    // Throws for a link to a file of another type, whose lines the errors would quote.
    (void)FileResolver(list, {});
    const MappedFile file(list);
    if (!visited_.insert(fs::canonical(list)).second) return;
    std::string_view text = skip_bom(file.get_text());
    if (text.find('\0') != std::string_view::npos) {
      throw Error({list}, "a list file must be plain text in UTF-8, not UTF-16");
    }
    while (!text.empty()) {
      const std::string_view line = trim_whitespace(consume_line(text));
      if (line.starts_with('#') || remove_quotes(line).empty()) continue;
      pending.push_back(resolve_entry(list.parent_path(), std::string(remove_quotes(line))));
    }
  }

  std::span<const OptionArgument> options_;
  fs::path output_directory_;
  RenderOptions render_options_;
  std::shared_ptr<BatchReadState> batch_ = std::make_shared<BatchReadState>();
  std::map<std::string, BatchInput> inputs_;  // by path, in byte order
  std::vector<fs::path> candidates_;          // found in directories
  std::set<fs::path> excluded_files_;
  std::set<fs::path> visited_;
  std::map<std::string, fs::path> canonical_directories_;
};

}  // namespace

std::vector<BatchInput> find_scenes(std::span<const std::string> inputs,
                                    std::span<const OptionArgument> options,
                                    const fs::path& output_directory) {
  SceneFinder finder(options, output_directory);
  for (const std::string& input : inputs) {
    if (input.empty()) throw UsageError("an INPUT argument is empty");
    finder.add_input(input);
  }
  return finder.collect_inputs();
}

}  // namespace tiletrace
