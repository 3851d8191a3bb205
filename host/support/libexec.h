// Locates the project's private programs and modules.
#pragma once

#include <filesystem>
#include <string_view>

namespace tiletrace {

// The path of libexec/tiletrace/NAME, in the directory of the program or shared library that
// contains this code or in one of the two directories above it. Throws Error if it is missing.
std::filesystem::path find_libexec_file(std::string_view name);

}  // namespace tiletrace
