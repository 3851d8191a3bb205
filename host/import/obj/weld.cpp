#include "host/import/obj/weld.h"

#include <atomic>
#include <bit>

#include "host/import/mesh/common.h"

namespace tiletrace::obj {
namespace {

// A lock-free hash set of corners. A slot holds 1 + the lowest index at which its corner appears,
// which is independent of thread order.
class CornerTable {
 public:
  explicit CornerTable(std::span<const Corner> corners)
      : corners_(corners), slots_(std::bit_ceil(corners.size() + corners.size() / 2)) {}

  // Returns the corner's slot.
  uint32_t insert_corner(uint32_t index) {
    const Corner corner = corners_[index];
    const uint64_t hash = hash_corner(corner);
    for (uint64_t probe = 0;; ++probe) {
      // The first probes depend on the position index, so that adjacent faces share cache lines.
      const uint64_t local_slot =
          corner.position * kLocalSlotCount + (hash + probe) % kLocalSlotCount;
      const size_t slot = (probe < kLocalSlotCount ? local_slot : get_global_probe(hash, probe)) &
                          (slots_.size() - 1);
      if (try_claim_slot(slot, index)) return slot;
    }
  }

  uint32_t& operator[](size_t slot) { return slots_[slot]; }

 private:
  static constexpr uint64_t kLocalSlotCount = 4;

  static uint64_t hash_corner(Corner corner) {
    uint64_t hash = 0;
    for (const uint32_t part : {corner.position, corner.uv, corner.normal}) {
      hash = (hash ^ part) * 0x9E3779B97F4A7C15ULL;
      hash ^= hash >> 32;
    }
    return hash;
  }

  // An odd stride reaches every slot, and escapes the clusters that the local probes form.
  static uint64_t get_global_probe(uint64_t hash, uint64_t probe) {
    return hash + probe * (hash >> 32 | 1);
  }

  bool try_claim_slot(size_t slot, uint32_t index) {
    const std::atomic_ref<uint32_t> entry(slots_[slot]);
    uint32_t stored = entry.load(std::memory_order_relaxed);
    do {
      if (stored != 0 && corners_[stored - 1] != corners_[index]) return false;
      if (stored != 0 && stored <= index) return true;
    } while (!entry.compare_exchange_weak(stored, index + 1, std::memory_order_relaxed));
    return true;
  }

  std::span<const Corner> corners_;
  ZeroedBuffer<uint32_t> slots_;
};

}  // namespace

WeldResult weld_corners(std::span<const Corner> corners) {
  CornerTable table(corners);
  WeldResult result;
  // Until the last loop, the triangles store slot indices.
  result.triangles = tabulate(corners.size() / 3, [&](size_t i) {
    return TriangleIndices{table.insert_corner(3 * i), table.insert_corner(3 * i + 1),
                           table.insert_corner(3 * i + 2)};
  });
  const auto get_entry = [&](size_t corner) -> uint32_t& {
    return table[result.triangles[corner / 3][corner % 3]];
  };

  std::vector<std::vector<uint32_t>> first_occurrences(get_block_count(corners.size()));
  for_each_block(corners.size(), [&](size_t block, size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      if (get_entry(i) == i + 1) first_occurrences[block].push_back(i);
    }
  });
  result.vertices = concatenate(first_occurrences);

  for_each_item(result.vertices.size(), [&](size_t i) { get_entry(result.vertices[i]) = i; });
  for_each_item(result.triangles.size(), [&](size_t i) {
    for (uint32_t& slot : result.triangles[i]) slot = table[slot];
  });
  return result;
}

}  // namespace tiletrace::obj
