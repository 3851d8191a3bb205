#include "host/support/error.h"

namespace tiletrace {

std::string format_location(const Location& location, const std::string& message) {
  const std::string line = location.line == 0 ? "" : ":" + std::to_string(location.line);
  return location.file.string() + line + ": " + message;
}

void Warnings::add(const Location& location, const std::string& message) {
  if (strict_) throw Error(location, message);
  const std::scoped_lock lock(mutex_);
  messages_.insert(format_location(location, message));
}

std::vector<std::string> Warnings::get_messages() const {
  const std::scoped_lock lock(mutex_);
  return {messages_.begin(), messages_.end()};
}

}  // namespace tiletrace
