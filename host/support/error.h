// Errors and warnings. The library reports them; only the command prints.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace tiletrace {

// A location in an input file. Line 0 means the entire file.
struct Location {
  std::filesystem::path file;
  size_t line = 0;
};

// "file:line: message"
std::string format_location(const Location& location, const std::string& message);

// The job failed: exit status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(const Location& location, const std::string& message)
      : std::runtime_error(format_location(location, message)) {}
};

// An option or variable is invalid: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Collects warnings from any thread, without duplicates. When strict, a warning is an error.
class Warnings {
 public:
  explicit Warnings(bool strict = false) : strict_(strict) {}
  void add(const Location& location, const std::string& message);
  std::vector<std::string> get_messages() const;  // sorted, for an order independent of threads

 private:
  bool strict_;
  mutable std::mutex mutex_;
  std::set<std::string> messages_;
};

}  // namespace tiletrace
