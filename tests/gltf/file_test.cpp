// Containers, malformed files, and the public samples.
#include <random>

#include "tests/gltf/model.h"
#include "tests/support/scene_invariants.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(GltfFile, BuffersMayBeEmbeddedOrExternal) {
  GltfBuilder model;
  const std::vector<Vec3> expected = get_first_mesh(model.load()).positions;
  const std::string embedded =
      "'uri':'data:application/"
      "octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA'";
  EXPECT_EQ(
      get_first_mesh(model.load("\xEF\xBB\xBF" + model.make_json(embedded) + "\r\n")).positions,
      expected);
  for (const char* name : {"my data.bin", "50%25.bin"}) {
    const fs::path file = model.directory.write_file(name, model.get_buffer());
    const Scene scene =
        model.load(model.make_json(name[0] == 'm' ? "'uri':'my%20data.bin'" : "'uri':'50%25.bin'"));
    EXPECT_EQ(get_first_mesh(scene).positions, expected);
    EXPECT_THAT(scene.source_files, Contains(file));
  }
}

TEST(GltfFile, ABufferMustBeALocalRegularFile) {
  GltfBuilder model;
  fs::create_directory(model.directory.get_path() / "directory");
  for (const std::string uri : {"missing.bin", "directory", "https://models.invalid/a.bin"}) {
    EXPECT_THAT(model.get_load_error(model.make_json("'uri':'" + uri + "'")),
                HasSubstr("uri must be a local regular file, but is '" + uri));
  }
}

TEST(GltfFile, UnknownExtensionsAreNamed) {
  GltfBuilder model;
  model.set("extensionsUsed", "['KHR_texture_basisu','KHR_materials_unlit']").load();
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("KHR_texture_basisu")));
  EXPECT_THAT(model.set("extensionsRequired", "['KHR_texture_basisu']").get_load_error(),
              HasSubstr("extensionsRequired[0] is 'KHR_texture_basisu', which is not supported"));
}

TEST(GltfFile, ErrorsNameTheCauseAndTheJsonPath) {
  const std::string accessor = "[{'componentType':5126,'type':'VEC3',";
  const std::array<std::string, 3> cases[] = {
      {"asset", "{'version':'1.0'}", "asset.version must be 2.x, but is '1.0'"},
      {"asset", "{'version' '2.0'}", "model.gltf:3: invalid JSON"},
      {"nodes", "[{'mesh':4}]", "nodes[0].mesh is 4, but meshes has 1 elements"},
      {"nodes", "[{'mesh':-1}]", "nodes[0].mesh must be an integer in [0, 2^48), but is -1"},
      {"nodes", "[{'mesh':0,'scale':[1,1]}]",
       "nodes[0].scale needs at least 3 elements, but has 2"},
      {"nodes", "[{'mesh':0,'scale':[1e30,1e30,1]}]", "nodes[0] has a non-finite transform"},
      {"nodes", "[{'mesh':0},{'children':[2]},{'children':[1]}]", "cycle"},
      {"nodes", "[{'children':[1,1]},{'mesh':0}]", "already has a parent"},
      {"accessors", accessor + "'bufferView':0}]", "accessors[0].count is missing"},
      {"accessors", accessor + "'bufferView':0,'count':900000000}]", "its buffer view has only 36"},
      {"accessors", accessor + "'count':900000000}]", "is 900000000, but the file stores only 0"},
      {"accessors", accessor + "'count':9000000000}]", "limit of 500000000 triangles"},
      {"bufferViews", "[{'buffer':0,'byteLength':40}]", "its buffer has only 36"}};
  for (const auto& [member, json, message] : cases) {
    EXPECT_THAT(GltfBuilder().set(member, json).get_load_error(), HasSubstr(message));
  }
}

TEST(GltfFile, InvalidVertexData) {
  GltfBuilder model;
  model.add_accessor<uint16_t>("SCALAR", {0, 1, 3});
  model.add_accessor<float>("VEC3", {0, 0, 0, 1, NAN, 0, 0, 1, 0});
  EXPECT_THAT(model.set_primitive("'attributes':{'POSITION':0},'indices':1").get_load_error(),
              HasSubstr("meshes[0].primitives[0].indices is out of range for 3 vertices"));
  EXPECT_THAT(model.set_primitive("'attributes':{'POSITION':2}").get_load_error(),
              HasSubstr("non-finite position"));
  model.set_primitive("'attributes':{'POSITION':0,'NORMAL':2}");
  EXPECT_EQ(get_first_mesh(model.load()).normals.at(1), splat(0));
}

TEST(GltfFile, DeepNesting) {
  std::string chain = "[";
  for (int i = 1; i <= 2000; ++i) chain += "{'children':[" + std::to_string(i) + "]},";
  EXPECT_THAT(GltfBuilder().set("nodes", chain + "{'mesh':0}]").get_load_error(),
              HasSubstr("depth limit of 1024"));
  GltfBuilder model;
  model.set("extras", std::string(200000, '[') + std::string(200000, ']'));
  EXPECT_THAT(model.get_load_error(), HasSubstr("nesting depth exceeds the limit of 256"));
}

void add_many_features(GltfBuilder& model) {
  model.add_accessor<uint16_t>("SCALAR", {0, 1, 2, 2, 1, 0});
  model.add_accessor("VEC4", std::vector<uint8_t>(12, 1));
  model.append("accessors",
               "{'componentType':5126,'type':'VEC3','count':3,'sparse':{'count':2,"
               "'indices':{'bufferView':1,'componentType':5123},'values':{'bufferView':0}}}");
  model.add_texture({1, 2, 3, 4});
  model.set_material("'alphaMode':'MASK','normalTexture':{'index':0,'texCoord':0}");
  model.set_primitive(
      "'attributes':{'POSITION':0,'NORMAL':0,'TANGENT':2,'TEXCOORD_0':0,'COLOR_0':2,'JOINTS_0':2,"
      "'WEIGHTS_0':2},'indices':1,'mode':4,'material':0,'targets':[{'POSITION':3}]");
  model.set("skins", "[{'joints':[0,1]}]").set("scenes", "[{'nodes':[0]}]");
  model.set("nodes",
            "[{'children':[1,2],'scale':[1,2,3]},{'mesh':0,'skin':0,'weights':[1]},{'mesh':0,"
            "'extensions':{'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':3}}}}]");
}

TEST(GltfFile, EveryTruncationIsReported) {
  GltfBuilder model;
  add_many_features(model);
  const std::string complete = model.make_glb();
  for (size_t size = 0; size < complete.size(); size += 3) {
    const std::string error = model.get_load_error(complete.substr(0, size));
    if (error.empty()) {
      ASSERT_THAT(model.warnings, Contains(HasSubstr("bytes remain"))) << size;
    } else {
      ASSERT_THAT(error, HasSubstr("model.gltf")) << size;
    }
  }
}

// Changing numbers keeps the JSON valid, so it exercises the validation after parsing.
std::string mutate_number(std::string text, std::mt19937& random) {
  constexpr const char* kNumbers[] = {
      "0",    "1",          "2",          "3",    "5",    "-1",   "0.5", "255", "5120", "5125",
      "5126", "4294967295", "4294967296", "1e14", "1e39", "null", "[]",  "{}",  "\"\""};
  size_t start = text.find_first_of("0123456789", random() % text.size());
  if (start == text.npos) return text;
  start = text.find_last_not_of("0123456789", start) + 1;
  return text.replace(start, text.find_first_not_of("0123456789", start) - start,
                      kNumbers[random() % std::size(kNumbers)]);
}

TEST(GltfFile, MutatedFilesGiveAnErrorOrAValidScene) {
  constexpr int kIterationCount = 1500;
  GltfBuilder model;
  add_many_features(model);
  std::mt19937 random(6);
  int loaded_count = 0;
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    std::string text = mutate_number(model.make_json("'uri':'data.bin'"), random);
    std::string buffer = model.get_buffer();
    if (iteration % 3 == 0) text = mutate_number(text, random);
    if (iteration % 3 == 1) buffer[random() % buffer.size()] = static_cast<char>(random());
    fs::remove(model.directory.get_path() / "data.bin");
    model.directory.write_file("data.bin", buffer);
    try {
      ASSERT_EQ(find_scene_violation(model.load(text)), "") << text;
      ++loaded_count;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("model.gltf"));
    }
  }
  EXPECT_GT(loaded_count, kIterationCount / 20);
  EXPECT_LT(loaded_count, kIterationCount * 3 / 4);
}

double compute_surface_area(const Scene& scene) {
  double area = 0;
  for (const Instance& instance : scene.instances) {
    for (const Mesh& mesh : scene.shapes[instance.shape].meshes) {
      const auto at = [&](uint32_t i) {
        return transform_point(instance.to_world, mesh.positions[i]);
      };
      for (const auto& [a, b, c] : mesh.triangles)
        area += length(cross(at(b) - at(a), at(c) - at(a))) / 2;
    }
  }
  return area;
}

// The encodings of one model (binary, embedded, Draco, meshopt, quantized) must have equal areas.
TEST(GltfSamples, AllLoadAndTheirEncodingsAgree) {
  if (get_test_data_directory().empty()) GTEST_SKIP() << "TILETRACE_TEST_DATA is unset";
  std::map<std::string, double> areas;
  for (const fs::path& path :
       fs::recursive_directory_iterator(get_test_data_directory() / "samples/gltf")) {
    if (path.extension() != ".gltf" && path.extension() != ".glb") continue;
    SCOPED_TRACE(path.string());
    const std::string stem = path.stem();
    Warnings warnings;
    const Scene scene = import_scene(path, {}, warnings);
    ASSERT_EQ(find_scene_violation(scene), "");
    const double area = compute_surface_area(scene);
    EXPECT_NEAR(area, areas.try_emplace(stem.substr(0, stem.find('-')), area).first->second,
                0.01 * area);
    EXPECT_THAT(warnings.get_messages(), testing::IsEmpty());
  }
  EXPECT_GT(areas.size(), 30);
}

}  // namespace
}  // namespace tiletrace
