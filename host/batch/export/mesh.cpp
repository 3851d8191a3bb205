// mesh.ply: the scene's triangles in world space, as TRELLIS voxelizes them.
#include <fmt/core.h>

#include <utility>

#include "host/batch/export/exporter.h"
#include "host/batch/export/mesh_ply.h"
#include "host/scene/bounds.h"
#include "host/support/memory.h"

namespace tiletrace {
namespace {

constexpr const char* kFileName = "mesh.ply";

class MeshExporter : public Exporter {
 public:
  explicit MeshExporter(ExportContext& context) : context_(context) {}

  // Of an animation, only the first frame is written.
  void add_scene(const Scene& scene, std::span<const LabeledObject> /*objects*/,
                 Warnings& warnings) override {
    if (std::exchange(is_written_, true)) return;
    check_mesh_size(scene);
    Mesh merged;
    bool has_other_primitives = !scene.spheres.empty();
    for (const Instance& instance : scene.instances) {
      if (!instance.is_visible) continue;
      const Shape& shape = scene.shapes[instance.shape];
      has_other_primitives |= !shape.spheres.empty();
      for (const Mesh& mesh : shape.meshes) {
        append_mesh(merged, mesh, context_.get_scene_to_world() * instance.to_world);
        has_other_primitives |= !mesh.capsules.empty();
      }
    }
    if (has_other_primitives)
      warnings.add({kFileName}, "spheres, points and lines are omitted from the exported mesh");
    context_.write_output(kFileName, encode_ply(merged));
  }

  void add_view(const AnnotatedView& /*view*/) override {}
  void write_index(const CategoryNames& /*categories*/) override {}

 private:
  // Instancing can multiply the triangle count without bound.
  static void check_mesh_size(const Scene& scene) {
    constexpr uint64_t kMaxBytesPerTriangle = 100;  // in the merged mesh and in the file
    constexpr uint64_t kMaxTriangleCount = INT32_MAX / 3;
    uint64_t triangle_count = 0;
    for (const Instance& instance : scene.instances)
      triangle_count += count_triangles(scene.shapes[instance.shape]);
    check_allocation_size(fmt::format("the size of a mesh of {} triangles", triangle_count),
                          triangle_count * kMaxBytesPerTriangle,
                          kMaxTriangleCount * kMaxBytesPerTriangle, {kFileName});
  }

  ExportContext& context_;
  bool is_written_ = false;
};

}  // namespace

std::unique_ptr<Exporter> make_mesh_exporter(ExportContext& context) {
  return std::make_unique<MeshExporter>(context);
}

}  // namespace tiletrace
