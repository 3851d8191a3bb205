#include "host/import/obj/layout.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace tiletrace::obj {
namespace {

// Propagates the material, the object and the smoothing group from chunk to chunk, in file order.
class LayoutBuilder {
 public:
  LayoutBuilder(ReadMode mode, bool has_objects, Geometry& geometry)
      : is_full_(mode == ReadMode::Full), has_objects_(has_objects), geometry_(geometry) {}

  // RunLayout::first_triangle is relative to the run's group.
  std::vector<RunLayout> add_chunk(const Chunk& chunk) {
    const std::vector<uint32_t> materials = add_materials(chunk);
    std::vector<RunLayout> layouts;
    for (const FaceRun& run : chunk.runs) {
      if (is_full_) update_state(chunk, run);
      RunLayout& layout = layouts.emplace_back(RunLayout{.smoothing_group = smoothing_group_});
      if (run.face_count == 0) continue;
      layout.group = find_or_add_group(materials[get_material_slot(run)], run.topology);
      size_t& triangle_count = geometry_.groups[layout.group].triangle_count;
      layout.first_triangle = std::exchange(triangle_count, triangle_count + run.triangle_count);
    }
    if (const size_t slot = get_material_slot(chunk.runs.back()); slot != 0)
      inherited_material_ = chunk.materials[slot - 1];
    return layouts;
  }

 private:
  // Slot 0 is the material inherited from the previous chunk, and slot i + 1 Chunk::materials[i].
  size_t get_material_slot(const FaceRun& run) const {
    return !is_full_ || run.material == kInvalidIndex ? 0 : run.material + 1;
  }

  // Returns the index in Geometry::materials of each slot that has faces.
  std::vector<uint32_t> add_materials(const Chunk& chunk) {
    std::vector<uint32_t> indices(chunk.materials.size() + 1, kInvalidIndex);
    for (const FaceRun& run : chunk.runs) {
      if (run.face_count > 0) indices[get_material_slot(run)] = 0;
    }
    for (size_t slot = 0; slot < indices.size(); ++slot) {
      if (indices[slot] == kInvalidIndex) continue;
      const MaterialName name = slot == 0 ? inherited_material_ : chunk.materials[slot - 1];
      const auto [found, is_new] = material_indices_.try_emplace(
          name ? std::optional(name->text) : std::nullopt, geometry_.materials.size());
      if (is_new) geometry_.materials.push_back(name);
      indices[slot] = found->second;
    }
    return indices;
  }

  // Every o statement starts an object, whereas a g statement may reopen an earlier group.
  void update_state(const Chunk& chunk, const FaceRun& run) {
    smoothing_group_ = run.smoothing_group.value_or(smoothing_group_);
    const uint32_t name_index = has_objects_ ? run.object_name : run.group_name;
    if (name_index == kInvalidIndex) return;
    object_.reset();
    object_name_ = (has_objects_ ? chunk.object_names : chunk.group_names)[name_index];
  }

  // Objects are numbered at their first face, so those without faces get no index.
  uint32_t find_or_add_group(uint32_t material, Topology topology) {
    if (!object_) {
      const auto object_count = static_cast<uint32_t>(geometry_.object_names.size());
      const std::string_view group_name = object_name_.empty() ? kDefaultGroupName : object_name_;
      object_ = has_objects_ ? object_count
                             : objects_by_name_.try_emplace(group_name, object_count).first->second;
      if (*object_ == object_count) geometry_.object_names.emplace_back(object_name_);
    }
    const auto [found, is_new] = group_indices_[static_cast<size_t>(topology)].try_emplace(
        uint64_t{*object_} << 32 | material, geometry_.groups.size());
    if (is_new) geometry_.groups.push_back({*object_, material, topology});
    return found->second;
  }

  bool is_full_;
  bool has_objects_;
  Geometry& geometry_;
  MaterialName inherited_material_;
  uint32_t smoothing_group_ = 0;
  std::string_view object_name_;  // from an o statement, or in a file without any from g
  std::optional<uint32_t> object_;
  std::unordered_map<std::optional<std::string>, uint32_t> material_indices_;
  std::unordered_map<std::string_view, uint32_t> objects_by_name_;
  std::array<std::unordered_map<uint64_t, uint32_t>, 3> group_indices_;  // by Topology
};

}  // namespace

std::vector<std::vector<RunLayout>> lay_out_runs(const std::vector<Chunk>& chunks, ReadMode mode,
                                                 Geometry& geometry) {
  const bool has_objects =
      std::ranges::any_of(chunks, [](const Chunk& chunk) { return !chunk.object_names.empty(); });
  LayoutBuilder builder(mode, has_objects, geometry);
  std::vector<std::vector<RunLayout>> layouts;
  layouts.reserve(chunks.size());
  for (const Chunk& chunk : chunks) layouts.push_back(builder.add_chunk(chunk));

  std::vector<TriangleGroup>& groups = geometry.groups;
  for (size_t i = 1; i < groups.size(); ++i)
    groups[i].first_triangle = groups[i - 1].first_triangle + groups[i - 1].triangle_count;
  run_in_parallel(groups.empty() ? 0 : layouts.size(), [&](size_t i) {
    for (RunLayout& layout : layouts[i])
      layout.first_triangle += groups[layout.group].first_triangle;
  });
  return layouts;
}

}  // namespace tiletrace::obj
