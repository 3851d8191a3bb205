#include "host/scene_build/capsule_primitives.h"

#include "host/support/parallel.h"
#include "renderer/geometry/capsule.h"

namespace tiletrace {
namespace {

// The vertices of the capsule's Primitive.
Triangle pack_capsule(const Mesh& mesh, size_t index) {
  const auto pack_color = [&mesh](uint32_t vertex) {
    return pack_capsule_color(mesh.colors.empty() ? splat(1) : xyz(mesh.colors[vertex]));
  };
  const auto [start, end] = mesh.capsules[index];
  const float start_color = pack_color(start);
  return {mesh.positions[start],
          mesh.positions[end],
          {mesh.radii[start], start_color, start == end ? start_color : pack_color(end)}};
}

}  // namespace

// The geometry index only breaks ties between the capsules of one shape.
void write_capsules(const Shape& shape, std::span<const uint32_t> material_tags,
                    Primitive* output) {
  uint32_t first = 0;
  for (const Mesh& mesh : shape.meshes) {
    const uint32_t material_tag = material_tags[mesh.material] & kTagMask;
    for_each_index(mesh.capsules.size(), 4096, [&](size_t i) {
      output[first + i] = make_primitive(PrimitiveKind::Capsule, pack_capsule(mesh, i), first + i,
                                         material_tag, kNoLight);
    });
    first += mesh.capsules.size();
  }
}

}  // namespace tiletrace
