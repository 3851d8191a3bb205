#include "host/support/stop_signal.h"

#include <atomic>
#include <csignal>

namespace tiletrace {
namespace {

std::atomic<bool> stop_flag = false;

void catch_signal(int number, unsigned flags) {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_flag = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | flags);
  sigaction(number, &action, nullptr);
}

}  // namespace

void catch_stop_signals() {
  catch_signal(SIGINT, SA_RESETHAND);
  // Job schedulers often send this one twice: to the process, and to its group.
  catch_signal(SIGTERM, 0);
  // Under nohup, SIGHUP stays ignored.
  struct sigaction hangup_action {};
  sigaction(SIGHUP, nullptr, &hangup_action);
  if (hangup_action.sa_handler != SIG_IGN) catch_signal(SIGHUP, 0);
}

bool is_stop_requested() { return stop_flag; }

}  // namespace tiletrace
