// Converts a Scene to SceneData, and keeps the data up to date when the scene is edited.
#pragma once

#include "host/scene_build/albedo/tables.h"
#include "host/scene_build/build_stages.h"
#include "host/scene_build/dynamic_geometry.h"

namespace tiletrace {

class SceneBuilder {
 public:
  // Builds everything. `scene` must outlive the builder, but not the data. `build_tree` builds the
  // static BVHs.
  explicit SceneBuilder(const Scene& scene, BuildBvhFunction build_tree = build_bvh);
  SceneBuilder(const SceneBuilder&) = delete;
  SceneBuilder& operator=(const SceneBuilder&) = delete;

  const std::shared_ptr<SceneData>& get_data() const { return data_; }

  // Updates the data in place, to the same pixels as a new builder's. After an exception, the data
  // is invalid until a later call succeeds.
  ChangedMemory update(SceneChanges changes);

  // Adds the data that renders each view with its own transforms, until the next update() or
  // add_views(). The scene must be up to date, and the instances dynamic. Returns each view's
  // offsets, or nothing if the views need separate updates of the scene.
  std::vector<ViewOffsets> add_views(const ViewTransforms& transforms, ChangedMemory& changed);

 private:
  bool update_materials(SceneChanges& changes, ChangedMemory& changed);
  void rebuild_geometry(ChangedMemory& changed);
  void update_lights(ChangedMemory& changed, std::vector<LightSource>* tree_input = nullptr);
  void update_view();

  const Scene& scene_;
  BuildBvhFunction build_tree_;
  std::shared_ptr<SceneData> data_ = std::make_shared<SceneData>();
  bool is_valid_ = false;
  TableCache table_cache_;
  DecodedImages decoded_images_;
  std::vector<uint32_t> material_tags_;
  StaticGeometry static_geometry_;
  std::optional<DynamicGeometry> dynamic_geometry_;
  Features material_features_ = 0;
  Features texture_features_ = 0;
  Features environment_features_ = 0;
  Features light_features_ = 0;
};

}  // namespace tiletrace
