#include "tools/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/support/text.h"

namespace tiletrace {

static bool is_bar_visible = false;

static void erase_progress_bar() {
  if (std::exchange(is_bar_visible, false)) std::fputs("\r\x1b[K", stderr);
}

void print_message(std::string_view kind, std::string_view text) {
  erase_progress_bar();
  std::fputs(fmt::format("tiletrace: {}: {}\n", kind, escape_text(text)).c_str(), stderr);
}

void print_warnings(const Warnings& warnings) {
  for (const std::string& text : warnings.get_messages()) print_message("warning", text);
}

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0) {}
ProgressBar::~ProgressBar() { erase_progress_bar(); }

void ProgressBar::show(double fraction, std::string_view note) {
  constexpr int kWidth = 30;
  constexpr double kIntervalSeconds = 0.1;
  const double elapsed_seconds = stopwatch_.get_seconds();
  if (!is_terminal_ || elapsed_seconds - last_update_seconds_ < kIntervalSeconds || fraction <= 0)
    return;
  last_update_seconds_ = elapsed_seconds;
  is_bar_visible = true;
  fraction = std::min(fraction, 1.0);
  const auto remaining_seconds =
      static_cast<int64_t>(std::ceil(elapsed_seconds * (1 - fraction) / fraction));
  fmt::print(stderr, "\r[{:<{}}] {:3.0f}%  {}:{:02} left  {}\x1b[K",
             std::string(static_cast<size_t>(fraction * kWidth), '#'), kWidth,
             std::floor(100 * fraction), remaining_seconds / 60, remaining_seconds % 60,
             escape_text(note));
}

}  // namespace tiletrace
