// Messages and progress on standard error.
#pragma once

#include <string>

#include "host/support/error.h"
#include "host/support/stopwatch.h"

namespace tiletrace {

// Erases the progress bar, and prints "tiletrace: KIND: TEXT" with escape_text applied to the text.
void print_message(std::string_view kind, std::string_view text);
void print_warnings(const Warnings& warnings);

// Shows progress and the remaining time, if standard error is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();  // erases the bar

  void show(double fraction, std::string_view note = "");
  bool is_terminal() const { return is_terminal_; }

 private:
  bool is_terminal_;
  double last_update_seconds_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace tiletrace
