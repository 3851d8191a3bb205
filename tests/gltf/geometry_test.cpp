#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>
#include <meshoptimizer.h>

#include "tests/gltf/model.h"

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Triangle = std::array<uint32_t, 3>;

Vec3 get_world_position(const Scene& scene, size_t instance, size_t vertex) {
  const Instance& source = scene.instances.at(instance);
  return transform_point(source.to_world,
                         scene.shapes.at(source.shape).meshes.at(0).positions.at(vertex));
}

TEST(GltfGeometry, StripsAndFansKeepTheirWinding) {
  GltfBuilder model;
  model.add_accessor<float>("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0});
  model.add_accessor<uint8_t>("SCALAR", {0, 1, 3, 2});
  EXPECT_THAT(
      get_first_mesh(model.set_primitive("'attributes':{'POSITION':1},'mode':5").load()).triangles,
      ElementsAre(Triangle{0, 1, 2}, Triangle{1, 3, 2}));
  model.set_primitive("'attributes':{'POSITION':1},'mode':6,'indices':2");
  EXPECT_THAT(get_first_mesh(model.load()).triangles,
              ElementsAre(Triangle{1, 3, 0}, Triangle{3, 2, 0}));
}

TEST(GltfGeometry, PointsAndLinesBecomeCapsules) {
  using Capsules = std::vector<std::array<uint32_t, 2>>;
  const Capsules expected_by_mode[] = {
      {{0, 0}, {1, 1}, {2, 2}}, {{0, 1}}, {{0, 1}, {1, 2}, {2, 0}}, {{0, 1}, {1, 2}}};
  GltfBuilder model;
  for (size_t mode = 0; mode < std::size(expected_by_mode); ++mode) {
    model.set_primitive("'attributes':{'POSITION':0}},{'attributes':{'POSITION':0},'mode':" +
                        std::to_string(mode));
    const Mesh mesh = model.load().shapes.at(0).meshes.at(1);
    EXPECT_EQ(mesh.capsules, expected_by_mode[mode]);
    EXPECT_TRUE(mesh.triangles.empty());
    EXPECT_TRUE(model.warnings.empty());
  }
}

TEST(GltfGeometry, InterleavedQuantizedAttributes) {
  GltfBuilder model;
  model.add_view(to_bytes<int16_t>({0, 0,  0, 0, 0,      32767, 0,   0,  //
                                    7, 0,  0, 0, -32768, 0,     0,   0,  //
                                    0, -9, 0, 0, 0,      0,     100, 0}),
                 "'byteStride':16");
  const std::string common = "{'bufferView':1,'componentType':5122,'type':'VEC3','count':3";
  model.append("accessors", common + "}");
  model.append("accessors", common + ",'byteOffset':8,'normalized':true}");
  const Mesh mesh =
      get_first_mesh(model.set_primitive("'attributes':{'POSITION':1,'NORMAL':2}").load());
  EXPECT_THAT(mesh.positions, ElementsAre(IsNear(0, 0, 0), IsNear(7, 0, 0), IsNear(0, -9, 0)));
  EXPECT_THAT(mesh.normals, ElementsAre(IsNear(0, 1, 0), IsNear(-1, 0, 0), IsNear(0, 0, 1)));
}

TEST(GltfGeometry, SparseAccessorsWithAndWithoutABase) {
  GltfBuilder model;
  model.add_view(to_bytes<uint16_t>({2}));
  model.add_view(to_bytes<float>({5, 6, 7}));
  const std::string sparse =
      "{'componentType':5126,'type':'VEC3','count':3,'sparse':{'count':1,"
      "'indices':{'bufferView':1,'componentType':5123},'values':{'bufferView':2}}";
  model.append("accessors", sparse + ",'bufferView':0}");
  model.append("accessors", sparse + "}");
  EXPECT_THAT(get_first_mesh(model.set_primitive("'attributes':{'POSITION':1}").load()).positions,
              ElementsAre(IsNear(0, 0, 0), IsNear(1, 0, 0), IsNear(5, 6, 7)));
  EXPECT_THAT(get_first_mesh(model.set_primitive("'attributes':{'POSITION':2}").load()).positions,
              ElementsAre(IsNear(0, 0, 0), IsNear(0, 0, 0), IsNear(5, 6, 7)));
}

TEST(GltfGeometry, PrimitiveKeepsOnlyReferencedVertices) {
  GltfBuilder model;
  std::vector<float> positions(3 * 100);
  for (size_t i = 0; i < 100; ++i) positions[3 * i] = i;
  model.add_accessor("VEC3", positions);
  model.add_accessor<uint32_t>("SCALAR", {90, 10, 50});
  const Mesh mesh =
      get_first_mesh(model.set_primitive("'attributes':{'POSITION':1},'indices':2").load());
  EXPECT_THAT(mesh.positions, ElementsAre(IsNear(10, 0, 0), IsNear(50, 0, 0), IsNear(90, 0, 0)));
  EXPECT_THAT(mesh.triangles, ElementsAre(Triangle{2, 0, 1}));
}

TEST(GltfGeometry, NodesComposeAndShareOneShape) {
  GltfBuilder model;
  model.set("nodes",
            "[{'children':[1],'matrix':[1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,10,1]},"
            "{'mesh':0,'translation':[1,0,0],'rotation':[0,0,0.7071,0.7071],'scale':[2,1,1]},"
            "{'mesh':0,'scale':[-1,1,1]}]");
  const Scene scene = model.load();
  ASSERT_EQ(scene.shapes.size(), 1);
  EXPECT_THAT(get_world_position(scene, 0, 1), IsNear(1, 2, 10));
  // The renderer corrects the orientation of a mirrored instance, so the winding is unchanged.
  EXPECT_THAT(get_world_position(scene, 1, 1), IsNear(-1, 0, 0));
  EXPECT_THAT(get_first_mesh(scene).triangles, ElementsAre(Triangle{0, 1, 2}));
}

TEST(GltfGeometry, ImportsOnlyVisibleNodesOfTheDefaultScene) {
  GltfBuilder model;
  model.set("nodes",
            "[{'mesh':0},{'mesh':0,'scale':[3,1,0]},{'mesh':0,'scale':[0,0,0]},"
            "{'mesh':0,'extensions':{'KHR_node_visibility':{'visible':false}}}]");
  const Scene scene =
      model.set("scenes", "[{'nodes':[0]},{'nodes':[1,1,2,3]}]").set("scene", "1").load();
  ASSERT_EQ(scene.instances.size(), 1);
  EXPECT_THAT(get_world_position(scene, 0, 1), IsNear(3, 0, 0));
  EXPECT_GT(determinant(scene.instances[0].to_world), 0);
}

TEST(GltfGeometry, GpuInstancingAppliesBeforeTheNode) {
  GltfBuilder model;
  model.add_accessor<float>("VEC3", {0, 0, 1, 0, 0, 2});
  model.add_accessor<int16_t>("VEC4", {0, 0, 0, 32767, 0, 0, 32767, 0}, "'normalized':true");
  model.set("nodes",
            "[{'mesh':0,'scale':[2,2,2],'extensions':{'EXT_mesh_gpu_instancing':"
            "{'attributes':{'TRANSLATION':1,'ROTATION':2}}}}]");
  const Scene scene = model.load();
  EXPECT_EQ(scene.shapes.size(), 1);
  EXPECT_THAT(get_world_position(scene, 0, 1), IsNear(2, 0, 2));
  EXPECT_THAT(get_world_position(scene, 1, 1), IsNear(-2, 0, 4));
}

TEST(GltfGeometry, NodeMorphWeightsOverrideMeshWeights) {
  GltfBuilder model;
  model.add_accessor<float>("VEC3", {0, 0, 4, 0, 0, 4, 0, 0, 4});
  model.set("meshes",
            "[{'weights':[0.5,0],'primitives':[{'attributes':{'POSITION':0},"
            "'targets':[{'POSITION':1},{'POSITION':0}]}]}]");
  const Scene scene = model.set("nodes", "[{'mesh':0},{'mesh':0,'weights':[0.25,1]}]").load();
  EXPECT_THAT(get_world_position(scene, 0, 1), IsNear(1, 0, 2));
  EXPECT_THAT(get_world_position(scene, 1, 1), IsNear(2, 0, 1));
}

class GltfSkin : public testing::Test {
 protected:
  GltfSkin() {
    model.add_accessor<uint8_t>("VEC4", {0, 9, 9, 9, 1, 0, 0, 0, 0, 1, 0, 0});
    model.add_accessor<uint8_t>("VEC4", {255, 0, 0, 0, 255, 0, 0, 0, 100, 100, 0, 0},
                                "'normalized':true");
    model.add_accessor<float>("VEC3", {1, 1, 0, 1, 1, 0, 1, 1, 0});
    model.add_accessor<float>("MAT4", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0,  1,
                                       1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -1, 1});
    model.set_primitive("'attributes':{'POSITION':0,'JOINTS_0':1,'WEIGHTS_0':2,'NORMAL':3}");
    model.set("skins", "[{'joints':[1,2],'inverseBindMatrices':4}]");
  }

  GltfBuilder model;
};

TEST_F(GltfSkin, AppliesJointsAndIgnoresNodeTransform) {
  model.set("nodes",
            "[{'mesh':0,'skin':0,'translation':[50,0,0]},{'children':[2],'translation':[0,0,2]},"
            "{'translation':[0,0,5],'scale':[2,1,1]}]");
  const Scene scene = model.load();
  EXPECT_THAT(get_world_position(scene, 0, 0), IsNear(0, 0, 2));
  EXPECT_THAT(get_world_position(scene, 0, 1), IsNear(2, 0, 6));
  EXPECT_THAT(get_world_position(scene, 0, 2), IsNear(0, 1, 4));
  EXPECT_THAT(get_first_mesh(scene).normals[1], IsNear(0.4472, 0.8944, 0));
  EXPECT_THAT(model.set("skins", "[{'joints':[1]}]").get_load_error(), HasSubstr("joint"));
}

TEST_F(GltfSkin, MirroredJointsReverseTheWinding) {
  model.set("nodes", "[{'mesh':0,'skin':0},{'children':[2],'scale':[-1,1,1]},{}]");
  EXPECT_THAT(get_first_mesh(model.load()).triangles, ElementsAre(Triangle{0, 2, 1}));
}

TEST(GltfCompression, Draco) {
  const float corners[3][3] = {{0, 0, 0}, {2, 0, 0}, {0, 3, 0}};
  const uint8_t color[3] = {255, 51, 0};
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(1);
  builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
  builder.AddAttribute(draco::GeometryAttribute::COLOR, 3, draco::DT_UINT8);
  builder.SetAttributeValuesForFace(0, draco::FaceIndex(0), corners[0], corners[1], corners[2]);
  builder.SetPerFaceAttributeValueForFace(1, draco::FaceIndex(0), color);
  draco::EncoderBuffer encoded;
  ASSERT_TRUE(draco::Encoder().EncodeMeshToBuffer(*builder.Finalize(), &encoded).ok());

  GltfBuilder model;
  model.add_view({encoded.data(), encoded.size()});
  model.append("accessors", "{'componentType':5126,'type':'VEC3','count':3}");
  model.append("accessors", "{'componentType':5121,'type':'VEC3','count':3,'normalized':true}");
  const std::string primitive =
      "'attributes':{'POSITION':1,'COLOR_0':2},'extensions':{'KHR_draco_mesh_compression':"
      "{'attributes':{'POSITION':0,'COLOR_0':1},'bufferView':";
  const Mesh mesh = get_first_mesh(model.set_primitive(primitive + "1}}").load());
  EXPECT_THAT(mesh.positions,
              UnorderedElementsAre(IsNear(0, 0, 0), IsNear(2, 0, 0), IsNear(0, 3, 0)));
  const auto corner = [&](int i) { return mesh.positions.at(mesh.triangles.at(0)[i]); };
  EXPECT_THAT(cross(corner(1) - corner(0), corner(2) - corner(0)), IsNear(0, 0, 6));
  EXPECT_EQ(mesh.colors.at(2), (Vec4{1, 0.2F, 0, 1}));
  EXPECT_THAT(model.set_primitive(primitive + "0}}").get_load_error(), HasSubstr("corrupt"));
}

TEST(GltfCompression, MeshoptWithAFilterAndNoFallbackBuffer) {
  // The exponential filter's values are 24 bits of mantissa under 8 bits of exponent.
  const std::vector<uint32_t> positions{0, 0, 0, 0x01000003, 0, 0, 0, 0xFF000001, 0};
  std::vector<uint8_t> encoded(meshopt_encodeVertexBufferBound(3, 12));
  encoded.resize(
      meshopt_encodeVertexBuffer(encoded.data(), encoded.size(), positions.data(), 3, 12));
  GltfBuilder model;
  const std::string range = "'byteOffset':" + std::to_string(model.get_buffer().size()) +
                            ",'byteLength':" + std::to_string(encoded.size());
  model.add_view(to_bytes(encoded));
  const auto set_count = [&](const std::string& count) -> GltfBuilder& {
    return model.set("bufferViews",
                     "[{'buffer':1,'byteLength':36,'extensions':{'EXT_meshopt_compression':{"
                     "'buffer':0,'byteStride':12,'mode':'ATTRIBUTES','filter':'EXPONENTIAL'," +
                         range + ",'count':" + count + "}}}]");
  };
  EXPECT_THAT(get_first_mesh(set_count("3").load()).positions,
              ElementsAre(IsNear(0, 0, 0), IsNear(6, 0, 0), IsNear(0, 0.5, 0)));
  EXPECT_THAT(set_count("1000000000").get_load_error(),
              HasSubstr("count is 1000000000, too large"));
}

}  // namespace
}  // namespace tiletrace
