#include "host/benchmark/probe/chains.h"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <random>

#include "host/benchmark/probe/microbenchmarks.h"
#include "host/support/parallel.h"
#include "host/support/stopwatch.h"
#include "renderer/math/bits.h"

namespace tiletrace {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;
constexpr size_t kWorkingSets[] = {16 * kKiB, 128 * kKiB, 512 * kKiB,        4 * kMiB,
                                   16 * kMiB, 128 * kMiB, kLargestWorkingSet};
// One link per cache line, like one BVH node.
constexpr uint32_t kWordsPerCacheLine = 16;
constexpr const char* kUnit = "G loads/s";

uint32_t chase_pointers(const uint32_t* links, uint32_t link, uint32_t step_count) {
  uint32_t sum = 0;
  for (uint32_t step = 0; step < step_count; ++step) {
    link = links[link];
    sum += link;
  }
  return sum;
}

// Each CPU thread traverses one chain at a time, without interleaving.
void chase_on_cpu(Harness& harness, const ChaseTest& chase) {
  const uint32_t thread_count =
      chase.thread_count != 0 ? chase.thread_count : 4 * tbb::this_task_arena::max_concurrency();
  const uint32_t default_step_count = chase.row.working_set_bytes < kMiB ? 1 << 20 : 1 << 16;
  const uint32_t step_count = chase.step_count != 0 ? chase.step_count : default_step_count;
  const PointerChains& chains = chase.chains;
  std::vector<uint32_t> sums(thread_count);
  uint32_t seed = 0;  // changes with each run, so that the previous run's links are not cache hits
  const auto run = [&] {
    ++seed;
    const Stopwatch stopwatch;
    for_each_index(thread_count, 1, [&](size_t i) {
      sums[i] = chase_pointers(chains.get_links().data(), chains.get_link(i, seed), step_count);
    });
    return stopwatch.get_seconds();
  };
  const auto is_correct = [&](uint32_t i) {
    return sums[i] == chains.compute_checksum(i, seed, step_count);
  };
  const auto check = [&] { return verify_sample(thread_count, is_correct); };
  harness.measure(chase.row, {kGiga * thread_count * step_count, run, check});
}

}  // namespace

PointerChains::PointerChains(uint32_t chain_count, uint32_t length, uint32_t words_per_element)
    : chain_count_(chain_count),
      length_(length),
      order_(size_t{chain_count} * length),
      links_(order_.size() * words_per_element) {
  for_each_index(chain_count, 16, [&](size_t chain) {
    uint32_t* order = &order_[chain * length];
    // The link's offset in its element varies, to distribute loads over the GPU's cache banks.
    for (uint32_t i = 0, element = chain * length; i < length; ++i, ++element) {
      order[i] = element * words_per_element + hash(element) % words_per_element;
    }
    std::shuffle(order, order + length, std::mt19937(chain));
    for_each_index(length, 1 << 16,
                   [&](size_t i) { links_[order[i]] = order[i + 1 < length ? i + 1 : 0]; });
  });
}

uint32_t PointerChains::get_link(uint32_t thread, uint32_t seed, uint32_t step) const {
  return order_[thread % chain_count_ * length_ + (hash(thread, seed) % length_ + step) % length_];
}

uint32_t PointerChains::compute_checksum(uint32_t thread, uint32_t seed,
                                         uint32_t step_count) const {
  uint32_t sum = 0;
  for (uint32_t step = 1; step <= step_count; ++step) sum += get_link(thread, seed, step);
  return sum;
}

std::string get_working_set_row_name(size_t bytes) {
  const size_t size = *std::ranges::lower_bound(kWorkingSets, std::min(bytes, kLargestWorkingSet));
  return size < kMiB ? fmt::format("in {} KiB", size / kKiB)
                     : fmt::format("in {} MiB", size / kMiB);
}

void for_each_chase(const std::function<void(const ChaseTest&)>& measure) {
  measure(
      {{"4,000 chains of 8,000, 80,000 steps", kUnit}, PointerChains(4000, 8000, 1), 4000, 80'000});
  for (const size_t bytes : kWorkingSets) {
    const PointerChains chain(1, bytes / (kWordsPerCacheLine * sizeof(uint32_t)),
                              kWordsPerCacheLine);
    measure({{get_working_set_row_name(bytes), kUnit, {}, bytes}, chain});
  }
}

void probe_chase(Harness& harness) {
  for_each_chase([&harness](const ChaseTest& chase) { chase_on_cpu(harness, chase); });
}

}  // namespace tiletrace
