// Lets long jobs stop cleanly on SIGINT, SIGTERM and SIGHUP.
#pragma once

namespace tiletrace {

// From now on those signals only set a flag. A second SIGINT ends the process at once.
void catch_stop_signals();

// Thread-safe.
bool is_stop_requested();

}  // namespace tiletrace
