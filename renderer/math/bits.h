// Bit operations that are single instructions on the GPU, with equivalents for the host.
#pragma once

#include "renderer/math/scalar.h"

namespace tiletrace {

TT_FUNC uint32_t count_bits(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __popc(x);
#else
  return __builtin_popcount(x);
#endif
}

// The index of the highest set bit. `x` must not be 0.
TT_FUNC uint32_t find_highest_bit(uint32_t x) {
#ifdef __CUDA_ARCH__
  uint32_t position;
  asm("bfind.u32 %0, %1;" : "=r"(position) : "r"(x));
  return position;
#else
  return 31 ^ __builtin_clz(x);
#endif
}

TT_FUNC uint32_t reverse_bits(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __brev(x);
#else
  x = ((x >> 1) & 0x55555555U) | ((x & 0x55555555U) << 1);
  x = ((x >> 2) & 0x33333333U) | ((x & 0x33333333U) << 2);
  x = ((x >> 4) & 0x0F0F0F0FU) | ((x & 0x0F0F0F0FU) << 4);
  return __builtin_bswap32(x);
#endif
}

// PTX's prmt. Each nibble of `selector` selects one of the eight bytes of high:low. If the nibble's
// top bit is set, the result is that byte's sign bit, replicated.
TT_FUNC uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result = 0;
#ifdef __CUDA_ARCH__
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
#else
  const uint64_t bytes = (uint64_t{high} << 32) | low;
  for (uint32_t i = 0; i < 4; ++i, selector >>= 4) {
    const uint32_t byte = (bytes >> (8 * (selector & 7))) & 0xFF;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << (8 * i);
  }
#endif
  return result;
}

// Wellons' "lowbias32" mixer.
TT_GENERIC Word<Real> hash(Word<Real> x) {
  x = (x ^ (x >> 16)) * 0x7FEB352DU;
  x = (x ^ (x >> 15)) * 0x846CA68BU;
  return x ^ (x >> 16);
}

TT_GENERIC Word<Real> hash(Word<Real> a, Word<Real> b) { return hash<Real>(a + b * 0x9E3779B9U); }

// The top 24 bits as a number in [0, 1).
TT_GENERIC Real to_unit_float(Word<Real> bits) { return to_float(bits >> 8) * 0x1p-24F; }

// Loads data that no kernel writes, through the GPU's read-only cache, in 16-byte chunks.
#ifdef __CUDA_ARCH__
template <class T>
TT_FUNC T load(const T* address) {
  static_assert(alignof(T) == 16);
  uint4 chunks[sizeof(T) / 16];
#pragma unroll
  for (uint32_t i = 0; i < sizeof(T) / 16; ++i) {
    chunks[i] = __ldg(reinterpret_cast<const uint4*>(address) + i);
  }
  T value;
  memcpy(&value, chunks, sizeof value);
  return value;
}
#else
template <class T>
TT_FUNC const T& load(const T* address) {
  return *address;
}
#endif

// The SIMD overloads of these two functions are gathers.
template <class Entry>
TT_FUNC uint32_t load_table_entry(const Entry* table, uint32_t index) {
  return table[index];
}

template <class T>
TT_FUNC decltype(auto) load(const T* array, uint32_t index) {
  return load(array + index);
}

}  // namespace tiletrace
