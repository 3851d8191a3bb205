// Traces the passes of several views, and stores each pass in an array of its own.
#pragma once

#include <cstring>
#include <span>

#include "renderer/integrator/passes.h"

namespace tiletrace {

// Receives `word_count` consecutive 32-bit words of every PassPixel, starting at `first_word`.
struct PassArray {
  uint32_t* words;
  uint32_t first_word;
  uint32_t word_count;
};

constexpr uint32_t kPassPixelWordCount = sizeof(PassPixel) / sizeof(uint32_t);

// The kernel's argument. The views have equal sizes, and their pixels are consecutive in an array.
struct PassLaunch {
  SceneView scene;
  const PassView* views;
  const PassArray* arrays;
  uint32_t array_count;
  uint32_t pixels_per_view;
  uint32_t pixel_count;  // of all views
};

// The result points into the spans.
inline PassLaunch make_pass_launch(const SceneView& scene, std::span<const PassView> views,
                                   std::span<const PassArray> arrays) {
  const uint32_t pixels_per_view = views[0].width * views[0].height;
  return {scene,           views.data(),
          arrays.data(),   static_cast<uint32_t>(arrays.size()),
          pixels_per_view, static_cast<uint32_t>(pixels_per_view * views.size())};
}

// The array that receives entire pixels.
inline PassArray make_pixel_array(void* pixels) {
  return {static_cast<uint32_t*>(pixels), 0, kPassPixelWordCount};
}

template <class BoxTest>
TT_FUNC void write_pass_arrays(const PassLaunch& launch, uint32_t index) {
  const PassView& view = launch.views[index / launch.pixels_per_view];
  const PassPixel pixel = compute_pass_pixel<BoxTest>(
      select_view(launch.scene, view.camera.offsets), view, index % launch.pixels_per_view);
  uint32_t words[kPassPixelWordCount];
  memcpy(words, &pixel, sizeof pixel);
  for (uint32_t i = 0; i < launch.array_count; ++i) {
    const PassArray array = launch.arrays[i];
    for (uint32_t word = 0; word < array.word_count; ++word) {
      array.words[size_t{index} * array.word_count + word] = words[array.first_word + word];
    }
  }
}

}  // namespace tiletrace
