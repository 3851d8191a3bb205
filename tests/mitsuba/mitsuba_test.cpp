// Tests the Scene that the Mitsuba importer builds. tests/peer compares the images with Mitsuba's.
#include <gmock/gmock.h>
#include <libdeflate.h>

#include <random>

#include "host/import/import.h"
#include "host/support/limits.h"
#include "tests/support/scene_invariants.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

MATCHER_P2(Near, expected, tolerance, "") {
  *result_listener << arg.x << " " << arg.y << " " << arg.z;
  return max_component(abs(arg - expected)) <= tolerance;
}

auto is_near(float x, float y, float z, float tolerance = 1e-5F) {
  return Near(Vec3{x, y, z}, tolerance);
}

// The world-space geometric normal of the first triangle of the scene's first instance.
Vec3 get_front_normal(const Scene& scene) {
  const Instance& instance = scene.instances.at(0);
  const Mesh& mesh = scene.shapes[instance.shape].meshes.at(0);
  const auto [a, b, c] = mesh.triangles.at(0);
  const Vec3 normal =
      cross(mesh.positions[b] - mesh.positions[a], mesh.positions[c] - mesh.positions[a]);
  return normalize(transform_transposed(inverse(instance.to_world), normal));
}

const std::string kMirror = "<transform name='to_world'><scale x='-1'/></transform>";
const std::string kTriangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

const std::string kFeatureScene = R"(<scene version="3.0.0">
  <default name="res" value="32"/>
  <integrator type="volpath"><integer name="max_depth" value="5"/></integrator>
  <sensor type="thinlens">
    <string name="focal_length" value="35mm"/><float name="aperture_radius" value="0.1"/>
    <transform name="to_world"><lookat origin="0, 0, 4" target="0, 0, 0" up="0, 1, 0"/></transform>
    <film type="hdrfilm"><integer name="width" value="$res"/><rfilter type="tent"/></film>
  </sensor>
  <texture type="checkerboard" id="cells"><rgb name="color0" value="0.1, 0.2, 0.3"/></texture>
  <bsdf type="twosided" id="paint"><bsdf type="blendbsdf"><ref name="weight" id="cells"/>
    <bsdf type="roughconductor"><string name="material" value="Au"/></bsdf>
    <bsdf type="plastic"><spectrum name="diffuse_reflectance" value="400:0.1, 700:0.8"/></bsdf>
  </bsdf></bsdf>
  <shape type="shapegroup" id="group">
    <shape type="cube"><ref id="paint"/></shape><shape type="sphere"/>
  </shape>
  <shape type="instance"><ref id="group"/>
    <transform name="to_world"><rotate y="1" angle="30"/><scale value="2"/></transform>
  </shape>
  <shape type="rectangle"><emitter type="area"><rgb name="radiance" value="3"/></emitter></shape>
  <emitter type="spot"><float name="cutoff_angle" value="30"/></emitter>
</scene>
)";

class MitsubaImport : public testing::Test {
 protected:
  Scene import_text(const std::string& text, const std::string& name = "scene.xml") {
    Warnings collector;
    Scene scene = import_scene(directory.write_file(name, text), options, collector);
    warnings = collector.get_messages();
    return scene;
  }

  // The body starts on line 2.
  Scene import_body(const std::string& body) {
    return import_text("<scene version='3.0.0'>\n" + body + "\n</scene>");
  }

  Material import_material(const std::string& shape_body) {
    const Scene scene = import_body("<shape type='sphere'>" + shape_body + "</shape>");
    return scene.materials.at(scene.spheres.at(0).material);
  }

  template <typename Action>
  static std::string get_error(const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  std::string get_import_error(const std::string& body) {
    return get_error([&] { import_body(body); });
  }

  // For any mutation, the result is a Scene with valid indices, or an Error.
  void check_mutations(const std::string& original, const std::string& name) {
    std::mt19937 random(1);
    const std::vector<std::string> insertions = {"", "0", "-", "1e38", "nan", "$", "\"", " ", ","};
    int accepted_count = 0;
    constexpr int kTrialCount = 1500;
    for (int trial = 0; trial < kTrialCount; ++trial) {
      std::string text = original;
      const size_t offset = random() % text.size();
      const size_t erased_count = random() % 3;
      text.replace(offset, erased_count, insertions[random() % insertions.size()]);
      get_error([&] {
        const Scene scene = import_text(text, name);
        ++accepted_count;
        EXPECT_EQ(find_scene_violation(scene), "") << text;
        for (const Sphere& sphere : scene.spheres) {
          EXPECT_LT(sphere.material, scene.materials.size());
          EXPECT_GT(sphere.radius, 0) << text;
        }
        for (const Camera& camera : scene.cameras)
          EXPECT_TRUE(is_finite(camera.to_world.x)) << text;
      });
    }
    EXPECT_GT(accepted_count, kTrialCount / 20);
    EXPECT_LT(accepted_count, kTrialCount);
  }

  TemporaryDirectory directory;
  ImportOptions options;
  std::vector<std::string> warnings;
};

TEST_F(MitsubaImport, UsesMitsubaDefaults) {
  const Scene scene = import_body("<sensor type='perspective'/><shape type='rectangle'/>");
  EXPECT_TRUE(scene.settings.environment_rows_at_poles);
  EXPECT_FALSE(scene.settings.default_lighting);
  EXPECT_EQ(scene.settings.max_bounces, limits::kMaxBounceCount);
  EXPECT_EQ(scene.settings.width, 768U);
  EXPECT_EQ(scene.settings.filter.value_or(Filter{}).kind, FilterKind::Gaussian);
  EXPECT_NEAR(scene.cameras.at(0).fov, 46.793F, 1e-3);
  EXPECT_EQ(scene.cameras[0].fov_axis, Camera::FovAxis::Diagonal);
  EXPECT_THAT(scene.cameras[0].to_world.x, is_near(-1, 0, 0));
  EXPECT_THAT(scene.cameras[0].to_world.z, is_near(0, 0, -1));
  EXPECT_THAT(scene.materials.at(0).color.value, is_near(0.5F, 0.5F, 0.5F));
  EXPECT_FALSE(scene.materials[0].two_sided);
}

TEST_F(MitsubaImport, DefinesOverrideDefaultsAndMatchTheLongestName) {
  options.defines = {{"resx", "40"}, {"typo", "1"}};
  const Scene scene = import_body(R"(<default name="res" value="7"/><default name="resx" value="8"/>
    <sensor type="perspective"><film type="hdrfilm"><integer name="width" value="$resx"/>
    <integer name="height" value="$res0"/><integer name="crop_offset_y" value="5"/></film></sensor>)");
  EXPECT_EQ(scene.settings.crop, (std::array<uint32_t, 4>{0, 5, 40, 65}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("no $typo")));
}

TEST_F(MitsubaImport, TransformOperationsApplyInOrder) {
  const Scene scene = import_body(R"(<emitter type="point"><transform name="to_world">
    <translate x="1"/><scale value="2"/><rotate z="1" angle="90"/>
    <matrix value="1 0 0 5  0 1 0 0  0 0 1 0  0 0 0 1"/></transform></emitter>)");
  EXPECT_THAT(scene.punctual_lights.at(0).position, is_near(5, 2, 0));
}

TEST_F(MitsubaImport, IncludesShareIdsAndAreListedAsSources) {
  directory.write_file("parts/a.xml", "<scene version='3.0.0'><include filename='b.xml'/></scene>");
  directory.write_file("parts/b.xml", "<bsdf type='dielectric' id='glass'/>");
  const Scene scene = import_body(R"(<shape type="sphere"><ref id="other"/></shape>
    <include filename="Parts\A.xml"/><alias id="glass" as="other"/>)");
  EXPECT_EQ(scene.materials.at(0).kind, MaterialKind::Dielectric);
  EXPECT_EQ(scene.source_files.size(), 3U);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(MitsubaImport, CyclesAndExponentialExpansionAreRejected) {
  directory.write_file("a.xml", "<scene>\n\n<include filename='./scene.xml'/></scene>");
  EXPECT_THAT(get_import_error("<include filename='a.xml'/>"),
              HasSubstr("a.xml:3: scene.xml includes itself"));
  EXPECT_THAT(
      get_import_error(
          "<bsdf type='mask' id='a'><ref id='a'/></bsdf><shape type='cube'><ref id='a'/></shape>"),
      HasSubstr("form a cycle"));
  EXPECT_THAT(get_import_error("<shape type='shapegroup' id='g'><ref id='g'/></shape><shape "
                               "type='instance'><ref id='g'/></shape>"),
              HasSubstr("cannot contain groups"));
  std::string exponential_defaults = "<default name='a' value='xx'/>";
  for (char c = 'a'; c < 'z'; ++c) {
    exponential_defaults +=
        std::string("<default name='") + char(c + 1) + "' value='$" + c + "$" + c + "'/>";
  }
  EXPECT_THAT(get_import_error(exponential_defaults), HasSubstr("too long"));
}

TEST_F(MitsubaImport, ErrorsNameTheLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"<shape type='cube'></bsdf>", "malformed XML"},
      {"<shape/>", "needs the attribute \"type\""},
      {"<shape type='$kind'/>", "-D kind=VALUE"},
      {"<shape type='cube'><ref id='gone'/></shape>", "no element has the id \"gone\""},
      {"<bsdf id='a'/><bsdf id='a'/>", "already used"},
      {"<shape type='obj'><string name='filename' value='gone.obj'/></shape>", "gone.obj"},
      {"<shape type='sphere'><float name='radius' value='1,5'/></shape>", "needs one number"},
      {"<shape type='sphere'><float name='radius' value='-1'/></shape>",
       "must be positive, not -1"},
      {"<sensor type='perspective'><float name='fov' value='180'/></sensor>", "between 0 and 180"},
      {"<emitter type='constant'/><emitter type='constant'/>", "only one environment"},
      {"<shape type='cube'><bsdf type='plastic'><string name='int_ior' "
       "value='tea'/></bsdf></shape>",
       "water"},
  };
  for (const auto& [body, expected_message] : cases) {
    EXPECT_THAT(get_import_error(body),
                testing::AllOf(HasSubstr("scene.xml:2: "), HasSubstr(expected_message)));
  }
  EXPECT_THAT(get_error([&] { import_text("<svg/>"); }), HasSubstr("not a Mitsuba scene"));
}

TEST_F(MitsubaImport, UnsupportedAndUnusedElementsWarn) {
  const Scene scene = import_body(R"(<shape type="sdfgrid"><float name="a" value="1"/></shape>
    <shape type="cube"><bsdf type="diffuse"><rgb name="reflectence" value="1"/></bsdf></shape>
    <shape type="cube"><bsdf type="diffuse"><texture name="reflectance" type="bitmap">
      <string name="filename" value="gone.png"/></texture></bsdf></shape>
    <bsdf type="diffuse" id="spare"><rgb name="reflectance" value="1"/></bsdf>)");
  EXPECT_EQ(scene.instances.size(), 2U);
  EXPECT_THAT(scene.textures, IsEmpty());
  EXPECT_THAT(warnings,
              testing::UnorderedElementsAre(
                  HasSubstr(":2: shape \"sdfgrid\" is not supported"), HasSubstr("gone.png"),
                  HasSubstr(":3: rgb \"reflectence\" in bsdf \"diffuse\" is not used")));
}

TEST_F(MitsubaImport, AdaptersMergeIntoOneMaterial) {
  const Material masked = import_material(R"(<bsdf type="mask"><float name="opacity" value="0.25"/>
    <bsdf type="twosided"><bsdf type="roughconductor"><string name="material" value="Ag"/></bsdf></bsdf></bsdf>)");
  EXPECT_EQ(masked.alpha_mode, AlphaMode::NullScattering);
  EXPECT_EQ(masked.opacity.value, 0.25F);
  EXPECT_TRUE(masked.two_sided);
  EXPECT_EQ(masked.distribution, Distribution::Beckmann);
  EXPECT_THAT(masked.k.value, is_near(4.8284F, 3.1222F, 2.1469F));
}

TEST_F(MitsubaImport, AnEmitterDoesNotAffectShapesThatShareItsBsdf) {
  const Scene scene = import_body(R"(<bsdf type="diffuse" id="a"/>
    <shape type="sphere"><ref id="a"/><emitter type="area"/></shape>
    <shape type="sphere"><ref id="a"/></shape><shape type="sphere"><ref id="a"/></shape>)");
  ASSERT_EQ(scene.materials.size(), 2U);
  EXPECT_THAT(scene.materials[scene.spheres[0].material].emission.value, is_near(1, 1, 1));
  EXPECT_THAT(scene.materials[scene.spheres[2].material].emission.value, is_near(0, 0, 0));
  EXPECT_THAT(import_material("<emitter type='area'/>").color.value, is_near(0, 0, 0));
}

// The expected colors are Mitsuba 3.9.1's.
TEST_F(MitsubaImport, SpectraBecomeRgb) {
  const auto get_emission = [&](const std::string& remaining) {
    return import_material("<emitter type='area'><spectrum name='radiance' " + remaining +
                           "</emitter>")
        .emission.value;
  };
  directory.write_file("green.spd", "# nm value\r\n400 0.1\r\n500 0.9\r\n600 0.2\r\n700 0.1\r\n");
  EXPECT_THAT(get_emission("value='0.5'/>"), is_near(0.6024F, 0.4741F, 0.4545F, 1e-3F));
  EXPECT_THAT(get_emission("filename='green.spd'/>"), is_near(0.0481F, 0.6114F, 0.4728F, 5e-3F));
  EXPECT_THAT(
      import_material("<bsdf type='diffuse'><spectrum name='reflectance' value='400:0.1, 500:0.9, "
                      "600:0.2, 700:0.1'/></bsdf>")
          .color.value,
      is_near(0, 0.6474F, 0.5318F, 0.015F));
  // Planck's law gives 12,760 W / (m^2 sr nm) at 555 nm and 5000 K.
  const Vec3 blackbody_rgb =
      get_emission("type='blackbody'><float name='temperature' value='5000'/></spectrum>");
  EXPECT_NEAR(luminance(blackbody_rgb), 12760, 400);
  EXPECT_GT(blackbody_rgb.x, 1.4F * blackbody_rgb.z);
}

TEST_F(MitsubaImport, AReflectionFlipsOnlyMeshesWithoutNormals) {
  directory.write_file("bare.obj", kTriangle + "f 1 2 3\n");
  directory.write_file("smooth.obj", kTriangle + "vn 0 0 1\nf 1//1 2//1 3//1\n");
  const auto make_obj_shape = [](const std::string& name, const std::string& remaining) {
    return "<shape type='obj'><string name='filename' value='" + name + "'/>" + remaining +
           "</shape>";
  };
  const auto make_instance = [](const std::string& shape, const std::string& transform) {
    return "<shape type='shapegroup' id='g'>" + shape +
           "</shape><shape type='instance'><ref id='g'/>" + transform + "</shape>";
  };
  EXPECT_THAT(get_front_normal(import_body(make_obj_shape("bare.obj", kMirror))),
              is_near(0, 0, -1));
  EXPECT_THAT(get_front_normal(import_body(make_obj_shape("smooth.obj", kMirror))),
              is_near(0, 0, 1));
  EXPECT_THAT(get_front_normal(import_body(make_instance(make_obj_shape("bare.obj", kMirror), ""))),
              is_near(0, 0, -1));
  EXPECT_THAT(
      get_front_normal(import_body(make_instance(make_obj_shape("smooth.obj", kMirror), ""))),
      is_near(0, 0, 1));
  EXPECT_THAT(get_front_normal(import_body(make_instance(make_obj_shape("bare.obj", ""), kMirror))),
              is_near(0, 0, 1));
  EXPECT_THAT(get_front_normal(import_body(
                  make_obj_shape("smooth.obj", "<boolean name='flip_normals' value='TRUE'/>"))),
              is_near(0, 0, -1));
}

TEST_F(MitsubaImport, MissingNormalsAreWeightedByAngle) {
  // At the origin, a right angle faces +z and half of one faces +x.
  directory.write_file("fold.obj", kTriangle + "v 0 5 5\nf 1 2 3\nf 1 3 4\n");
  const std::string shape = "<shape type='obj'><string name='filename' value='fold.obj'/>";
  EXPECT_THAT(import_body(shape + "</shape>").shapes[0].meshes[0].normals.at(0),
              Near(normalize(Vec3{1, 0, 2}), 1e-5F));
  EXPECT_THAT(import_body(shape + "<boolean name='face_normals' value='true'/></shape>")
                  .shapes[0]
                  .meshes[0]
                  .normals,
              IsEmpty());
}

TEST_F(MitsubaImport, InstancesShareMeshesAndCopySpheres) {
  const Scene scene =
      import_body(R"(<shape type="shapegroup" id="g"><shape type="cube"/><shape type="disk"/>
      <shape type="sphere"><point name="center" x="1"/></shape></shape>
    <shape type="instance"><ref id="g"/></shape>
    <shape type="instance"><ref id="g"/><transform name="to_world"><scale value="3"/></transform></shape>)");
  ASSERT_EQ(scene.shapes.size(), 1U);
  EXPECT_EQ(scene.shapes[0].meshes.size(), 2U);
  EXPECT_EQ(scene.instances.size(), 2U);
  EXPECT_THAT(scene.spheres.at(1).center, is_near(3, 0, 0));
  EXPECT_FLOAT_EQ(scene.spheres[1].radius, 3);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(MitsubaImport, ReadsSerializedMeshes) {
  const auto to_bytes = [](const auto& value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  std::string file;
  std::string table;
  libdeflate_compressor* compressor = libdeflate_alloc_compressor(6);
  for (const float size : {1.0F, 2.0F}) {
    const std::string mesh = to_bytes(0x1000U) + to_bytes("name") +
                             to_bytes(std::array<uint64_t, 2>{3, 1}) +
                             to_bytes(std::array<float, 9>{0, 0, 0, size, 0, 0, 0, size, 0}) +
                             to_bytes(std::array<uint32_t, 3>{0, 1, 2});
    std::string compressed(256, '\0');
    compressed.resize(libdeflate_zlib_compress(compressor, mesh.data(), mesh.size(),
                                               compressed.data(), compressed.size()));
    table += to_bytes(uint64_t{file.size()});
    file += to_bytes(0x0004041CU) + compressed;
  }
  libdeflate_free_compressor(compressor);
  file += table + to_bytes(2U);
  const std::string shape =
      R"(<shape type="serialized"><string name="filename" value="m.serialized"/>
    <integer name="shape_index" value="1"/></shape>)";
  directory.write_file("m.serialized", file);
  EXPECT_THAT(import_body(shape).shapes.at(0).meshes[0].positions.at(1), is_near(2, 0, 0));
  for (size_t size = 0; size < file.size(); ++size) {
    directory.write_file("m.serialized", file.substr(0, size));
    EXPECT_THAT(get_import_error(shape), HasSubstr("m.serialized: ")) << size;
  }
}

TEST_F(MitsubaImport, ReadsCamelCaseFromVersionZero) {
  const Scene scene = import_text(R"(<scene version="0.6.0"><shape type="sphere">
    <transform name="toWorld"><lookAt origin="1,2,3" target="0,0,0" up="0,1,0"/></transform>
    <bsdf type="dielectric"><float name="intIOR" value="2"/><string name="extIOR" value="vacuum"/></bsdf>
    </shape></scene>)");
  EXPECT_THAT(scene.spheres.at(0).center, is_near(1, 2, 3));
  EXPECT_EQ(scene.materials[0].ior, 2);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(MitsubaImport, OtherLineEndsAndEncodingsGiveTheSameScene) {
  std::string cr = "\xEF\xBB\xBF";
  std::string crlf;
  std::string utf16 = "\xFF\xFE";
  for (const char c : kFeatureScene) {
    cr += c == '\n' ? '\r' : c;
    crlf += c == '\n' ? std::string("\r\n") : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& text : {kFeatureScene, cr, crlf, utf16}) {
    const Scene scene = import_text(text, "Scene.XML");
    EXPECT_EQ(scene.settings.width, 32U);
    EXPECT_EQ(scene.settings.max_bounces, 4U);
    EXPECT_EQ(scene.materials.size(), 5U);
    EXPECT_THAT(warnings, IsEmpty());
  }
  for (std::string text : {cr, crlf}) {
    text.replace(text.find("\"Au\""), 4, "\"Xx\"");
    EXPECT_THAT(get_error([&] { import_text(text); }), HasSubstr("scene.xml:11: "));
  }
}

TEST_F(MitsubaImport, MutationsGiveAValidSceneOrAnError) {
  check_mutations(kFeatureScene, "scene.xml");
}

TEST_F(MitsubaImport, ReadsTheBenchmarkScenesWithoutWarnings) {
  if (get_test_data_directory().empty()) GTEST_SKIP() << "TILETRACE_TEST_DATA is unset";
  for (const char* name :
       {"cornell-box", "veach-mis", "classroom", "living-room", "staircase", "bmw"}) {
    Warnings strict(true);
    const Scene scene =
        import_scene(get_test_data_directory() / "benchmark" / name / "scene.xml", {}, strict);
    EXPECT_FALSE(scene.instances.empty()) << name;
    EXPECT_EQ(scene.settings.sample_count, 256U) << name;
  }
}

using ScnImport = MitsubaImport;

const std::string kSpheres =
    "camera 0 0 10  0 0 0\nsize 3\nsphere 1  0 5 0  2 2 2  1 1 1  0\n"
    "sphere .5  1 0 0  0 0 0  .9 .8 .7  1\nsphere 2  -3 0 0  0 0 0  .9 .9 .9  2\n";

TEST_F(ScnImport, ReadsCameraEmitterMirrorAndGlass) {
  const Scene scene = import_text("\xEF\xBB\xBF\r\n" + kSpheres, "a.scn");
  EXPECT_NEAR(scene.cameras.at(0).fov, 42.88F, 0.01F);
  EXPECT_THAT(scene.cameras[0].to_world.z, is_near(0, 0, 1));
  EXPECT_THAT(scene.materials.at(0).emission.value, is_near(2 * kPi, 2 * kPi, 2 * kPi));
  EXPECT_THAT(scene.materials[0].color.value, is_near(0, 0, 0));
  EXPECT_EQ(scene.materials.at(1).kind, MaterialKind::Conductor);
  EXPECT_THAT(scene.materials[1].specular_color.value, is_near(0.9F, 0.8F, 0.7F));
  EXPECT_EQ(scene.materials.at(2).kind, MaterialKind::Dielectric);
  EXPECT_THAT(scene.spheres.at(2).center, is_near(-3, 0, 0));
}

TEST_F(ScnImport, ErrorsNameTheLine) {
  const auto get_error_after_edit = [&](const std::string& from, const std::string& to) {
    std::string text = kSpheres;
    return get_error([&] { import_text(text.replace(text.find(from), from.size(), to), "a.scn"); });
  };
  EXPECT_THAT(get_error_after_edit(".7  1", ".7  3"), HasSubstr("a.scn:4: material 3 must be"));
  EXPECT_THAT(get_error_after_edit("size 3", "size 2000000000"), HasSubstr("ends after 3 spheres"));
  EXPECT_THAT(get_error_after_edit("sphere 2", "sphere two"), HasSubstr("a.scn:5: "));
  EXPECT_EQ(get_error_after_edit("size 3", "size 2"), "no error");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("a.scn:5: size is 2")));
}

TEST_F(ScnImport, MutationsGiveAValidSceneOrAnError) { check_mutations(kSpheres, "a.scn"); }

TEST_F(ScnImport, ReadsSmallptGpuSampleScenes) {
  if (get_test_data_directory().empty()) GTEST_SKIP() << "TILETRACE_TEST_DATA is unset";
  const std::pair<std::string, size_t> cases[] = {{"caustic", 3},       {"caustic3", 5},
                                                  {"complex", 783},     {"cornell", 9},
                                                  {"cornell_large", 9}, {"simple", 5}};
  for (const auto& [name, sphere_count] : cases) {
    Warnings strict(true);
    const auto path = get_test_data_directory() / "samples/scn" / (name + ".scn");
    EXPECT_EQ(import_scene(path, {}, strict).spheres.size(), sphere_count);
  }
}

}  // namespace
}  // namespace tiletrace
