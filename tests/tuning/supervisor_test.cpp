#include "host/support/supervisor/supervisor.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "host/support/error.h"
#include "host/support/stop_signal.h"

namespace tiletrace {
namespace {

using Kind = WorkEvent::Kind;

void execute_commands(WorkerLink& link) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  while (const std::optional<Message> item = link.receive_item()) {
    if (item->text == "crash") std::abort();
    if (item->text == "exit") _exit(3);
    if (item->text == "fault") throw std::runtime_error("illegal address");
    if (item->text == "note") link.send_note("hello");
    if (item->text == "stop") kill(getppid(), SIGTERM);
    while (item->text == "stop" && !is_stop_requested()) usleep(1000);
    while (item->text == "hang") pause();
    link.send_reply(item->id, item->text);
  }
}

// Returns the events by item id. Ids start at 1, and a note has id 0.
std::map<uint64_t, WorkEvent> run_items(const std::vector<std::string>& texts,
                                        size_t max_in_flight) {
  Supervisor supervisor(execute_commands, max_in_flight);
  for (size_t i = 0; i < texts.size(); ++i) {
    supervisor.submit({i + 1, texts[i], texts[i] == "hang" ? 0.1 : 60});
  }
  std::map<uint64_t, WorkEvent> events;
  while (const std::optional<WorkEvent> event = supervisor.wait_for_event()) {
    EXPECT_TRUE(events.emplace(event->id, *event).second);
  }
  return events;
}

TEST(Supervisor, ReportsOnlyTheFailingItemsWithTheirErrors) {
  for (const size_t in_flight : {1, 3, 20}) {
    const auto events =
        run_items({"a", "crash", "b", "exit", "fault", "c", "hang", "note"}, in_flight);
    ASSERT_EQ(events.size(), 9U);
    for (const uint64_t id : {1, 3, 6, 8}) EXPECT_EQ(events.at(id).kind, Kind::Reply);
    for (const uint64_t id : {2, 4, 5}) EXPECT_EQ(events.at(id).kind, Kind::Failed);
    EXPECT_TRUE(events.at(2).text.starts_with("the worker crashed with signal 6"));
    EXPECT_EQ(events.at(4).text, "the worker exited with status 3");
    EXPECT_EQ(events.at(5).text, "illegal address");
    EXPECT_EQ(events.at(7).kind, Kind::TimedOut);
    EXPECT_EQ(events.at(0).text, "hello");
  }
}

TEST(Supervisor, TransfersMessagesLargerThanTheSocketBuffer) {
  const std::string large(3'000'000, 'x');
  const auto events = run_items({large, large, "", large}, 4);
  EXPECT_TRUE(events.at(4).text == large);
  EXPECT_EQ(events.at(3).text, "");
}

TEST(Supervisor, ThrowsWhenTheWorkerCannotStart) {
  Supervisor supervisor([](WorkerLink&) { throw UsageError("no such device"); });
  supervisor.submit({1, "a"});
  EXPECT_THROW(supervisor.wait_for_event(), UsageError);
}

TEST(SupervisorDeathTest, StopsAfterTheItemInFlight) {
  const auto count_events = [] {
    catch_stop_signals();
    _exit(static_cast<int>(run_items({"a", "stop", "b", "c"}, 1).size()));
  };
  EXPECT_EXIT(count_events(), testing::ExitedWithCode(2), "");
}

}  // namespace
}  // namespace tiletrace
