// The lights of a scene, as plain data.
#pragma once

#include "renderer/math/transform.h"

namespace tiletrace {

enum class LightKind : uint32_t {
  MeshTriangle,
  Sphere,
  Point,
  ProjectedSpot,
  SquaredCosineSpot,
  LinearAngleSpot,
  Instance,
};

// In a point or spot light with a range, the other bits of `kind` are those of the float 1/range^2.
constexpr uint32_t kLightKindMask = 7;

// A light at a finite distance.
//   MeshTriangle:  a, b and c are its vertices.
//   Sphere:        a is its center, b.x its radius.
//   Point, spots:  a is the position, b the axis, c the intensity.
//   ProjectedSpot: the same, but the bits of b.x are an index into Lights::projections.
//   Instance:      the emitters of an instance. b.x is the start of the shape's range in
//                  Lights::shape_lights and shape_trees, and b.y its size: see encode_range_value.
template <class Real>
struct alignas(4 * sizeof(Real)) LightOf {
  Vector3<Real> a;
  EnumOf<LightKind, Real> kind;
  Vector3<Real> b;
  union {
    Word<Real> material;
    Real cos_inner;
  };
  Vector3<Real> c;
  union {
    Word<Real> index;  // of the triangle, sphere or instance
    Real cos_outer;
  };
};
using Light = LightOf<float>;
static_assert(sizeof(Light) == 48);

// The exponent bit keeps the float normal. A denormal would slow the SIMD lanes beside it.
TT_FUNC float encode_range_value(uint32_t value) { return uint_as_float(value | 1U << 30); }
TT_FUNC uint32_t decode_range_value(float encoded) { return float_as_uint(encoded) ^ 1U << 30; }

// The cone and the texture of a ProjectedSpot, whose axis is z in its local space.
struct LightProjection {
  Transform to_local;
  float uv_scale;  // from x / z and y / z to the offset from the texture's center
  uint32_t texture;
};

// Bounds on the emission of a group of lights: see light_tree.h.
template <class Real>
struct alignas(4 * sizeof(Real)) LightClusterOf {
  Vector3<Real> center;
  Real radius;
  Vector3<Real> axis;
  Real intensity;
};
using LightCluster = LightClusterOf<float>;

// Lights are stored in tree order, and nodes depth first, so a node needs only its split index.
template <class Real>
struct LightNodeOf {
  LightClusterOf<Real> clusters[2];
  Real cone_chords[2];  // maximum chord length between a light's normal and the axis
  Word<Real> split;
};
using LightNode = LightNodeOf<float>;

struct DirectionalLight {
  Vec3 to_light;
  Vec3 irradiance;
};

// One bin of a CDF. Entry i's `guide` is the bin that contains i / size (a guide table).
struct alignas(8) DistributionEntry {
  float start;
  uint32_t guide;
};

struct EnvironmentLight {
  Vec3 color{0, 0, 0};
  uint32_t texture = kInvalidIndex;  // kInvalidIndex for a constant environment
  Transform to_world;
  float v_scale = 1;  // from latitude to the image's v
  float v_offset = 0;
  // The marginal CDF (row_count + 1 entries), then each row's conditional CDF (column_count + 1).
  const DistributionEntry* distribution = nullptr;
  uint32_t column_count = 0;
  uint32_t row_count = 0;
  // As in Mitsuba, directions are not normalized after a to_world that scales or shears. This
  // distorts the image, and makes the result depend on the MIS weights, and so on the pdf.
  bool is_scaled = false;
  Transform to_local;  // set if is_scaled
};

struct Lights {
  const Light* local = nullptr;
  const LightNode* tree = nullptr;
  // For each instanced shape, its lights and their tree in object space.
  const Light* shape_lights = nullptr;
  const LightNode* shape_trees = nullptr;
  // Maps an emitter number to an index into `local` or into the shape's lights, or to kNoLight if
  // the emitter is not sampled. The range of the world-space emitters is first.
  const uint32_t* emitter_lights = nullptr;
  const DirectionalLight* directional = nullptr;
  const LightProjection* projections = nullptr;
  uint32_t local_count = 0;
  uint32_t directional_count = 0;
  // Selection probabilities. A constant environment has 0, since BSDF sampling has lower variance.
  float local_probability = 0;
  float environment_probability = 0;
  float directional_probability = 0;
  EnvironmentLight environment;
  // If views have their own light trees: maps the scene's index into `local` to a view's.
  const uint32_t* view_leaves = nullptr;
};

// A sampled direction from a shading point to a light.
template <class Real>
struct LightSampleOf {
  Vector3<Real> direction{0, 0, 1};
  Vector3<Real> radiance{0, 0, 0};  // irradiance for a delta light
  Real pdf = 0;                     // per solid angle; for a delta light, a probability; 0 if none
  Bool<Real> delta = false;
  Bool<Real> distant = true;
  Vector3<Real> target{0, 0, 0};  // the shadow ray's end, unless `distant`
};
using LightSample = LightSampleOf<float>;

}  // namespace tiletrace
