// A first search with a few probes per mesh finds the meshes that overlap. Only those are split
// into connected components, which a second search probes individually.
#include "host/scene/decals.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "host/scene/coplanar_overlaps.h"
#include "host/scene/mesh_components.h"
#include "host/scene/reversed_decals.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// A connected component that overlaps another. All of its instances move together.
struct Layer {
  TriangleId reference;  // its instance defines the space of `area` and `offset`
  uint32_t component = 0;
  bool has_alpha = false;
  double area = 0;
  size_t rank = 0;  // a layer covers those of lower rank
  float offset = 0;
};

class DecalSolver {
 public:
  DecalSolver(Scene& scene, std::vector<CoplanarOverlap> overlaps)
      : scene_(scene), overlaps_(std::move(overlaps)) {}

  void offset_layers(const TriangleSearch& search) {
    split_meshes();
    add_component_overlaps(search);
    for (const CoplanarOverlap& overlap : overlaps_) {
      for (const TriangleId& id : overlap.triangles) add_layer(id);
    }
    rank_layers();
    compute_offsets();
    for (const Layer& layer : layers_) {
      if (layer.offset == 0) continue;
      const Transform& to_world = scene_.instances[layer.reference.instance].to_world;
      get_entry(layer.reference).offsets.push_back({layer.component, to_world, layer.offset});
    }
    for_each_index(meshes_.size(), 1, [&](size_t i) {
      const MeshEntry& entry = meshes_[i];
      Shape& shape = scene_.shapes[scene_.instances[entry.instances[0]].shape];
      if (!entry.offsets.empty())
        offset_components(shape.meshes[entry.mesh], entry.components, entry.offsets);
    });
  }

 private:
  struct MeshEntry {
    uint32_t mesh = 0;
    std::vector<uint32_t> instances;  // those with an overlap
    MeshComponents components;
    std::vector<uint32_t> component_layers;  // indices into layers_, or kInvalidIndex
    std::vector<ComponentOffset> offsets;
  };

  MeshEntry& get_entry(const TriangleId& id) {
    return meshes_[mesh_indices_.at(&get_mesh(scene_, id))];
  }

  Layer& get_layer(const TriangleId& id) {
    const MeshEntry& entry = get_entry(id);
    return layers_[entry.component_layers[entry.components.triangle_components[id.triangle]]];
  }

  void split_meshes() {
    for (const CoplanarOverlap& overlap : overlaps_) {
      for (const TriangleId& id : overlap.triangles) {
        if (mesh_indices_.try_emplace(&get_mesh(scene_, id), meshes_.size()).second)
          meshes_.emplace_back().mesh = id.mesh;
        get_entry(id).instances.push_back(id.instance);
      }
    }
    for_each_index(meshes_.size(), 1, [&](size_t i) {
      MeshEntry& entry = meshes_[i];
      std::vector<uint32_t>& instances = entry.instances;
      std::ranges::sort(instances);
      instances.erase(std::unique(instances.begin(), instances.end()), instances.end());
      entry.components =
          find_components(get_mesh(scene_, {instances[0], entry.mesh}), kMaxComponentsPerMesh);
      entry.component_layers.assign(entry.components.triangles.size(), kInvalidIndex);
    });
  }

  void add_component_overlaps(const TriangleSearch& search) {
    std::vector<SurfaceRegion> regions;
    for (const MeshEntry& entry : meshes_) {
      for (const std::vector<uint32_t>& triangles : entry.components.triangles)
        regions.push_back({entry.instances, entry.mesh, triangles});
    }
    const std::vector<CoplanarOverlap> found =
        find_coplanar_overlaps(scene_, search, make_overlap_probes(scene_, regions), Facing::Same,
                               [&](const Mesh& mesh) { return mesh_indices_.contains(&mesh); });
    overlaps_.insert(overlaps_.end(), found.begin(), found.end());
  }

  void add_layer(const TriangleId& id) {
    MeshEntry& entry = get_entry(id);
    const uint32_t component = entry.components.triangle_components[id.triangle];
    if (entry.component_layers[component] != kInvalidIndex) return;
    entry.component_layers[component] = layers_.size();
    const Mesh& mesh = get_mesh(scene_, id);
    Layer layer{id, component, scene_.materials[mesh.material].alpha_mode != AlphaMode::Opaque};
    for (const uint32_t triangle : entry.components.triangles[component]) {
      const float area = length(
          compute_area_vector(get_points(mesh, triangle, scene_.instances[id.instance].to_world)));
      if (std::isfinite(area)) layer.area += area;
    }
    layers_.push_back(layer);
  }

  void rank_layers() {
    constexpr double kEqualAreaRatio = 0.999;
    std::vector<Layer*> order;
    order.reserve(layers_.size());
    for (Layer& layer : layers_) order.push_back(&layer);
    std::ranges::sort(order, {}, [](const Layer* layer) {
      return std::tuple(layer->has_alpha, -layer->area, layer->reference);
    });
    for (auto first = order.begin(); first != order.end();) {
      const auto last = std::find_if(first, order.end(), [&](const Layer* layer) {
        return layer->has_alpha != (*first)->has_alpha ||
               layer->area < kEqualAreaRatio * (*first)->area;
      });
      std::ranges::sort(first, last, {}, &Layer::reference);
      first = last;
    }
    for (size_t i = 0; i < order.size(); ++i) order[i]->rank = i;
  }

  // The distance that the triangle moves per unit of its layer's offset.
  float compute_offset_scale(const TriangleId& id) {
    constexpr float kMaxScale = 256;
    const Vec3 normal =
        normalize_or(compute_area_vector(get_points(get_mesh(scene_, id), id.triangle, {})), {});
    const auto get_inverse_scale = [&](uint32_t instance) {
      return length(transform_transposed(inverse(scene_.instances[instance].to_world), normal));
    };
    const float scale =
        get_inverse_scale(get_layer(id).reference.instance) / get_inverse_scale(id.instance);
    return std::isfinite(scale) ? clamp(scale, 1 / kMaxScale, kMaxScale) : 1;
  }

  void compute_offsets() {
    // Bounds the offset in a long chain of surfaces, each of which overlaps the next.
    constexpr float kMaxStackHeight = 32;
    std::vector<std::pair<size_t, const CoplanarOverlap*>> order;
    for (CoplanarOverlap& overlap : overlaps_) {
      auto& [base, decal] = overlap.triangles;
      if (get_layer(base).rank > get_layer(decal).rank) std::swap(base, decal);
      order.emplace_back(get_layer(decal).rank, &overlap);
    }
    std::ranges::sort(order);
    for (const auto& [rank, overlap] : order) {
      const auto [base, decal] = overlap->triangles;
      const float height =
          min(get_layer(base).offset * compute_offset_scale(base) + overlap->separation,
              kMaxStackHeight * overlap->separation);
      float& offset = get_layer(decal).offset;
      offset = max(offset, height / compute_offset_scale(decal));
    }
  }

  Scene& scene_;
  std::vector<CoplanarOverlap> overlaps_;
  std::vector<MeshEntry> meshes_;
  std::map<const Mesh*, size_t> mesh_indices_;  // into meshes_
  std::vector<Layer> layers_;
};

}  // namespace

void offset_decals(Scene& scene, const TriangleSearch& search) {
  orient_reversed_decals(scene, search);
  std::vector<CoplanarOverlap> overlaps = find_mesh_overlaps(scene, search, Facing::Same);
  if (!overlaps.empty()) DecalSolver(scene, std::move(overlaps)).offset_layers(search);
}

}  // namespace tiletrace
