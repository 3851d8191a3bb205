// A progressive film as a file. A part of a frame is the checkpoint of a range of its samples.
#pragma once

#include "host/image/write.h"
#include "host/render/film.h"

namespace tiletrace {

// Increment this in every release that changes the converged image of any scene. Samples of
// different revisions are summed only after image_change.h has found no difference between them.
constexpr uint32_t kRendererRevision = 2;

// The samples [first, end) of a frame that has `total_count`.
struct SampleRange {
  uint32_t first = 0;
  uint32_t end = 0;
  uint32_t total_count = 0;
};

struct Checkpoint {
  std::string fingerprint;
  SampleRange range;  // as requested; the film may hold fewer or more samples
  ImageWriteOptions write_options;
  bool needs_postprocessing = false;  // whether denoising or glare was requested
  Film film;
  uint32_t revision = kRendererRevision;  // 0 in a file of version 1
};

// Replaces the file atomically and durably.
void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

// Throws Error if the file is not a checkpoint, is corrupt, or has an unknown version.
Checkpoint read_checkpoint(const std::filesystem::path& path);

}  // namespace tiletrace
