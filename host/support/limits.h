// Input that exceeds these limits is rejected before anything large is allocated.
#pragma once

#include <cstdint>

namespace tiletrace::limits {

constexpr uint32_t kMaxImageDimension = 32768;       // pixels, for outputs and textures alike
constexpr uint64_t kMaxImagePixels = 1ULL << 29;     // 32768 x 16384
constexpr uint64_t kMaxTriangleCount = 500'000'000;  // stored ones; an instance adds none
constexpr uint64_t kMaxInstanceCount = 50'000'000;
constexpr uint32_t kMaxConcaveCornerCount = 32768;  // of one polygon; convex ones have no limit
constexpr uint32_t kMaxNodeDepth = 1024;            // nested nodes or elements
constexpr uint32_t kMaxNestingDepth = 256;  // of arrays, objects and tables in JSON and TOML
constexpr uint32_t kMaxIncludeDepth = 32;
// Of a Mitsuba scene after expansion: a file counts each time that it is included.
constexpr uint32_t kMaxIncludeCount = 100'000;
constexpr uint64_t kMaxIncludeBytes = 256ULL << 20;
// check_allocation_size lowers these two to fit the process's memory limit.
constexpr uint64_t kMaxDecompressedBytes = 8ULL << 30;  // of one image, mesh file or glTF file
constexpr uint64_t kMaxTextureBytes = 64ULL << 30;      // of all decoded textures of a scene
constexpr uint64_t kMaxKeyframeBytes = 4ULL << 30;      // of one file's animations
constexpr uint32_t kMaxSampleCount = 1U << 24;          // per pixel
constexpr uint32_t kMaxBounceCount = 1024;
constexpr uint32_t kMaxViewCount = 100'000;   // of one scene in a batch
constexpr uint32_t kMaxFrameNumber = 99'999;  // of --frames

}  // namespace tiletrace::limits
