// Tests the parameters whose effect in Mitsuba is unusual, and the warnings for those that
// tiletrace cannot reproduce. tests/peer compares the images with Mitsuba's.
#include <gmock/gmock.h>

#include "host/import/import.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string make_direct_integrator(const std::string& key, int count) {
  return "<integrator type='direct'><integer name='" + key + "' value='" + std::to_string(count) +
         "'/></integrator>";
}

std::string make_sphere(const std::string& body) {
  return "<shape type='sphere'>" + body + "</shape>";
}

std::string make_scaled_emitter(const std::string& type, const std::string& scale,
                                const std::string& body = "") {
  return "<emitter type='" + type + "'><transform name='to_world'><scale value='" + scale +
         "'/></transform>" + body + "</emitter>";
}

const std::string kVolpath = "<integrator type='volpath'/>";
const std::string kFilename = "<string name='filename' value='a.ppm'/>";

class MitsubaConventions : public testing::Test {
 protected:
  MitsubaConventions() { directory.write_file("a.ppm", "P6 1 1 255 abc"); }

  Scene import_body(const std::string& body, const std::string& version = "3.0.0") {
    const std::string text = "<scene version='" + version + "'>" + body + "</scene>";
    Warnings collector;
    Scene scene = import_scene(directory.write_file("scene.xml", text), {}, collector);
    warnings = collector.get_messages();
    return scene;
  }

  TemporaryDirectory directory;
  std::vector<std::string> warnings;
};

TEST_F(MitsubaConventions, OldNamesApplyBeforeVersionTwo) {
  const std::string shape = make_sphere(R"(<bsdf type="diffuse">
    <texture name="diffuseReflectance" type="checkerboard">
    <float name="uscale" value="2"/><float name="uoffset" value="0.25"/></texture></bsdf>)");
  for (const char* version : {"0.6.0", "1.0.0"}) {
    const Scene scene = import_body(shape, version);
    EXPECT_EQ(scene.textures.at(scene.materials.at(0).color.texture).offset.x, 0.5F);
    EXPECT_THAT(warnings, IsEmpty());
  }
  import_body(shape, "2.0.0");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("is not used")));
}

TEST_F(MitsubaConventions, DirectSampleCountsSelectThePaths) {
  const std::string body = "<emitter type='point'/>" + make_sphere("<bsdf type='conductor'/>");
  const auto import_direct = [&](const std::string& key, int count) {
    return import_body(make_direct_integrator(key, count) + body);
  };
  EXPECT_THAT(import_direct("emitter_samples", 0).punctual_lights, IsEmpty());
  EXPECT_EQ(import_direct("shading_samples", 3).punctual_lights.at(0).strength, splat(3));
  EXPECT_EQ(import_direct("bsdf_samples", 1).materials.at(0).specular_color.value, splat(1));
  EXPECT_EQ(import_direct("bsdf_samples", 0).materials.at(0).specular_color.value, splat(0));
  EXPECT_THROW(import_direct("shading_samples", 0), Error);
}

TEST_F(MitsubaConventions, OnlyVolumeIntegratorsTraceShadowRaysThroughMasks) {
  const std::string shape = make_sphere("<bsdf type='null'/>");
  EXPECT_TRUE(import_body(shape).materials.at(0).blocks_shadow_rays);
  const Material material = import_body(kVolpath + shape).materials.at(0);
  EXPECT_FALSE(material.blocks_shadow_rays);
  EXPECT_EQ(material.alpha_mode, AlphaMode::NullScattering);
}

TEST_F(MitsubaConventions, NestedBumpMapsKeepBothScales) {
  const auto make_bump_map = [](const std::string& scale, const std::string& nested) {
    return "<bsdf type='bumpmap'><float name='scale' value='" + scale +
           "'/><texture type='bitmap'>" + kFilename + "</texture>" + nested + "</bsdf>";
  };
  const Scene scene =
      import_body(make_sphere(make_bump_map("2", make_bump_map("3", "<bsdf type='diffuse'/>"))));
  const Material& outer = scene.materials.at(scene.spheres.at(0).material);
  EXPECT_EQ(outer.bump_map.value, 2);
  EXPECT_EQ(scene.materials.at(outer.first).bump_map.value, 3);
}

TEST_F(MitsubaConventions, OnlyScaledEmittersGetAProjection) {
  const auto import_light = [&](const std::string& type, const std::string& scale) {
    return import_body(make_scaled_emitter(type, scale)).punctual_lights.at(0);
  };
  EXPECT_FALSE(import_light("spot", "2").projection);
  EXPECT_TRUE(import_light("spot", "2 1 1").projection);
  EXPECT_THROW(import_light("spot", "0 1 1"), Error);
  EXPECT_EQ(import_light("directional", "5 5 2").strength, splat(2));
  const auto import_environment = [&](const std::string& scale) {
    return import_body(make_scaled_emitter("envmap", scale, kFilename) + "<emitter type='point'/>")
        .environment.value_or(Environment{});
  };
  EXPECT_FALSE(import_environment("-1 1 1").is_scaled);
  EXPECT_TRUE(import_environment("3 1 1").is_scaled);
  EXPECT_EQ(import_environment("3 1 1").selection_probability, 0.5F);
}

TEST_F(MitsubaConventions, ParametersThatAreNotReproducedWarn) {
  const auto make_interior = [](const std::string& bsdf_type, const std::string& body) {
    return kVolpath + make_sphere("<bsdf type='" + bsdf_type +
                                  "'/><medium name='interior' type='homogeneous'>"
                                  "<float name='albedo' value='0'/>" +
                                  body + "</medium>");
  };
  const std::pair<std::string, std::string> cases[] = {
      {make_scaled_emitter("directional", "0.1"), "shortens Mitsuba's shadow rays"},
      {make_scaled_emitter("envmap", "2", kFilename) + make_sphere("<bsdf type='roughplastic'/>"),
       "the bias is approximated"},
      {make_interior("thindielectric", ""), "the medium is ignored"},
      {make_interior("null", "<volume name='sigma_t' type='gridvolume'/>"), "gridvolume"},
      {make_interior("null",
                     "<rgb name='sigma_t' value='1 2 3'/>"
                     "<boolean name='has_spectral_extinction' value='false'/>"),
       "has_spectral_extinction"},
      {make_sphere("<bsdf type='normalmap'><bsdf type='diffuse'/><texture type='checkerboard'/>"
                   "<boolean name='use_shadowing_function' value='false'/></bsdf>"),
       "use_shadowing_function"},
      {"<integrator type='path'><integer name='bsdf_samples' value='0'/></integrator>",
       "bsdf_samples"},
  };
  for (const auto& [body, expected_message] : cases) {
    import_body(body);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(expected_message)));
  }
}

}  // namespace
}  // namespace tiletrace
