// points3d.ply: colored surface points, from which 3D Gaussian Splatting starts its training.
#include <fmt/core.h>

#include <algorithm>

#include "host/batch/export/exporter.h"
#include "host/batch/export/mesh_ply.h"
#include "renderer/math/bits.h"

namespace tiletrace {
namespace {

constexpr size_t kMaxPointCount = 100'000;

struct Point {
  std::array<uint32_t, 3> key;  // a hash, the view index and the pixel index
  Vec3 position;
  std::array<uint8_t, 3> color;
};

Vec3 unproject_pixel(const CameraFrame& camera, uint32_t pixel_index, float depth) {
  const Intrinsics& image = camera.intrinsics;
  const uint32_t row = pixel_index / image.width;
  const uint32_t column = pixel_index % image.width;
  const float scale = image.orthographic ? 1 : depth;
  const float x = (static_cast<float>(column) + 0.5F - image.center.x) / image.focal.x;
  const float y = (image.center.y - static_cast<float>(row) - 0.5F) / image.focal.y;
  return transform_point(camera.to_world, Vec3{x * scale, y * scale, -depth});
}

// A uniform sample of the pixels that hit a surface: those with the least hashes, which do not
// depend on the order in which the views finish.
class PointExporter : public Exporter {
 public:
  explicit PointExporter(ExportContext& context) : context_(context) {}

  void add_view(const AnnotatedView& view) override {
    if (view.colors.empty()) return;
    const std::scoped_lock lock(mutex_);
    for (uint32_t i = 0; i < view.depths.size(); ++i) {
      if (view.depths[i] <= 0) continue;
      const uint32_t key = hash(hash(view.index), i);
      if (key > max_key_) continue;
      const Vec3 position = unproject_pixel(view.camera, i, view.depths[i]);
      const uint8_t* color = &view.colors[4 * size_t{i}];
      points_.push_back({{key, view.index, i},
                         transform_point(context_.get_scene_to_world(), position),
                         {color[0], color[1], color[2]}});
      if (points_.size() == 2 * kMaxPointCount) keep_least_keys();
    }
  }

  // The loader of 3D Gaussian Splatting requires normals, and ignores their values.
  void write_index(const CategoryNames& /*categories*/) override {
    keep_least_keys();
    std::string bytes = fmt::format(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
        "property float x\nproperty float y\nproperty float z\n"
        "property float nx\nproperty float ny\nproperty float nz\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
        points_.size());
    for (const Point& point : points_) {
      append_bytes(bytes, std::array{point.position, splat(0)});
      append_bytes(bytes, point.color);
    }
    context_.write_output(kPointFileName, bytes);
  }

 private:
  void keep_least_keys() {
    std::ranges::sort(points_, {}, &Point::key);
    if (points_.size() <= kMaxPointCount) return;
    points_.resize(kMaxPointCount);
    max_key_ = points_.back().key[0];
  }

  ExportContext& context_;
  std::mutex mutex_;
  std::vector<Point> points_;
  uint32_t max_key_ = UINT32_MAX;
};

}  // namespace

std::unique_ptr<Exporter> make_point_exporter(ExportContext& context) {
  return std::make_unique<PointExporter>(context);
}

}  // namespace tiletrace
