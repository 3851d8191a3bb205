#include "host/scene/names.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace tiletrace {
namespace {

using Names = std::vector<std::string>;

Names complete_material_names(const Names& names) {
  Scene scene{.materials = std::vector<Material>(names.size()), .material_names = names};
  complete_names(scene);
  return scene.material_names;
}

TEST(Names, SuffixesSkipExistingNames) {
  EXPECT_EQ(complete_material_names({"a", "a", "a.001", "a", "a.001"}),
            (Names{"a", "a.002", "a.001", "a.003", "a.001.001"}));
}

TEST(Names, SpecifiedNamesHavePriorityOverFallbacks) {
  EXPECT_EQ(complete_material_names({make_fallback_name("a"), "", "a", "material",
                                     make_fallback_name(make_fallback_name("b"))}),
            (Names{"a.001", "material.001", "a", "material", "b"}));
}

TEST(Names, AreUniqueAfterEscaping) {
  EXPECT_EQ(complete_material_names({"\xff", "\\xff", "a\n"}),
            (Names{"\\xff", "\\xff.001", "a\\x0a"}));
}

TEST(Names, SuffixesMayExceedThreeDigits) {
  const Names names = complete_material_names(Names(1002, "a"));
  EXPECT_EQ(names.back(), "a.1001");
  EXPECT_EQ(complete_material_names(names), names);
}

TEST(Names, EveryInstanceAndSphereGetsANode) {
  Scene scene{.instances = {{.node = 0}, {.to_world = make_translation({1, 2, 3})}},
              .spheres = {{.center = {4, 5, 6}}},
              .nodes = {{"mesh"}}};
  complete_names(scene);
  EXPECT_EQ(scene.instances[0].node, 0U);
  const Node& mesh_node = scene.nodes.at(scene.instances[1].node);
  EXPECT_EQ(mesh_node.name, "mesh.001");
  EXPECT_EQ(mesh_node.to_world.origin, (Vec3{1, 2, 3}));
  EXPECT_EQ(scene.nodes.at(scene.spheres[0].node).to_world.origin, (Vec3{4, 5, 6}));
}

TEST(UniqueNames, ReusesARemovedName) {
  UniqueNames names;
  EXPECT_EQ(names.add_name("a"), "a");
  EXPECT_EQ(names.add_name("a"), "a.001");
  EXPECT_FALSE(names.try_add_name("a.001"));
  EXPECT_EQ(names.add_name("a"), "a.002");
}

}  // namespace
}  // namespace tiletrace
