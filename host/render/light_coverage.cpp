#include "host/render/light_coverage.h"

#include <algorithm>
#include <vector>

#include "renderer/integrator/passes.h"

namespace tiletrace {
namespace {

// Only a regular grid of pixels is examined, with at most this many columns and rows.
constexpr uint32_t kGridSize = 64;
// Allows for directly visible emitters, and for the few paths that hit the light without sampling
// it.
constexpr double kMaxLitFraction = 0.02;

bool has_light(const SceneView& scene) {
  const Lights& lights = scene.lights;
  return lights.local_count > 0 || lights.directional_count > 0 ||
         max_component(lights.environment.color) > 0 || !is_empty(scene.emitter_bounds);
}

// The camera whose pixel (x, y) is centered on the region's pixel (x, y) * stride + stride / 2.
CameraView make_grid_camera(CameraView camera, const Region& region, uint32_t stride) {
  const float offset = stride % 2 == 0 ? 0.5F : 0;
  camera.top_left.x += (static_cast<float>(region.x) + offset) * camera.pixel_size.x;
  camera.top_left.y += (static_cast<float>(region.y) + offset) * camera.pixel_size.y;
  camera.pixel_size = camera.pixel_size * static_cast<float>(stride);
  return camera;
}

}  // namespace

bool is_light_missing(Device& device, const RenderJob& job, const Film& film) {
  if (job.path_settings.max_bounces == 0 || !has_light(job.scene->view)) return false;
  const Region& region = film.region;
  const uint32_t stride = min((max(region.width, region.height) + kGridSize - 1) / kGridSize,
                              min(region.width, region.height));
  const uint32_t column_count = region.width / stride;
  const uint32_t row_count = region.height / stride;
  std::vector<bool> is_lit;
  for (size_t y = 0; y < row_count; ++y) {
    for (size_t x = 0; x < column_count; ++x) {
      const PixelSum& sum =
          film.sums[(y * stride + stride / 2) * region.width + x * stride + stride / 2];
      is_lit.push_back((sum.red | sum.green | sum.blue) != 0);
    }
  }
  if (std::ranges::find(is_lit, false) == is_lit.end()) return false;

  PassView view{make_grid_camera(job.views.front(), region, stride), job.path_settings};
  view.width = column_count;
  view.height = row_count;
  std::vector<PassPixel> pixels(is_lit.size());
  device.trace_passes(*job.scene, view, pixels.data());
  double surface_count = 0;
  double lit_count = 0;
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (!(max_component(pixels[i].albedo) > 0)) continue;
    ++surface_count;
    if (is_lit[i]) ++lit_count;
  }
  return lit_count < kMaxLitFraction * surface_count;
}

}  // namespace tiletrace
