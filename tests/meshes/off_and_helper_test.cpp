// The OFF importer, and the process that reads FBX, Collada, 3DS and 3MF.
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <functional>
#include <thread>

#include "host/import/model/helper_process.h"
#include "host/import/model/protocol.h"
#include "tests/meshes/fixture.h"

namespace tiletrace {
namespace {

using namespace std::chrono_literals;
using testing::ThrowsMessage;

const std::string kSquare = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n";

using OffTest = ModelTest;

TEST_F(OffTest, AcceptsEachFormOfTheHeader) {
  for (const std::string header :
       {"OFF\n4 1 0\n", "OFF4 1 0\n", "4 1\n", "# a\r\nOFF\r\n\r\n4 1 4 # b\r\n"}) {
    EXPECT_EQ(compute_area(import_file("a.off", header + kSquare + "\n# faces\n4 0 1 2 3")), 1)
        << header;
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(OffTest, ReadsVertexAndFaceColors) {
  EXPECT_EQ(xyz(get_first_mesh(import_file("a.off",
                                           "COFF 3 1 0\n0 0 0 255 0 0 255\n1 0 0 0 0 0 255\n"
                                           "0 1 0 0 0 0 255\n3 0 1 2\n"))
                    .colors.at(0)),
            (Vec3{1, 0, 0}));
  const Scene scene = import_file("a.off", "OFF 4 2 0\n" + kSquare + "3 0 1 2\n3 0 2 3 0 1.0 0\n");
  EXPECT_TRUE(scene.materials.at(0).vertex_colors);
  EXPECT_EQ(xyz(get_first_mesh(scene).colors.at(2)), splat(1));
  EXPECT_EQ(xyz(get_first_mesh(scene).colors.at(3)), (Vec3{0, 1, 0}));
}

TEST_F(OffTest, ReportsCorruptData) {
  EXPECT_THAT(get_error("a.off", "OFF 4 1 0\n" + kSquare + "3 0 1 4\n"),
              HasSubstr("a.off:6: expected a vertex index from 0 to 3"));
  EXPECT_THAT(get_error("a.off", "OFF 4 2 0\n" + kSquare + "3 0 1 2\n"), HasSubstr("truncated"));
  import_file("a.off", "OFF 4 1 0\n" + kSquare + "3 0 1 2\n3 0 2 3\n");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("a.off:7: ignoring data")));
}

class HelperTest : public ModelTest {
 protected:
  // Returns the error with a shell script in place of the helper.
  std::string get_script_error(const std::string& script, std::chrono::milliseconds timeout = 60s) {
    const auto program = directory.write_file("helper", "#!/bin/sh\n" + script);
    std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    try {
      model::read_in_helper("a.dae", "data", {program, timeout, 1 << 20});
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  static void read_empty_model() {
    const std::string_view text =
        "<COLLADA version='1.4.1'><library_visual_scenes><visual_scene "
        "id='a'/></library_visual_scenes>"
        "<scene><instance_visual_scene url='#a'/></scene></COLLADA>";
    model::read_in_helper("a.dae", text, model::get_helper_settings(text.size()));
  }

  static std::vector<pid_t> list_children() {
    std::vector<pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      std::ifstream stat(entry.path() / "stat");
      pid_t pid = 0;
      pid_t parent_pid = 0;
      std::string name;
      std::string state;
      if (stat >> pid >> name >> state >> parent_pid && parent_pid == getpid())
        children.push_back(pid);
    }
    return children;
  }
};

TEST_F(HelperTest, ReportsACrashATimeoutAndAMalformedReply) {
  EXPECT_THAT(get_script_error("kill -USR1 $$"),
              HasSubstr("a.dae: the importer's process crashed"));
  EXPECT_THAT(get_script_error("exec sleep 600", 50ms), HasSubstr("timeout of 0.05 s"));
  EXPECT_THAT(get_script_error("echo oversized >&0; exec sleep 600"),
              HasSubstr("invalid message size"));
  EXPECT_THAT(list_children(), IsEmpty());
}

TEST_F(HelperTest, OutlivesItsThreadAndIsReplacedAfterItDies) {
  std::thread(read_empty_model).join();
  const std::vector<pid_t> children = list_children();
  ASSERT_EQ(children.size(), 1);
  read_empty_model();
  ASSERT_EQ(list_children(), children);
  kill(children[0], SIGKILL);
  read_empty_model();
  EXPECT_THAT(list_children(), ElementsAre(testing::Ne(children[0])));
}

TEST_F(HelperTest, EnforcesTheMemoryLimit) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the helper has no memory limit under ASan";
#endif
  // Each level instances the next one twice.
  std::string text = "<COLLADA version='1.4.1'><library_visual_scenes><visual_scene id='a'>";
  for (int level = 0; level < 40; ++level) {
    const std::string instance = "<instance_node url='#n" + std::to_string(level + 1) + "'/>";
    text.append("<node id='n" + std::to_string(level) + "'>")
        .append(instance)
        .append(instance)
        .append("</node>");
  }
  text +=
      "<node id='n40'/></visual_scene></library_visual_scenes><scene><instance_visual_scene "
      "url='#a'/></scene></COLLADA>";
  model::HelperSettings settings = model::get_helper_settings(text.size());
  settings.memory_limit_bytes = 200 << 20;
  EXPECT_THAT([&] { model::read_in_helper("a.dae", text, settings); },
              ThrowsMessage<Error>(HasSubstr("out of memory; the importer's limit is 0.20 GiB")));
}

TEST(HelperReplyTest, IndicesAndSizesAreValidated) {
  model::Model valid;
  valid.nodes = {{.meshes = {0}, .materials = {0}}};
  valid.materials.resize(1);
  valid.meshes = {{.mesh = {.positions = {{}, {}, {}}, .triangles = {{0, 1, 2}}}}};
  const std::string bytes = model::encode_reply({.model = valid});
  EXPECT_EQ(model::decode_reply(bytes).model.meshes.at(0).mesh.triangles,
            valid.meshes[0].mesh.triangles);
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(model::decode_reply(bytes.substr(0, size)), Error);

  const std::function<void(model::Model&)> corruptions[] = {
      [](auto& m) { m.meshes[0].mesh.triangles[0][2] = 3; },
      [](auto& m) { m.meshes[0].mesh.normals.resize(2); },
      [](auto& m) { m.meshes[0].deformation.influence_count = 1; },
      [](auto& m) {
        m.meshes[0].skin = {{1}, {Transform{}}};
      },
      [](auto& m) { m.nodes[0].pose.parent = 0; },
      [](auto& m) { m.nodes[0].meshes[0] = 1; },
      [](auto& m) { m.nodes[0].materials[0] = 1; },
      [](auto& m) { m.materials[0].textures["a"].embedded_image = 0; },
      [](auto& m) { m.lights.push_back({.node = 1}); },
      [](auto& m) {
        m.clips.push_back({"", {{.times = {0}, .values = {1, 2}}}});
      }};
  for (const auto& corrupt : corruptions) {
    model::Model invalid = valid;
    corrupt(invalid);
    EXPECT_THROW(model::decode_reply(model::encode_reply({.model = invalid})), Error);
  }
}

}  // namespace
}  // namespace tiletrace
