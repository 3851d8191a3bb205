// Invalid values that give a warning and a scene instead of an error.
#include "tests/gltf/model.h"
#include "tests/support/scene_invariants.h"

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void expect_triangle_and_warning(GltfBuilder& model, const std::string& bytes,
                                 const std::string& warning) {
  SCOPED_TRACE(warning);
  const Scene scene = model.load(bytes);
  EXPECT_EQ(find_scene_violation(scene), "");
  EXPECT_EQ(scene.instances.size(), 1);
  EXPECT_EQ(get_first_mesh(scene).triangles.size(), 1);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr(warning)));
}

TEST(GltfTolerance, FieldsThatTheSurfacesDoNotNeed) {
  const std::string light = "'extensions':{'KHR_lights_punctual':{'light':3}}";
  const std::array<std::string, 3> cases[] = {
      {"extras", "[NaN,-Infinity,-nan(ind),1.#INF,1e999]", "model.gltf:5: invalid JSON: NaN"},
      {"extras", "'caf\xE9 \t NaN'", "invalid UTF-8"},
      {"extras", "{'a':[1,],}", "trailing commas"},
      {"asset", "{'version':2}", "asset.version must be a string"},
      {"asset", "{'version':'2.0','generator':7}", "asset.generator must be a string"},
      {"asset", "{'version':'2.0','minVersion':'new'}", "asset.minVersion is 'new'"},
      {"extensionsUsed", "{}", "extensionsUsed must be an array"},
      {"images", "3", "images must be an array"},
      {"nodes", "[{'mesh':0,'camera':2}]", "the camera is ignored"},
      {"nodes", "[{'mesh':0," + light + "}]", "the light is ignored"},
      {"nodes", "[{'mesh':0},{'rotation':[0,0,0]}]", "nodes[1].rotation needs at least 4"},
      {"nodes", "[{'mesh':0},{'scale':[null,1,1],'children':[2]},{'mesh':0}]", "its descendants"},
      {"nodes", "[{'mesh':0},{'mesh':0,'scale':[1e30,1e30,1]}]", "nodes[1] has a non-finite"}};
  for (const auto& [member, json, warning] : cases) {
    GltfBuilder model;
    expect_triangle_and_warning(model, model.set(member, json).make_glb(), warning);
  }
}

TEST(GltfTolerance, AnInvalidOptionalValueUsesItsDefault) {
  GltfBuilder model;
  model.set_material("'pbrMetallicRoughness':{'roughnessFactor':'high'},'extensions':[]");
  EXPECT_EQ(model.load().materials.at(0).roughness.value, 1);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("roughnessFactor must be a number")));
  model.set_material("").set("scenes", "[{'nodes':[0]}]").set("scene", "4");
  expect_triangle_and_warning(model, model.make_glb(), "the first scene is used");
}

TEST(GltfTolerance, InvalidMaterialReferences) {
  GltfBuilder model;
  model.set_primitive("'attributes':{'POSITION':0},'material':-1");
  expect_triangle_and_warning(model, model.make_glb(), "the default material is used");
  model.set_material("'normalTexture':{'index':-1}");
  expect_triangle_and_warning(model, model.make_glb(), "the texture is ignored");
  model.add_texture({1, 2, 3, 4});
  model.set_material("'normalTexture':{'index':0}").set("textures", "[{'source':0,'sampler':2}]");
  expect_triangle_and_warning(model, model.make_glb(), "the default sampler is used");
}

TEST(GltfTolerance, InvalidVerticesDropOnlyTheirTriangles) {
  const std::pair<std::string, std::string> cases[] = {
      {"'attributes':{'POSITION':1}", "not finite or exceeds 3e14; 2 of 3 triangles are dropped"},
      {"'attributes':{'POSITION':0},'indices':2", "out of range for 3 vertices; 1 of 2 triangles"},
      {"'attributes':{'POSITION':0},'indices':3", "has 5 triangle corners; the last 2 are ignored"},
      {"'attributes':{'POSITION':0,'NORMAL':4}", "1 elements, but 3 are required; NORMAL is"},
      {"'attributes':{'POSITION':5}},{'attributes':{'POSITION':0}", "1 of 1 triangles"}};
  for (const auto& [primitive, warning] : cases) {
    GltfBuilder model;
    std::vector<float> positions{0, 0, 0, 1, 0, 0, 0, 1, 0};
    positions.resize(27);
    positions[10] = NAN;
    positions[20] = 3e38F;
    model.add_accessor("VEC3", positions);
    model.add_accessor<uint16_t>("SCALAR", {0, 1, 65535, 0, 1, 2});
    model.add_accessor<uint16_t>("SCALAR", {0, 1, 2, 0, 1});
    model.add_accessor<float>("VEC3", {0, 0, 1});
    model.add_accessor("VEC3", std::vector<float>(9, INFINITY));
    expect_triangle_and_warning(model, model.set_primitive(primitive).make_glb(), warning);
  }
}

TEST(GltfTolerance, WrongChunkLengths) {
  GltfBuilder model;
  const std::string complete = model.make_glb();
  const size_t binary_header = complete.size() - model.get_buffer().size() - 8;
  for (const size_t offset : {size_t{12}, binary_header}) {
    for (const int error : {-8, -1, 3, 5000}) {
      std::string bytes = complete;
      uint32_t size = 0;
      memcpy(&size, &bytes[offset], sizeof size);
      bytes.replace(offset, sizeof size, to_bytes<uint32_t>({size + error}));
      expect_triangle_and_warning(model, bytes,
                                  "chunk's length is " + std::to_string(size + error));
    }
  }
  EXPECT_THAT(model.get_load_error(complete.substr(0, complete.size() - 4)),
              HasSubstr("has only 32 (truncated GLB)"));
}

TEST(GltfTolerance, OnlyMinVersionLimitsTheMinorVersion) {
  GltfBuilder model;
  EXPECT_EQ(model.set("asset", "{'version':'2.3','minVersion':'2.0'}").get_load_error(), "");
  for (const std::string version : {"2.1", "2.10", "3.0"}) {
    model.set("asset", "{'version':'2.0','minVersion':'" + version + "'}");
    EXPECT_THAT(model.get_load_error(), HasSubstr("asset.minVersion is '" + version));
  }
}

}  // namespace
}  // namespace tiletrace
