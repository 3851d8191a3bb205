#include "host/benchmark/report/document.h"

#include <fmt/core.h>

namespace tiletrace {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --line: #8885; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1240px; margin: 2em auto; padding: 0 1em; }
h1, h2, p, figcaption { overflow-wrap: anywhere; }
h2 { margin-top: 1.6em; }
figure { display: inline-block; vertical-align: top; width: 600px; max-width: 100%; margin: 0 1em 1em 0; }
figcaption { font-weight: 600; }
svg { width: 100%; font-size: 12px; fill: currentColor; }
svg .grid { stroke: var(--line); }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: .25em .6em; border-bottom: 1px solid var(--line); text-align: left; }
th { vertical-align: bottom; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: auto; }
th[aria-sort=ascending] button::after { content: "\a0\25b2"; }
th[aria-sort=descending] button::after { content: "\a0\25bc"; }
tbody tr:hover { background: #8882; }
.number { text-align: right; }
)";

constexpr std::string_view kScript = R"(
function compare(a, b) {
  const [x, y] = [a.dataset.number, b.dataset.number];
  if (x && y) return x - y;
  if (x || y) return x ? -1 : 1;
  return a.textContent.localeCompare(b.textContent, undefined, {numeric: true});
}
for (const heading of document.querySelectorAll("th")) {
  heading.onclick = () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const cell = row => row.cells[heading.cellIndex];
    for (const row of [...body.rows].sort((a, b) => sign * compare(cell(a), cell(b)))) body.append(row);
  };
}
)";

std::string format_html_table(const Table& table) {
  std::vector<std::string_view> classes;
  std::string html = "<div class='scroll'><table>\n<thead><tr>";
  for (size_t i = 0; i < table.headings.size(); ++i) {
    classes.emplace_back(table.has_numbers(i) ? " class='number'" : "");
    html +=
        fmt::format("<th{}><button>{}</button></th>", classes[i], escape_markup(table.headings[i]));
  }
  html += "</tr></thead>\n<tbody>\n";
  for (const std::vector<Cell>& row : table.rows) {
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string key = row[i].number ? fmt::format(" data-number='{}'", *row[i].number) : "";
      html += fmt::format("<td{}{}>{}</td>", classes[i], key, escape_markup(row[i].text));
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace

std::string format_text(const Document& document) {
  std::string text = escape_text(document.introduction) + '\n';
  for (const auto& [heading, table, plots] : document.sections) {
    if (table.rows.empty()) continue;
    text += fmt::format("\n{}\n{}", escape_text(heading), format_aligned_text(table));
  }
  if (!document.notes.empty()) text += '\n';
  for (const std::string& note : document.notes) text += escape_text(note) + '\n';
  return text;
}

std::string format_html(const Document& document) {
  std::string body = "<p>" + escape_markup(document.introduction) + "</p>\n";
  for (const std::string& note : document.notes) body += "<p>" + escape_markup(note) + "</p>\n";
  for (const auto& [heading, table, plots] : document.sections) {
    if (table.rows.empty()) continue;
    body += "<h2>" + escape_markup(heading) + "</h2>\n";
    for (const auto& [caption, svg] : plots) {
      body += fmt::format("<figure><figcaption>{}</figcaption>\n{}</figure>\n",
                          escape_markup(caption), svg);
    }
    body += format_html_table(table);
  }
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<title>{0}</title>\n<style>{1}</style>\n</head>\n"
      "<body>\n<h1>{0}</h1>\n{2}<script>{3}</script>\n</body>\n</html>\n",
      escape_markup(document.title), kStyle, body, kScript);
}

}  // namespace tiletrace
