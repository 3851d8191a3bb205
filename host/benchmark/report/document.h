// A report, formatted for the terminal or as HTML.
#pragma once

#include "host/benchmark/report/plots.h"

namespace tiletrace {

struct Section {
  std::string heading;
  Table table;  // the section is omitted if this has no rows
  std::vector<Plot> plots;
};

// Every string is plain text, and is escaped on output.
struct Document {
  std::string title;
  std::string introduction;
  std::vector<Section> sections;
  std::vector<std::string> notes;
};

// Omits the title and the plots.
std::string format_text(const Document& document);

// A self-contained page with sortable tables.
std::string format_html(const Document& document);

}  // namespace tiletrace
