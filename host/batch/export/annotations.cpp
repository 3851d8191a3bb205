#include "host/batch/export/annotations.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "host/batch/views.h"
#include "host/render/render_frame.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr uint32_t kMaxPixelsPerTrace = 1 << 18;

void add_pixel(Mask& mask, int32_t x, int32_t y, const Intrinsics& image) {
  const PixelBox box = mask.box;
  mask.box = {std::min(box.min_x, x), std::min(box.min_y, y), std::max(box.max_x, x),
              std::max(box.max_y, y)};
  ++mask.pixel_count;
  const auto column = static_cast<uint32_t>(x);
  const auto row = static_cast<uint32_t>(y);
  if (column < image.width && row < image.height) mask.pixels.push_back(row * image.width + column);
}

// The pixels of the silhouette's canvas that the object's bounds can cover.
PixelBox project_bounds(const LabeledObject& object, const CameraFrame& camera) {
  const Intrinsics& image = camera.intrinsics;
  const Transform to_camera = inverse(camera.to_world) * object.to_world;
  const auto [low, high] = object.bounds;
  Box box;
  int rear_corner_count = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3 point = transform_point(
        to_camera, {(corner & 1) != 0 ? high.x : low.x, (corner & 2) != 0 ? high.y : low.y,
                    (corner & 4) != 0 ? high.z : low.z});
    if (point.z >= 0) {
      ++rear_corner_count;
      box = {splat(-kLargeFloat), splat(kLargeFloat)};
      continue;
    }
    box = merge(box, Vec3{image.center.x - image.focal.x * point.x / point.z,
                          image.center.y + image.focal.y * point.y / point.z, 0});
  }
  if (rear_corner_count == 8) return {};
  const auto clip = [](float coordinate, uint32_t size) {
    const auto extent = static_cast<float>(size);
    return static_cast<int32_t>(std::floor(clamp(coordinate, -extent, 2 * extent - 1)));
  };
  return {clip(box.low.x - 1, image.width), clip(box.low.y - 1, image.height),
          clip(box.high.x + 1, image.width), clip(box.high.y + 1, image.height)};
}

Mask trace_silhouette(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                      const CameraFrame& camera, const ObjectAnnotation& annotation) {
  Mask mask;
  const PixelBox box = project_bounds(annotation.object, camera);
  if (box.min_x > box.max_x) return mask;
  PassView view = make_pass_view(frame, PassGroup::Surface);
  view.isolated_object = annotation.object.id;
  // A PassView has unsigned coordinates, so its window moves to the box instead.

  view.camera.top_left.x +=
      view.camera.pixel_size.x * static_cast<float>(int64_t{view.x} + box.min_x);
  view.camera.top_left.y +=
      view.camera.pixel_size.y * static_cast<float>(int64_t{view.y} + box.min_y);
  view.x = 0;
  view.width = box.max_x - box.min_x + 1;
  const uint32_t row_count = box.max_y - box.min_y + 1;
  const uint32_t rows_per_trace = min(kMaxPixelsPerTrace / view.width, row_count);
  Array<PassPixel> pixels(size_t{view.width} * rows_per_trace);
  for (view.y = 0; view.y < row_count; view.y += view.height) {
    view.height = min(rows_per_trace, row_count - view.y);
    device.trace_passes(scene, view, pixels.data());
    for (uint32_t i = 0; i < view.width * view.height; ++i) {
      if (pixels[i].object == 0) continue;
      add_pixel(mask, box.min_x + static_cast<int32_t>(i % view.width),
                box.min_y + static_cast<int32_t>(view.y + i / view.width), camera.intrinsics);
    }
  }
  return mask;
}

// The two traces round their rays differently, but a silhouette must contain the visible mask.
void add_visible_pixels(ObjectAnnotation& annotation, const Intrinsics& image) {
  Mask& silhouette = annotation.silhouette;
  std::vector<uint32_t> missing;
  std::ranges::set_difference(annotation.visible.pixels, silhouette.pixels,
                              std::back_inserter(missing));
  for (const uint32_t index : missing) {
    add_pixel(silhouette, static_cast<int32_t>(index % image.width),
              static_cast<int32_t>(index / image.width), image);
  }
  if (!missing.empty()) std::ranges::sort(silhouette.pixels);
}

}  // namespace

std::array<int32_t, 4> Mask::get_rectangle() const {
  if (pixel_count == 0) return {-1, -1, -1, -1};
  return {box.min_x, box.min_y, box.max_x - box.min_x + 1, box.max_y - box.min_y + 1};
}

AnnotatedView annotate_view(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                            std::span<const LabeledObject> objects, bool needs_silhouettes) {
  AnnotatedView view{.camera = make_camera_frame(frame, {})};
  const Intrinsics& image = view.camera.intrinsics;
  view.annotations.reserve(objects.size());
  std::vector<Mask*> masks_by_id(objects.empty() ? 0 : objects.back().id + 1);
  for (const LabeledObject& object : objects) {
    masks_by_id[object.id] = &view.annotations.emplace_back(ObjectAnnotation{object}).visible;
  }
  const Array<PassPixel> pixels = trace_passes(device, scene, frame);
  view.depths.resize(pixels.size());
  for (uint32_t i = 0; i < pixels.size(); ++i) {
    view.depths[i] = pixels[i].depth;
    const uint32_t id = pixels[i].object;
    if (id >= masks_by_id.size() || masks_by_id[id] == nullptr) continue;
    add_pixel(*masks_by_id[id], static_cast<int32_t>(i % image.width),
              static_cast<int32_t>(i / image.width), image);
  }
  for_each_index(needs_silhouettes ? objects.size() : 0, 1, [&](size_t i) {
    ObjectAnnotation& annotation = view.annotations[i];
    annotation.silhouette = trace_silhouette(device, scene, frame, view.camera, annotation);
    add_visible_pixels(annotation, image);
  });
  return view;
}

}  // namespace tiletrace
