#include "host/import/mitsuba/shapes.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "host/import/mesh/formats.h"
#include "host/scene/names.h"
#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/parallel.h"

namespace tiletrace::mitsuba {
namespace {

// Copies trace faster than instances, and only copies are sampled as lights. So the spheres of
// groups are copied into world space while that adds at most this many.
constexpr uint64_t kMaxSphereCopies = 250'000;
constexpr uint64_t kMaxEmissiveSphereCopies = 1'000'000;

// Maps the unit cylinder to the one between p0 and p1.
Transform read_cylinder_transform(const Element& shape) {
  const Vec3 start = shape.get_vector("p0", {0, 0, 0});
  const Vec3 axis = shape.get_vector("p1", {0, 0, 1}) - start;
  const float radius = shape.get_positive_number("radius", 1);
  const Frame frame = make_orthonormal_frame(normalize_or(axis, {0, 0, 1}));
  return {frame.tangent * radius, frame.bitangent * radius, axis, start};
}

// The shape's id. The fallback is the id of `source`, the stem of its file or its plugin type.
std::string get_node_name(const Element& shape, const Element& source) {
  if (const std::string* id = shape.find_attribute("id")) return *id;
  if (const std::string* id = source.find_attribute("id")) return make_fallback_name(*id);
  const auto filename = std::ranges::find(source.children, "filename", &Element::name);
  const std::string* path =
      filename == source.children.end() ? nullptr : filename->find_attribute("value");
  if (path == nullptr) return make_fallback_name(source.get_type());
  return make_fallback_name(
      std::filesystem::path(path->substr(path->rfind('\\') + 1)).stem().string());
}

}  // namespace

void ShapeReader::read_shape(const Element& shape, Group* group) {
  const std::string& type = shape.get_type();
  shape.ignore_parameters({"silhouette_sampling_weight"});
  if (type == "shapegroup" || type == "instance") {
    if (group != nullptr) shape.throw_error("a shapegroup cannot contain groups or instances");
    // A group's members are read at its first instance, which sets is_read again.
    if (type == "instance") read_instance(shape);
    if (type == "shapegroup" && !groups_.contains(&shape)) shape.is_read = false;
  } else if (type == "merge") {
    for (const Element& child : shape.children) {
      // References could repeat shapes without bound.
      if (child.tag != "shape") continue;
      child.is_read = true;
      read_shape(child, group);
    }
  } else if (type == "sphere") {
    read_sphere(shape, group);
  } else {
    read_mesh(shape, group);
  }
}

void ShapeReader::read_instance(const Element& instance) {
  const Element* source = instance.find_object("shape");
  if (source == nullptr || source->get_type() != "shapegroup")
    instance.throw_error("an instance needs a reference to a shapegroup");
  const auto [entry, is_first_use] = groups_.try_emplace(source);
  Group& group = entry->second;
  if (is_first_use) {
    for (const Element* member : source->find_objects("shape")) read_shape(*member, &group);
    if (!group.spheres.empty()) sphere_groups_.push_back(&group);
  }
  Scene& scene = context_.scene;
  const Transform to_world = instance.get_transform("to_world");
  if (!std::isnormal(determinant(to_world))) {
    context_.add_warning(instance, "to_world is singular; ignoring the instance");
    return;
  }
  if (scene.instances.size() + sphere_group_instances_.size() >= limits::kMaxInstanceCount)
    instance.throw_error("the scene exceeds the limit of {} instances", limits::kMaxInstanceCount);
  const uint32_t node =
      add_node(scene, {get_node_name(instance, *source), kInvalidIndex, to_world});
  if (group.shape_index != kInvalidIndex)
    scene.instances.push_back({group.shape_index, to_world, node});
  if (group.spheres.empty()) return;
  ++group.instance_count;
  sphere_group_instances_.push_back({&instance, &group, to_world, node, scene.spheres.size()});
}

// Moves the spheres of each group that is too large to copy into a shape of their own.
void ShapeReader::select_instanced_sphere_groups() {
  Scene& scene = context_.scene;
  const auto count_copies = [](const Group* group) {
    return (std::max<uint64_t>(group->instance_count, 1) - 1) * group->spheres.size();
  };
  const auto is_emissive = [&scene](const Sphere& sphere) {
    return max_component(scene.materials[sphere.material].emission.value) > 0;
  };
  uint64_t copy_count = 0;
  for (const Group* group : sphere_groups_) copy_count += count_copies(group);
  if (copy_count <= kMaxSphereCopies) return;
  uint64_t emissive_budget = kMaxEmissiveSphereCopies;
  for (Group* group : sphere_groups_) {
    if (count_copies(group) <= emissive_budget &&
        std::ranges::any_of(group->spheres, is_emissive)) {
      emissive_budget -= count_copies(group);
    } else if (count_copies(group) > 0) {
      group->sphere_shape_index = scene.shapes.size();
      scene.shapes.push_back({.spheres = std::move(group->spheres)});
    }
  }
}

void ShapeReader::add_sphere_group_instances() {
  Scene& scene = context_.scene;
  const std::vector<Sphere> ungrouped = std::exchange(scene.spheres, {});
  size_t next_index = 0;
  for (const auto& [element, group, to_world, node, preceding_count] : sphere_group_instances_) {
    while (next_index < preceding_count) scene.spheres.push_back(ungrouped[next_index++]);
    if (group->sphere_shape_index != kInvalidIndex) {
      scene.instances.push_back({group->sphere_shape_index, to_world, node});
      continue;
    }
    for (const Sphere& sphere : group->spheres) {
      scene.spheres.push_back(transform_sphere(sphere, to_world, *element));
      scene.spheres.back().node = node;
    }
  }
  while (next_index < ungrouped.size()) scene.spheres.push_back(ungrouped[next_index++]);
}

void ShapeReader::read_sphere(const Element& shape, Group* group) {
  Sphere sphere;
  sphere.center = shape.get_vector("center", {0, 0, 0});
  sphere.radius = shape.get_positive_number("radius", 1);
  sphere.material = materials_.add_shape_material(shape);
  const Transform to_world = shape.get_transform("to_world");
  // A reflection flips the normals of Mitsuba's sphere, unless it comes from an instance.
  sphere.flip_normals = shape.get_boolean("flip_normals", false) != (determinant(to_world) < 0);
  if (group == nullptr) {
    sphere.node = add_node(context_.scene, {get_node_name(shape, shape), kInvalidIndex,
                                            to_world * make_translation(sphere.center)});
  }
  (group != nullptr ? group->spheres : context_.scene.spheres)
      .push_back(transform_sphere(sphere, to_world, shape));
}

Sphere ShapeReader::transform_sphere(Sphere sphere, const Transform& to_world,
                                     const Element& source) {
  const float scale = cbrtf(fabsf(determinant(to_world)));
  sphere.center = transform_point(to_world, sphere.center);
  sphere.radius *= scale;
  if (!std::isnormal(sphere.radius) || !is_finite(sphere.center))
    source.throw_error("to_world gives the sphere a non-finite center or invalid radius {}",
                       sphere.radius);
  if (is_similarity(to_world)) {
    sphere.orientation = make_scaling(splat(1 / scale)) * to_world * sphere.orientation;
    sphere.orientation.origin = splat(0);
  } else {
    context_.add_warning(source,
                         "to_world scales the sphere nonuniformly; preserving only its volume");
  }
  return sphere;
}

bool ShapeReader::select_loader(const Element& shape, MeshJob& job) {
  static const std::map<std::string, Mesh (*)()> kPrimitives = {{"rectangle", make_rectangle},
                                                                {"cube", make_cube},
                                                                {"disk", make_disk},
                                                                {"cylinder", make_cylinder}};
  const std::string& type = shape.get_type();
  if (const auto primitive = kPrimitives.find(type); primitive != kPrimitives.end()) {
    job.load = primitive->second;
    job.is_built_in = true;
    if (type == "cylinder") job.to_world = job.to_world * read_cylinder_transform(shape);
    return true;
  }
  if (type != "obj" && type != "ply" && type != "serialized") return false;
  const Element& filename = shape.get_parameter("filename");
  const std::filesystem::path path =
      context_.add_source_file(filename.get_attribute("value"), filename);
  if (type == "serialized") {
    const auto index = uint32_t(shape.get_integer("shape_index", 0, 0, INT32_MAX));
    job.load = [path, index] { return read_serialized_mesh(path, index); };
  } else {
    const auto reader = type == "obj" ? read_obj_mesh : read_ply_mesh;
    job.load = [path, reader, &warnings = context_.warnings] { return reader(path, warnings); };
    job.flip_v = shape.get_boolean("flip_tex_coords", type == "obj");
  }
  return true;
}

void ShapeReader::read_mesh(const Element& shape, Group* group) {
  MeshJob job;
  job.location = shape.get_location();
  const Transform to_world = shape.get_transform("to_world");
  job.to_world = to_world;
  if (!select_loader(shape, job)) return context_.warn_unsupported(shape);
  job.material = materials_.add_shape_material(shape);
  job.face_normals = shape.get_boolean("face_normals", false);
  job.flip_normals = shape.get_boolean("flip_normals", false);
  job.keeps_colors = context_.uses_vertex_colors;
  job.is_grouped = group != nullptr;
  if (!job.is_grouped)
    job.node = add_node(context_.scene, {get_node_name(shape, shape), kInvalidIndex, to_world});

  std::vector<Shape>& shapes = context_.scene.shapes;
  job.shape_index = job.is_grouped && group->shape_index != kInvalidIndex ? group->shape_index
                                                                          : uint32_t(shapes.size());
  if (job.is_grouped) group->shape_index = job.shape_index;
  if (job.shape_index == shapes.size()) shapes.emplace_back();
  job.mesh_index = uint32_t(shapes[job.shape_index].meshes.size());
  shapes[job.shape_index].meshes.emplace_back();
  jobs_.push_back(std::move(job));
}

void ShapeReader::load_meshes() {
  Scene& scene = context_.scene;
  std::atomic<uint64_t> triangle_count = 0;
  std::atomic<uint64_t> byte_count = 0;
  run_in_parallel(jobs_.size(), [&](size_t i) {
    if (triangle_count > limits::kMaxTriangleCount) return;
    // Any number of shapes can load the same file.
    check_allocation_size("the decoded size of the geometry", byte_count, UINT64_MAX,
                          jobs_[i].location);
    Mesh& mesh = scene.shapes[jobs_[i].shape_index].meshes[jobs_[i].mesh_index];
    mesh = load_mesh(jobs_[i]);
    triangle_count += mesh.triangles.size();
    byte_count +=
        sizeof(Vec3) * (mesh.triangles.size() + mesh.positions.size() + mesh.normals.size());
  });
  if (triangle_count > limits::kMaxTriangleCount) {
    context_.document.get_root().throw_error(
        "the scene exceeds the limit of {} triangles; repeat meshes with shapegroup and instance",
        limits::kMaxTriangleCount);
  }
  for (const MeshJob& job : jobs_) {
    if (!job.is_grouped) scene.instances.push_back({job.shape_index, job.to_world, job.node});
  }
  select_instanced_sphere_groups();
  add_sphere_group_instances();
}

}  // namespace tiletrace::mitsuba
