// Checks the sizes that a file declares before memory is allocated for them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "host/support/error.h"

namespace tiletrace {

// The minimum of the machine's RAM plus swap, the cgroup's limit, RLIMIT_AS and RLIMIT_DATA.
uint64_t get_memory_limit_bytes();

// "1.50 GiB"
std::string format_byte_count(uint64_t byte_count);

// Throws Error if byte_count exceeds max_byte_count or 3/4 of the memory limit. The message names
// `quantity`, such as "total texture memory", and the limit.
void check_allocation_size(std::string_view quantity, uint64_t byte_count, uint64_t max_byte_count,
                           const Location& location);

}  // namespace tiletrace
