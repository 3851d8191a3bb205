// SIMD loads and stores: gathers from arrays of structs, and compressed stores to queues.
#pragma once

#include <array>
#include <utility>

#include "host/device/cpu/lane_structs.h"

namespace tiletrace {

// Transposes a 4x4 matrix in each half of the registers.
inline void transpose(RawFloats& a, RawFloats& b, RawFloats& c, RawFloats& d) {
  const RawFloats low_ab = __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
  const RawFloats low_cd = __builtin_shufflevector(c, d, 0, 8, 1, 9, 4, 12, 5, 13);
  const RawFloats high_ab = __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  const RawFloats high_cd = __builtin_shufflevector(c, d, 2, 10, 3, 11, 6, 14, 7, 15);
  a = __builtin_shufflevector(low_ab, low_cd, 0, 1, 8, 9, 4, 5, 12, 13);
  b = __builtin_shufflevector(low_ab, low_cd, 2, 3, 10, 11, 6, 7, 14, 15);
  c = __builtin_shufflevector(high_ab, high_cd, 0, 1, 8, 9, 4, 5, 12, 13);
  d = __builtin_shufflevector(high_ab, high_cd, 2, 3, 10, 11, 6, 7, 14, 15);
}

// Reads sixteen bytes for each lane, from `address(lane)`.
template <class Address>
Vector4<Floats> gather_rows(const Address& address) {
  const auto load_pair = [&](uint32_t lane) {
    return raw::load_halves(address(lane), address(lane + 4));
  };
  Vector4<Floats> rows{load_pair(0), load_pair(1), load_pair(2), load_pair(3)};
  transpose(rows.x.raw, rows.y.raw, rows.z.raw, rows.w.raw);
  return rows;
}

// The struct's fields must all be four bytes wide, so that its SIMD counterpart has the same
// layout.
template <class Struct>
CounterpartType<Struct> load(const Struct* array, Words indices) {
  constexpr size_t kRowBytes = sizeof(Vec4);
  constexpr size_t kRowCount = sizeof(Struct) / kRowBytes;
  return [&]<size_t... kRow>(std::index_sequence<kRow...>) {
    const auto load_row = [&](size_t row_index) {
      return gather_rows([&](uint32_t lane) {
        return reinterpret_cast<const Vec4*>(array + indices.raw[lane]) + row_index;
      });
    };
    return std::bit_cast<CounterpartType<Struct>>(std::array{load_row(kRow)...});
  }
  (std::make_index_sequence<kRowCount>());
}

template <class Entry>
Words load_table_entry(const Entry* table, Words indices) {
  const auto load_entry = [&](uint32_t lane) { return table[indices.raw[lane]]; };
  return RawWords{load_entry(0), load_entry(1), load_entry(2), load_entry(3),
                  load_entry(4), load_entry(5), load_entry(6), load_entry(7)};
}

template <class Address>
void scatter_rows(Vector4<Floats> rows, const Address& address) {
  transpose(rows.x.raw, rows.y.raw, rows.z.raw, rows.w.raw);
  raw::store_halves(rows.x.raw, address(0), address(4));
  raw::store_halves(rows.y.raw, address(1), address(5));
  raw::store_halves(rows.z.raw, address(2), address(6));
  raw::store_halves(rows.w.raw, address(3), address(7));
}

// For each lane mask, the indices of its lanes in ascending order.
constexpr auto kCompressIndices = [] {
  struct alignas(32) Indices {
    uint32_t values[kLaneCount];
  };
  std::array<Indices, 1U << kLaneCount> table{};
  for (uint32_t lane_mask = 0; lane_mask < table.size(); ++lane_mask) {
    for (uint32_t lane = 0, count = 0; lane < kLaneCount; ++lane) {
      if ((lane_mask >> lane & 1) != 0) table[lane_mask].values[count++] = lane;
    }
  }
  return table;
}();

// Moves the lanes whose bits are set in `lane_mask` to the front.
template <class Lanes>
Lanes compress_lanes(Lanes lanes, uint32_t lane_mask) {
  const auto source = std::bit_cast<RawWords>(kCompressIndices[lane_mask]);
  return decltype(lanes.raw)(raw::permute(RawInts(lanes.raw), source));
}

template <class Lanes>
void store_lanes(void* destination, Lanes lanes) {
  memcpy(destination, &lanes.raw, sizeof lanes.raw);
}

template <class Lanes>
Lanes load_lanes(const void* source) {
  Lanes lanes;
  memcpy(&lanes.raw, source, sizeof lanes.raw);
  return lanes;
}

// The queue slots for the lanes of a mask. Up to kLaneCount slots from first_index are overwritten.
struct CompressedSlots {
  uint32_t first_index;
  uint32_t lane_mask;
};

// Reserves one slot at the end of a queue for each active lane, and advances `size`.
inline CompressedSlots reserve_slots(uint32_t& size, Mask lanes) {
  return {std::exchange(size, size + std::popcount(lanes.get_bits())), lanes.get_bits()};
}

inline Vector4<Floats> read_entry(const Vec4* array, Words slots) { return load(array, slots); }

inline void write_entry(Vec4* array, CompressedSlots slots, Vector4<Floats> rows) {
  for_each_field(rows, rows,
                 [&](Floats& row, Floats&) { row = compress_lanes(row, slots.lane_mask); });
  scatter_rows(rows, [&](uint32_t lane) { return array + slots.first_index + lane; });
}

}  // namespace tiletrace
