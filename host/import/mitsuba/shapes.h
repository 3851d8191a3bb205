// Shapes, groups and instances. Reading only queues mesh jobs, which later run in parallel.
#pragma once

#include "host/import/mitsuba/bsdfs.h"
#include "host/import/mitsuba/mesh_job.h"

namespace tiletrace::mitsuba {

class ShapeReader {
 public:
  explicit ShapeReader(Context& context) : context_(context), materials_(context) {}

  void read_shape(const Element& shape) { read_shape(shape, nullptr); }

  // Fills the scene's meshes, in parallel. It modifies only the scene's shapes, instances and
  // spheres.
  void load_meshes();

 private:
  struct Group {
    uint32_t shape_index = kInvalidIndex;  // until it has a mesh
    std::vector<Sphere> spheres;
    uint64_t instance_count = 0;
    uint32_t sphere_shape_index = kInvalidIndex;  // if its spheres are instanced instead of copied
  };
  struct SphereGroupInstance {
    const Element* element;
    const Group* group;
    Transform to_world;
    uint32_t node;
    size_t preceding_sphere_count;  // outside groups; object ids follow the document's order
  };

  void read_shape(const Element& shape, Group* group);
  void read_instance(const Element& instance);
  void read_sphere(const Element& shape, Group* group);
  Sphere transform_sphere(Sphere sphere, const Transform& to_world, const Element& source);
  void select_instanced_sphere_groups();
  void add_sphere_group_instances();
  void read_mesh(const Element& shape, Group* group);
  bool select_loader(const Element& shape, MeshJob& job);

  Context& context_;
  MaterialReader materials_;
  std::map<const Element*, Group> groups_;
  std::vector<Group*> sphere_groups_;  // in the order of first use
  std::vector<SphereGroupInstance> sphere_group_instances_;
  std::vector<MeshJob> jobs_;
};

}  // namespace tiletrace::mitsuba
