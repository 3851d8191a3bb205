// Traces a queue of rays on one CPU thread, with the same box and leaf tests as Traversal.
//
// A single ray is a chain of dependent loads and unpredictable branches, so many rays are
// interleaved. In each iteration, every active ray visits one node, whose eight boxes fill the SIMD
// lanes. The primitives that they reached are then tested eight at a time.
#pragma once

#include <algorithm>

#include "host/device/cpu/lane_memory.h"
#include "host/device/cpu/simd_box_test.h"
#include "renderer/geometry/traversal.h"

namespace tiletrace {

// Both arrays must be readable up to a multiple of kLaneCount.
struct RayQueue {
  const Vec4* origins;
  const Vec4* directions;  // w: t_max, for Query::Any
  uint32_t count;
};

template <Features F, Query kQuery>
class RayCaster {
 public:
  RayCaster(const SceneView& scene, const RayQueue& rays, Hit* hits)
      : scene_(scene), rays_(rays), hits_(hits) {}

  [[gnu::flatten, gnu::noinline]] void run() {
    std::fill_n(hits_, rays_.count, Hit{});
    for (uint32_t next = 0;;) {
      uint64_t active_mask = get_active_mask();
      for (; std::popcount(~active_mask) >= static_cast<int>(kLaneCount) && next < rays_.count;
           next += kLaneCount) {
        start_rays(next, active_mask);
      }
      if (active_mask == 0) return;
      visit_nodes(active_mask);
      test_primitives(collect_tests());
    }
  }

 private:
  static constexpr uint32_t kMaxActiveRays = 64;
  static constexpr bool kInstanced = (F & kFeatureInstances) != 0;
  static constexpr uint32_t kInstanceEntry = 1U << 31;
  // Each level of each tree leaves up to seven children on the stack, one node's instances lie
  // between the two trees, and a push overwrites eight entries.
  static constexpr uint32_t kStackSize =
      (kInstanced ? 2 : 1) * 7 * kMaxTreeDepth + kLaneCount * (kMaxLeafSize + 2);
  static constexpr uint32_t kMaxTestCount = kMaxActiveRays * kLaneCount * kMaxLeafSize;

  // The inputs of the box and leaf tests, in rows that are gathered and scattered as units.
  template <class Real>
  struct PrecomputedRay {
    Vector4<Real> origin;
    Vector4<Real> inverse;
    Vector4<Real> sheared_origin;  // w: t_max
    Vector4<Real> slopes;          // slope_x, slope_y, inverse_z, and the bits of row_x
  };

  struct alignas(64) RayState {
    PrecomputedRay<float> precomputed;
    const OctantTable* view;
    uint32_t ray_index;
    uint32_t instance;
    uint32_t instance_entry;     // the instance's stack index; 0 outside instances
    uint32_t stack[kStackSize];  // the nodes to visit, from index 1
  };

  template <class Real>
  static PrecomputedRay<Real> precompute_ray(Vector3<Real> origin, Vector3<Real> direction,
                                             Real t_max) {
    direction = clamp_ray_direction(direction);
    const Vector3<Real> inverse = splat<Real>(1.0F) / direction;
    const ShearedRayOf<Real> ray = make_sheared_ray(origin, direction, inverse);
    return {with_w(origin, 0),
            with_w(inverse, 0),
            with_w(ray.origin, t_max),
            {ray.slope_x, ray.slope_y, ray.inverse_z, uint_as_float(ray.row_x)}};
  }

  template <class Real>
  static ShearedRayOf<Real> get_sheared_ray(const Vector4<Real>& origin,
                                            const Vector4<Real>& slopes) {
    const auto next_row = [](Word<Real> i) { return select<Word<Real>>(i == 2U, 0U, i + 1U); };
    const Word<Real> x = float_as_uint(slopes.w);
    return {x, next_row(x), next_row(next_row(x)), xyz(origin), slopes.x, slopes.y, slopes.z};
  }

  static ShearedRay get_sheared_ray(const RayState& state) {
    return get_sheared_ray(state.precomputed.sheared_origin, state.precomputed.slopes);
  }

  template <class Real>
  static Word<Real> get_view_index(const PrecomputedRay<Real>& precomputed) {
    const Bool<Real> reversed = is_far_to_near<kQuery>(precomputed.sheared_origin.w);
    return get_octant(xyz(precomputed.inverse)) + select<Word<Real>>(reversed, 8U, 0U);
  }

  static float& get_t_max(RayState& state) { return state.precomputed.sheared_origin.w; }

  uint64_t get_active_mask() const {
    uint64_t idle_mask = 0;
#pragma GCC unroll 8
    for (uint32_t first = 0; first < kMaxActiveRays; first += kLaneCount) {
      idle_mask |= uint64_t{(load_lanes<Words>(stack_tops_ + first) == 0U).get_bits()} << first;
    }
    return ~idle_mask;
  }

  // Assigns up to kLaneCount rays, starting at index `first`, to idle states.
  void start_rays(uint32_t first, uint64_t& active_mask) {
    const auto origins = gather_rows([&](uint32_t i) { return rays_.origins + first + i; });
    const auto directions = gather_rows([&](uint32_t i) { return rays_.directions + first + i; });
    const PrecomputedRay<Floats> rays = precompute_ray(
        xyz(origins), xyz(directions), kQuery == Query::Any ? directions.w : kLargeFloat);
    const Words views = get_view_index(rays);
    PrecomputedRay<float>* destinations[kLaneCount];
    uint64_t idle_mask = ~active_mask;
    for (uint32_t lane = 0; lane < kLaneCount; ++lane, idle_mask &= idle_mask - 1) {
      const int index = std::countr_zero(idle_mask);
      RayState& state = states_[index];
      destinations[lane] = &state.precomputed;
      if (first + lane >= rays_.count) continue;
      state.view = &kOctantTables[views.raw[lane]];
      state.ray_index = first + lane;
      state.stack[1] = kInstanced ? scene_.root_node : 0;
      state.instance = kInvalidIndex;
      if constexpr (kInstanced) state.instance_entry = 0;
      stack_tops_[index] = 1;
      active_mask |= idle_mask & -idle_mask;
    }
    scatter_rows(rays.origin, [&](uint32_t i) { return &destinations[i]->origin; });
    scatter_rows(rays.inverse, [&](uint32_t i) { return &destinations[i]->inverse; });
    scatter_rows(rays.sheared_origin, [&](uint32_t i) { return &destinations[i]->sheared_origin; });
    scatter_rows(rays.slopes, [&](uint32_t i) { return &destinations[i]->slopes; });
  }

  void visit_nodes(uint64_t active_mask) {
    const WideNode* const nodes = scene_.nodes;
    size_t leaf_count = 0;
    for (; active_mask != 0; active_mask &= active_mask - 1) {
      const size_t index = __builtin_ctzll(active_mask);
      RayState& state = states_[index];
      if (kInstanced && !enter_tree(index)) continue;
      const size_t top = stack_tops_[index];
      const WideNode& node = nodes[state.stack[top]];
      const OctantTable& view = *state.view;
      const Mask hit = test_boxes(node, view, state.precomputed.origin, state.precomputed.inverse,
                                  get_t_max(state));

      const Words slots = Words(node.slots) << std::bit_cast<RawWords>(view.slot_shifts);
      const uint32_t inner = (hit && make_sign_mask(slots)).get_bits();
      // The multiplication is a prefix sum of the inner bits, which gives each child's rank.
      const Words children =
          ((slots >> 3 & 0x11111111U) * 0x11111111U >> 28) + node.child_base_index;
      const uint32_t primitives = node.slots & view.nibbles[hit.get_bits()] & kPrimitiveBits;
      leaves_.state_indices[leaf_count] = index;
      leaves_.pending[leaf_count] = primitives;
      leaves_.slots[leaf_count] = node.slots;
      leaves_.base_indices[leaf_count] = node.primitive_base_index;
      leaf_count += primitives != 0 ? 1 : 0;

      store_lanes(state.stack + top, compress_lanes(children, inner));
      stack_tops_[index] = top - 1 + std::popcount(inner);
    }
    leaf_count_ = leaf_count;
  }

  // Expands the leaves into (state, primitive) pairs, and returns their count.
  uint32_t collect_tests() {
    uint32_t test_count = 0;
    while (leaf_count_ > 0) {
      const uint32_t count = std::exchange(leaf_count_, 0);
      for (uint32_t first = 0; first < count; first += kLaneCount) {
        const auto state_indices = load_lanes<Words>(leaves_.state_indices + first);
        const auto pending = load_lanes<Words>(leaves_.pending + first);
        const auto slots = load_lanes<Words>(leaves_.slots + first);
        const auto base_indices = load_lanes<Words>(leaves_.base_indices + first);
        // Every fourth bit is clear, so the float is not rounded up to the next power of two.
        const Words highest =
            to_word(uint_as_float(float_as_uint(to_float(pending)) & 0x7F800000U));
        const Words ranks = count_bits(slots & kPrimitiveBits & (highest + highest - 1U));
        store_lanes(test_states_ + test_count, state_indices);
        store_lanes(test_primitives_ + test_count, base_indices + ranks);
        test_count += min(count - first, kLaneCount);

        const auto [first_slot, lane_set] =
            reserve_slots(leaf_count_, mask_first_lanes(count - first) && pending != highest);
        store_lanes(leaves_.state_indices + first_slot, compress_lanes(state_indices, lane_set));
        store_lanes(leaves_.pending + first_slot, compress_lanes(pending ^ highest, lane_set));
        store_lanes(leaves_.slots + first_slot, compress_lanes(slots, lane_set));
        store_lanes(leaves_.base_indices + first_slot, compress_lanes(base_indices, lane_set));
      }
    }
    return test_count;
  }

  void test_primitives(uint32_t count) {
    if (count == 0) return;
    // Pads the last group with valid indices.
    store_lanes(test_states_ + count, Words(test_states_[0]));
    store_lanes(test_primitives_ + count, Words(test_primitives_[0]));
    for (uint32_t first = 0; first < count; first += kLaneCount) {
      test_group(test_states_ + first, test_primitives_ + first, mask_first_lanes(count - first));
    }
  }

  void test_group(const uint32_t* state_indices, const uint32_t* primitives, Mask used) {
    const auto get_precomputed = [&](uint32_t lane) {
      return &states_[state_indices[lane]].precomputed;
    };
    const auto origins =
        gather_rows([&](uint32_t i) { return &get_precomputed(i)->sheared_origin; });
    const ShearedRayOf<Floats> rays = get_sheared_ray(
        origins, gather_rows([&](uint32_t i) { return &get_precomputed(i)->slopes; }));
    const Words first_rows = load_lanes<Words>(primitives) * 3U;
    const Vec4* rows = scene_.primitives->rows;
    const Vector4<Floats> x = load(rows, first_rows + rays.row_x);
    const Vector4<Floats> y = load(rows, first_rows + rays.row_y);
    const Vector4<Floats> z = load(rows, first_rows + rays.row_z);
    const Words kinds = get_kind(x);
    const IntersectionOf<Floats> result = intersect_primitive<F, kQuery>(rays, origins.w, x, y, z);
    const Mask instance = kInstanced && kinds == PrimitiveKind::Instance;
    const uint32_t near_origin_bits = result.is_near_origin.get_bits();
    for_each_lane((used && (result.found || instance)).get_bits(), [&](uint32_t lane) {
      const auto kind = static_cast<PrimitiveKind>(kinds.raw[lane]);
      const uint32_t index = state_indices[lane];
      if (kInstanced && kind == PrimitiveKind::Instance) {
        return push_instance(index, float_as_uint(x.x.raw[lane]));
      }
      const Vec2 barycentrics{result.u.raw[lane], result.v.raw[lane]};
      RayState& state = states_[index];
      if ((near_origin_bits >> lane & 1) != 0 &&
          is_behind_origin(get_sheared_ray(state), scene_.primitives[primitives[lane]])) {
        return;
      }
      if (is_crossed_by_shadow_ray<F, kQuery>(scene_, primitives[lane])) {
        if (get_t_max(state) > 0) hits_[state.ray_index].primitive = kCrossedPrimitive;
      } else if (passes_alpha_test<F>(scene_, kind, primitives[lane], state.instance, barycentrics,
                                      get_sheared_ray(state))) {
        record_hit(index, barycentrics, primitives[lane], result.t.raw[lane]);
      }
    });
  }

  // An earlier lane may already have recorded a nearer hit for the same ray.
  void record_hit(uint32_t index, Vec2 barycentrics, uint32_t primitive, float t) {
    RayState& state = states_[index];
    const Hit hit{barycentrics.x, barycentrics.y, primitive, state.instance};
    Hit& current = hits_[state.ray_index];
    if (t >= get_t_max(state)) {
      if (kQuery == Query::Any || t > get_t_max(state) || !wins_tie(scene_, hit, current)) return;
    }
    current = hit;
    get_t_max(state) = kQuery == Query::Any ? 0 : t;
    if constexpr (kQuery == Query::Any) stack_tops_[index] = 0;
  }

  // Instances are deferred through the stack, since pending tests need the world-space ray.
  void push_instance(uint32_t index, uint32_t instance) {
    RayState& state = states_[index];
    if (!(get_t_max(state) > 0)) return;
    state.stack[++stack_tops_[index]] = kInstanceEntry | instance;
  }

  // Transforms the ray to the space of the node on top of its stack. Returns false if the stack is
  // empty. An instance's entry stays below its nodes until all of them have been visited.
  bool enter_tree(uint32_t index) {
    RayState& state = states_[index];
    uint32_t& top = stack_tops_[index];
    if ((state.stack[top] & kInstanceEntry) == 0) return true;
    if (top == state.instance_entry && --top == 0) return false;
    Ray ray{xyz(rays_.origins[state.ray_index]), xyz(rays_.directions[state.ray_index])};
    state.instance = kInvalidIndex;
    state.instance_entry = 0;
    if ((state.stack[top] & kInstanceEntry) != 0) {
      state.instance = state.stack[top] ^ kInstanceEntry;
      const DeviceInstance& instance = scene_.instances[state.instance];
      ray = {transform_point(instance.to_object, ray.origin),
             transform_vector(instance.to_object, ray.direction)};
      state.instance_entry = top;
      state.stack[++top] = instance.root;
    }
    state.precomputed = precompute_ray(ray.origin, ray.direction, get_t_max(state));
    state.view = &kOctantTables[get_view_index(state.precomputed)];
    return true;
  }

  const SceneView& scene_;
  const RayQueue rays_;
  Hit* const hits_;
  RayState states_[kMaxActiveRays];
  uint32_t stack_tops_[kMaxActiveRays] = {};  // 0 for an idle state

  // The nodes whose leaves were hit in this iteration.
  struct {
    uint32_t state_indices[kMaxActiveRays + kLaneCount];
    uint32_t pending[kMaxActiveRays + kLaneCount];  // bits of the node's slots
    uint32_t slots[kMaxActiveRays + kLaneCount];
    uint32_t base_indices[kMaxActiveRays + kLaneCount];
  } leaves_;
  uint32_t leaf_count_ = 0;

  uint32_t test_states_[kMaxTestCount + kLaneCount];
  uint32_t test_primitives_[kMaxTestCount + kLaneCount];
};

}  // namespace tiletrace
