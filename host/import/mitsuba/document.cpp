#include "host/import/mitsuba/document.h"

#include <algorithm>
#include <map>
#include <optional>
#include <pugixml.hpp>
#include <set>
#include <unordered_map>

#include "host/support/files.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace::mitsuba {
namespace {

// Variables can double a value at every level.
constexpr size_t kMaxSubstitutedBytes = 1 << 16;
// In the second and later inclusions of files. A parsed element takes about 300 bytes.
constexpr size_t kMaxRepeatedElementCount = 1'000'000;

std::vector<size_t> find_line_ends(std::string_view text) {
  std::vector<size_t> ends;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) ends.push_back(i);
  }
  return ends;
}

struct ParsedFile {
  explicit ParsedFile(const std::filesystem::path& path) {
    const MappedFile bytes(path);
    byte_count = bytes.get_text().size();
    line_ends = find_line_ends(bytes.get_text());
    const auto result = xml.load_buffer(bytes.get_text().data(), byte_count);
    if (!result) {
      throw Error({path, find_line(result.offset)},
                  "malformed XML: " + to_lowercase(result.description()));
    }
    const std::string_view version = xml.document_element().attribute("version").value();
    is_camel_case = version.starts_with("0.") || version.starts_with("1.");
  }

  size_t find_line(ptrdiff_t offset) const {
    return std::ranges::lower_bound(line_ends, size_t(offset)) - line_ends.begin() + 1;
  }

  pugi::xml_document xml;
  std::vector<size_t> line_ends;
  size_t byte_count = 0;
  bool is_camel_case = false;  // before version 2
};

// The state of one canonical path.
struct IncludedFile {
  std::optional<ParsedFile> parsed;  // stays cached from the second inclusion on
  size_t inclusion_count = 0;
  bool is_open = false;
};

struct SourceFile {
  const std::filesystem::path* path;  // as referenced
  IncludedFile* file;
};

// "intIOR" becomes "int_ior".
std::string to_snake_case(std::string_view name) {
  std::string result;
  for (const char letter : name) {
    const bool follows_lowercase = !result.empty() && result.back() >= 'a' && result.back() <= 'z';
    if (follows_lowercase && letter >= 'A' && letter <= 'Z') result += '_';
    result += letter;
  }
  return to_lowercase(result);
}

}  // namespace

class Document::Parser {
 public:
  Parser(Document& document, const ImportOptions& options)
      : document_(document), variables_(options.defines.begin(), options.defines.end()) {}

  SourceFile add_source(const std::filesystem::path& path) {
    return {&document_.files_.emplace_back(path), &included_files_[get_canonical_path(path)]};
  }

  // Appends the file's objects to `parent`.
  void read_file(const SourceFile& source, Element& parent, uint32_t depth) {
    IncludedFile& file = *source.file;
    const ParsedFile& parsed = file.parsed ? *file.parsed : file.parsed.emplace(*source.path);
    if (++file.inclusion_count > 1) add_expansion(parsed.byte_count, {*source.path});
    const pugi::xml_node root = parsed.xml.document_element();
    const bool is_scene = std::string_view(root.name()) == "scene";
    if (!is_scene && include_depth_ == 0) {
      throw Error(
          {*source.path, parsed.find_line(root.offset_debug())},
          fmt::format("not a Mitsuba scene: it starts with <{}>, not <scene>", root.name()));
    }
    file.is_open = true;
    read_children(is_scene ? root : parsed.xml.root(), source, parent, depth);
    file.is_open = false;
    if (file.inclusion_count == 1) file.parsed.reset();
  }

  void resolve_references(Element& root) {
    collect_ids(root);
    for (const Element& alias : aliases_)
      define_id(alias.get_attribute("as"), find_target(alias), alias);
    link_references(root);
  }

  std::set<std::string> used_variables;

 private:
  void read_children(pugi::xml_node node, const SourceFile& source, Element& parent,
                     uint32_t depth) {
    for (const pugi::xml_node child : node.children()) {
      if (child.type() != pugi::node_element) continue;
      Element element = read_tag(child, source);
      if (depth >= limits::kMaxNodeDepth)
        element.throw_error("elements exceed the nesting limit of {}", limits::kMaxNodeDepth);
      if (source.file->inclusion_count > 1 &&
          ++repeated_element_count_ > kMaxRepeatedElementCount) {
        element.throw_error("repeated includes exceed the limit of {} elements",
                            kMaxRepeatedElementCount);
      }
      if (element.tag == "default") {
        variables_.try_emplace(element.get_attribute("name"), element.get_attribute("value"));
      } else if (element.tag == "include") {
        read_include(element, parent, depth);
      } else if (element.tag == "path") {
        document_.search_path_.add_directory(source.path->parent_path() /
                                             element.get_attribute("value"));
        resolved_includes_.clear();
      } else if (element.tag == "alias") {
        aliases_.push_back(std::move(element));
      } else {
        read_children(child, source, element, depth + 1);
        parent.children.push_back(std::move(element));
      }
    }
  }

  Element read_tag(pugi::xml_node node, const SourceFile& source) {
    Element element;
    element.tag = to_lowercase(node.name());
    element.file = source.path;
    element.line = source.file->parsed->find_line(node.offset_debug());
    for (const pugi::xml_attribute attribute : node.attributes()) {
      element.attributes.emplace_back(attribute.name(),
                                      substitute_variables(attribute.value(), element));
    }
    if (const std::string* name = element.find_attribute("name")) {
      element.name = source.file->parsed->is_camel_case ? to_snake_case(*name) : *name;
    }
    return element;
  }

  // The longest variable name that is a prefix of `text`: $resx has priority over $res.
  const std::pair<const std::string, std::string>* find_variable(std::string_view text) const {
    while (!text.empty()) {
      auto entry = variables_.upper_bound(text);
      if (entry == variables_.begin()) break;
      const std::string& name = (--entry)->first;
      if (!name.empty() && text.starts_with(name)) return &*entry;
      text = text.substr(0, std::ranges::mismatch(text, name).in1 - text.begin());
    }
    return nullptr;
  }

  // Counts the text that repeated includes and variables add to the source text.
  void add_expansion(size_t byte_count, const Location& location) {
    expanded_byte_count_ += byte_count;
    if (expanded_byte_count_ <= limits::kMaxIncludeBytes) return;
    throw Error(location, fmt::format("expanded includes and variables exceed the limit of {} MiB",
                                      limits::kMaxIncludeBytes >> 20));
  }

  std::string substitute_variables(std::string_view text, const Element& element) {
    std::string result;
    for (size_t dollar = text.find('$'); dollar != std::string_view::npos;
         dollar = text.find('$')) {
      result += text.substr(0, dollar);
      text.remove_prefix(dollar + 1);
      const auto* found = find_variable(text);
      if (found == nullptr) {
        element.throw_error("${0} has no <default>; define it with -D {0}=VALUE",
                            text.substr(0, text.find_first_of(" ,./$")));
      }
      used_variables.insert(found->first);
      add_expansion(found->second.size(), element.get_location());
      result += found->second;
      text.remove_prefix(found->first.size());
      if (result.size() > kMaxSubstitutedBytes) {
        element.throw_error("variables make this value too long; the limit is {} bytes",
                            kMaxSubstitutedBytes);
      }
    }
    return result.append(text);
  }

  void read_include(const Element& element, Element& parent, uint32_t depth) {
    const std::string& name = element.get_attribute("filename");
    const auto [entry, is_new] = resolved_includes_.try_emplace({element.file, name});
    if (is_new) entry->second = add_source(document_.resolve_required_file(name, element));
    const SourceFile source = entry->second;
    if (source.file->is_open)
      element.throw_error("{} includes itself", source.path->filename().string());
    if (++include_depth_ > limits::kMaxIncludeDepth) {
      element.throw_error("includes exceed the nesting limit of {} levels",
                          limits::kMaxIncludeDepth);
    }
    if (++include_count_ > limits::kMaxIncludeCount) {
      element.throw_error("the scene exceeds the limit of {} expanded includes",
                          limits::kMaxIncludeCount);
    }
    read_file(source, parent, depth);
    --include_depth_;
  }

  void define_id(const std::string& id, const Element& object, const Element& source) {
    const auto [entry, is_new] = ids_.try_emplace(id, &object);
    if (is_new) return;
    source.throw_error("the id \"{}\" is already used at {}:{}", id,
                       entry->second->file->filename().string(), entry->second->line);
  }

  const Element& find_target(const Element& reference) const {
    const std::string& id = reference.get_attribute("id");
    const auto found = ids_.find(id);
    if (found != ids_.end()) return *found->second;
    reference.throw_error("no element has the id \"{}\"", id);
  }

  void collect_ids(const Element& element) {
    const std::string* id = element.find_attribute("id");
    if (id != nullptr && element.tag != "ref") define_id(*id, element, element);
    for (const Element& child : element.children) collect_ids(child);
  }

  void link_references(Element& element) const {
    if (element.tag == "ref") element.target = &find_target(element);
    for (Element& child : element.children) link_references(child);
  }

  Document& document_;
  std::map<std::string, std::string, std::less<>> variables_;
  std::map<std::filesystem::path, IncludedFile> included_files_;
  // By including file and file name.
  std::map<std::pair<const std::filesystem::path*, std::string>, SourceFile> resolved_includes_;
  uint32_t include_depth_ = 0;
  uint32_t include_count_ = 0;
  uint64_t expanded_byte_count_ = 0;
  size_t repeated_element_count_ = 0;
  std::vector<Element> aliases_;
  std::unordered_map<std::string, const Element*> ids_;
};

Document::Document(const std::filesystem::path& path, const ImportOptions& options,
                   Warnings& warnings)
    : resolver_(*options.resolver), warnings_(warnings) {
  search_path_.add_directory(path.parent_path());
  Parser parser(*this, options);
  parser.read_file(parser.add_source(path), root_, 0);
  root_.tag = "scene";
  root_.file = &files_.front();
  parser.resolve_references(root_);
  for (const auto& [name, value] : options.defines) {
    if (!parser.used_variables.contains(name))
      warnings.add({path}, fmt::format("-D {0}: the scene has no ${0}", name));
  }
}

FileReference Document::make_reference(const std::string& name, const Element& source,
                                       FileReference::Kind kind) const {
  FileReference reference{name, source.get_location(), kind, search_path_.find_candidates(name)};
  reference.directories.push_back(source.file->parent_path());
  return reference;
}

std::filesystem::path Document::resolve_required_file(const std::string& name,
                                                      const Element& source) const {
  const FileReference reference = make_reference(name, source, FileReference::Kind::Exact);
  if (auto found = resolver_.resolve_file(reference, warnings_)) return *found;
  source.throw_error("cannot find \"{}\"", name);
}

}  // namespace tiletrace::mitsuba
