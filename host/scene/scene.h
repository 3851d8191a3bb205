// The scene description that every importer produces. World space is right-handed, with +y up.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/image/image.h"
#include "renderer/camera/filter.h"
#include "renderer/math/ray.h"
#include "renderer/math/transform.h"
#include "renderer/scene/floor.h"
#include "renderer/scene/material.h"

namespace tiletrace {

struct MeshDeformation;  // in rig.h
struct Rig;

// A node of a Rig, which moves a camera or a light.
struct RigNodeId {
  uint32_t rig = kInvalidIndex;  // index into Scene::rigs
  uint32_t node = 0;             // index into Rig::nodes
};

// Each attribute is empty or has one entry per position. Front faces wind counterclockwise.
// Degenerate triangles and zero normals are allowed; positions must be finite.
struct Mesh {
  std::vector<Vec3> positions;
  std::vector<Vec3> normals;  // empty or zero: use the geometric normal
  std::array<std::vector<Vec2>, 2> uvs;
  std::vector<Vec4> tangents;  // as in glTF; empty: derived from the UVs
  std::vector<Vec4> colors;    // linear RGBA
  std::vector<std::array<uint32_t, 3>> triangles;
  uint32_t material = 0;
  // As in Mitsuba: vertex normals define the front face, and are used without any correction.
  bool raw_normals = false;
  // Only for a skinned or morphed mesh of a Rig. bind_vertices is a vertex attribute, which holds
  // each vertex's index in `deformation`.
  std::shared_ptr<const MeshDeformation> deformation;
  std::vector<uint32_t> bind_vertices;
  // Points and lines, in a mesh that has no triangles: a tube with round ends between two vertices,
  // or a sphere if they are equal. A shape with capsules is never copied into world space.
  std::vector<std::array<uint32_t, 2>> capsules;
  std::vector<float> radii;    // an attribute; a capsule has the radius of its first vertex
  std::vector<float> scalars;  // the attribute that ImportOptions::color_attribute names
  // The edges that triangulation added inside polygons, with the lower vertex first.
  std::vector<std::array<uint32_t, 2>> diagonals;
};

struct Sphere {
  Vec3 center{0, 0, 0};
  float radius = 1;
  uint32_t material = 0;
  bool flip_normals = false;      // the front face is the inside
  Transform orientation;          // a rotation; u runs around its z axis, and v from +z to -z
  bool raw_normals = false;       // as in Mesh
  uint32_t node = kInvalidIndex;  // as in Instance; unused in a Shape
};

// Geometry that is instanced together.
struct Shape {
  std::vector<Mesh> meshes;
  // A shape with spheres is never copied into world space.
  std::vector<Sphere> spheres;
};

// Shapes are rendered only through instances. A transform that swaps handedness keeps the front
// faces on the same side of the surface.
struct Instance {
  uint32_t shape = 0;
  Transform to_world;
  uint32_t node = kInvalidIndex;  // the Node that it belongs to
  bool is_visible = true;
  bool is_dynamic = false;  // has its own BVH, so that it can be edited cheaply
};

// A named object of the hierarchy. It owns any number of instances and spheres, which hold the
// world transforms that are rendered.
struct Node {
  std::string name;                 // unique and not empty, after import_scene
  uint32_t parent = kInvalidIndex;  // a lower index
  Transform to_world;
  // Set for the root of a placed model, whose entire subtree has one id in the object pass.
  std::string category;
};

// The local space of a spot light that is scaled or has a texture. The cone is circular around its
// z axis, and the texture covers the square around the cone's cross section, with u along x.
struct SpotProjection {
  Transform to_world;  // linear and invertible
  uint32_t texture = kInvalidIndex;
};

struct PunctualLight {
  enum class Kind : uint8_t { Point, Spot, Sun };
  // The attenuation of a spot light between inner_angle and outer_angle.
  enum class Falloff : uint8_t { SquaredCosine, LinearAngle };

  Kind kind = Kind::Point;
  Vec3 strength{1, 1, 1};  // radiant intensity; for a sun, irradiance
  Vec3 position{0, 0, 0};
  Vec3 direction{0, -1, 0};  // of propagation
  float inner_angle = 0;     // radians from the axis
  float outer_angle = kPi / 4;
  Falloff falloff = Falloff::SquaredCosine;
  float range = kLargeFloat;  // as in glTF: the distance at which the intensity has faded to 0
  std::optional<SpotProjection> projection;  // replaces `direction`; the falloff is LinearAngle
  RigNodeId rig_node;
};

// An infinite light: `color`, multiplied by an optional equirectangular image.
// Before `to_world`, the image's top is +y, its left edge -z and its first quarter +x.
struct Environment {
  Vec3 color{1, 1, 1};
  uint32_t image = kInvalidIndex;
  Transform to_world;
  // Whether to_world's scale and shear apply, as in Mitsuba: see EnvironmentLight::is_scaled.
  bool is_scaled = false;
  // If set, the probability that light sampling selects the image in a scene with other lights.
  std::optional<float> selection_probability;
};

struct Camera {
  enum class FovAxis : uint8_t { X, Y, Diagonal, Smaller, Larger };

  Transform to_world;  // rigid or mirrored; looks along -z, with +x right and +y up
  bool orthographic = false;
  float fov = 40;          // degrees, across fov_axis
  float ortho_extent = 2;  // scene units, across fov_axis
  FovAxis fov_axis = FovAxis::Y;
  std::optional<float> aspect;  // the intended width / height
  Vec2 shift{0, 0};             // lens shift, right and down, in image widths and heights
  float aperture_radius = 0;
  float focus_distance = 1;
  float near_clip = 0;
  float far_clip = kLargeFloat;
  RigNodeId rig_node;
  std::string name;           // may be empty
  std::string lens_name;      // in glTF, the name of the camera, beside that of its node
  float zoom = 1;             // divides the width and height of the view
  bool is_automatic = false;  // placed by automatic framing
};

// Render settings from the scene file. Options override them.
struct SceneSettings {
  std::optional<uint32_t> width;
  std::optional<uint32_t> height;
  std::optional<uint32_t> sample_count;
  std::optional<uint32_t> max_bounces;  // 0 renders only emitters; 1 is direct lighting
  std::optional<Filter> filter;
  std::optional<std::array<uint32_t, 4>> crop;  // x, y, width, height
  bool hide_emitters = false;                   // from camera rays
  bool transparent = false;
  // Whether a scene without lights gets the default lighting.
  bool default_lighting = true;
  // As in Mitsuba: the first and last texel rows of any environment map are centered on the poles.
  bool environment_rows_at_poles = false;
  std::string passes;  // as for --passes
  // Whether devices get the UVs and the object spaces that PassGroup::Coordinates reads.
  bool has_coordinate_passes = false;
  // False if the format has no convention for it. load_scene then infers Scene::up_axis.
  bool is_up_axis_known = true;
};

// The animation of one imported model.
struct SceneRig {
  std::shared_ptr<const Rig> rig;
  // What has been applied to the model since its import: a transform, and offsets to the indices
  // of its instances and nodes.
  Transform to_world;
  uint32_t first_instance = 0;
  uint32_t first_node = 0;
};

struct Scene {
  std::vector<Shape> shapes;
  std::vector<Instance> instances;
  std::vector<Sphere> spheres;  // in world space
  std::vector<Material> materials;
  std::vector<Texture> textures;
  std::vector<std::shared_ptr<const Bitmap>> images;  // devices keep one copy for all scenes
  std::vector<PunctualLight> punctual_lights;
  std::optional<Environment> environment;
  std::vector<Camera> cameras;  // the first is the default; if empty, framing is automatic
  SceneSettings settings;
  // The scene's origin in file coordinates. Nonzero for a model whose coordinates are too large for
  // single precision, such as a georeferenced one.
  Vec3 origin{0, 0, 0};
  std::vector<std::filesystem::path>
      source_files;  // every file that was read, in the order of reading
  // Existing files that the source files reference, read or not. No output may overwrite one.
  std::vector<std::filesystem::path> referenced_files;
  std::vector<Node> nodes;
  std::vector<std::string> material_names;  // like Node::name, one for each material
  std::vector<SceneRig> rigs;               // see rig.h
  // If set, the subject's bounds in all frames of an animation, which framing then uses.
  std::optional<Box> animated_bounds;
  Vec3 up_axis{0, 1, 0};  // a signed coordinate axis, for orbits and the floor
  Floor floor;
  Background background;
  std::vector<std::string> variant_names;  // the material variants that the file offers
};

}  // namespace tiletrace
