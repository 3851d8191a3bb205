// The arrays of a built scene, ready for upload to a device.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "host/scene/scene.h"
#include "host/support/array.h"
#include "renderer/scene/features.h"
#include "renderer/scene/scene_view.h"

namespace tiletrace {

struct SceneData {
  Array<WideNode> nodes;
  Array<Primitive> primitives;
  std::vector<DeviceInstance> instances;
  Array<TriangleNormals> normals;
  Array<TriangleUvs> uvs;
  Array<TriangleUvs> second_uvs;
  Array<TriangleTangents> tangents;
  Array<TriangleColors> colors;
  std::vector<SphereAttributes> spheres;
  std::vector<ObjectLabel> object_labels;

  std::vector<Material> materials;
  std::vector<float> material_tables;
  std::vector<Medium> media;
  std::vector<BoundTexture> textures;                 // the scene's, then the environment's
  std::vector<std::shared_ptr<const Bitmap>> images;  // of each texture; null for a checkerboard

  std::vector<Light> local_lights;
  std::vector<LightNode> light_tree;
  std::vector<Light> shape_lights;
  std::vector<LightNode> shape_light_trees;
  std::vector<uint32_t> emitter_lights;
  std::vector<uint32_t> view_leaves;
  std::vector<DirectionalLight> directional_lights;
  std::vector<LightProjection> light_projections;
  std::shared_ptr<const std::vector<DistributionEntry>> environment_distribution;
  std::shared_ptr<const std::vector<DistributionEntry>> floor_distribution;

  SceneView base_view{};  // the view without its array pointers
  Features features = 0;

  // get_address(data, size_bytes) returns the device address of each non-empty array.
  template <class GetAddress>
  SceneView make_view(GetAddress get_address) const {
    SceneView view = base_view;
    const auto bind_array = [&get_address]<class T>(const T*& pointer, const auto& array) {
      if (array.empty()) return;
      pointer = static_cast<const T*>(get_address(array.data(), array.size() * sizeof(T)));
    };
    bind_array(view.nodes, nodes);
    bind_array(view.primitives, primitives);
    bind_array(view.instances, instances);
    bind_array(view.normals, normals);
    bind_array(view.uvs, uvs);
    bind_array(view.second_uvs, second_uvs);
    bind_array(view.tangents, tangents);
    bind_array(view.colors, colors);
    bind_array(view.spheres, spheres);
    bind_array(view.object_labels, object_labels);
    bind_array(view.materials, materials);
    bind_array(view.material_tables, material_tables);
    bind_array(view.media, media);
    bind_array(view.textures, textures);
    bind_array(view.lights.local, local_lights);
    bind_array(view.lights.tree, light_tree);
    bind_array(view.lights.shape_lights, shape_lights);
    bind_array(view.lights.shape_trees, shape_light_trees);
    bind_array(view.lights.emitter_lights, emitter_lights);
    bind_array(view.lights.view_leaves, view_leaves);
    bind_array(view.lights.directional, directional_lights);
    bind_array(view.lights.projections, light_projections);
    if (environment_distribution)
      bind_array(view.lights.environment.distribution, *environment_distribution);
    if (floor_distribution) bind_array(view.floor.distribution, *floor_distribution);
    return view;
  }

  SceneView get_host_view() const {
    return make_view([](const void* data, size_t) { return data; });
  }

  // The size of the arrays and images.
  size_t get_size_bytes() const {
    size_t total_bytes = 0;
    make_view([&total_bytes](const void* data, size_t size) {
      total_bytes += size;
      return data;
    });
    for (const auto& image : std::set(images.begin(), images.end())) {
      if (image) total_bytes += image->get_size_bytes();
    }
    return total_bytes;
  }
};

}  // namespace tiletrace
