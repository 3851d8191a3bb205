// The launch configuration of the kernels in film.cu.
#pragma once

#include <cstdint>

namespace tiletrace {

constexpr uint32_t kFilmBlockSize = 256;
// These lanes read 128 contiguous bytes of a pixel's samples per iteration.
constexpr uint32_t kLanesPerPixel = 8;
// Up to this sample count, most of those lanes would be idle, so one thread adds a pixel's samples.
constexpr uint32_t kMaxSerialSampleCount = 4;

inline uint32_t count_film_blocks(uint32_t thread_count) {
  return (thread_count + kFilmBlockSize - 1) / kFilmBlockSize;
}

}  // namespace tiletrace
