// Formats a ProbeReport for the terminal, as JSON and as HTML.
#pragma once

#include "host/benchmark/probe/probe.h"

namespace tiletrace {

std::string format_probe_text(const ProbeReport& report);
std::string format_probe_json(const ProbeReport& report);
std::string format_probe_html(const ProbeReport& report);

}  // namespace tiletrace
