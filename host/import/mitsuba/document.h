// A Mitsuba XML file as a tree of elements, with its $variables, includes and references resolved.
#pragma once

#include <deque>

#include "host/import/import.h"
#include "host/import/mitsuba/element.h"
#include "host/import/mitsuba/search_path.h"

namespace tiletrace::mitsuba {

class Document {
 public:
  Document(const std::filesystem::path& path, const ImportOptions& options, Warnings& warnings);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  const Element& get_root() const { return root_; }
  const std::deque<std::filesystem::path>& get_files() const { return files_; }

  FileResolver& get_resolver() const { return resolver_; }

  // `name` is relative to a <path>, the scene's directory or the directory of `source`'s file.
  FileReference make_reference(const std::string& name, const Element& source,
                               FileReference::Kind kind) const;
  // Throws Error if the file is missing or forbidden.
  std::filesystem::path resolve_required_file(const std::string& name, const Element& source) const;

 private:
  class Parser;

  FileResolver& resolver_;
  Warnings& warnings_;
  Element root_;
  std::deque<std::filesystem::path> files_;  // elements point into it
  mutable SearchPath search_path_;
};

}  // namespace tiletrace::mitsuba
