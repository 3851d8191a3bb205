// Timing results as a report for the terminal or in HTML.
#pragma once

#include "host/benchmark/tuning/results.h"

namespace tiletrace::tuning {

std::string format_text_report(const Results& results);
std::string format_html_report(const Results& results);

}  // namespace tiletrace::tuning
