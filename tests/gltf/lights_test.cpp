// Punctual lights and their units.
#include <fmt/core.h>

#include "tests/gltf/model.h"

namespace tiletrace {
namespace {

constexpr const char* kOldBlender = "Khronos glTF Blender I/O v1.7.33";
constexpr const char* kNewBlender = "Khronos glTF Blender I/O v4.1.63";

// The light is 4 units above an emissive triangle.
Scene load_light(const std::string& type, double intensity, const std::string& generator = "",
                 const std::string& members = "") {
  GltfBuilder model;
  model.set("asset", "{'version':'2.0','generator':'" + generator + "'}");
  model.set_material("'emissiveFactor':[1,1,1]");
  model.set("extensions",
            fmt::format("{{'KHR_lights_punctual':{{'lights':[{{'type':'{}','intensity':{}{}}}]}}}}",
                        type, intensity, members));
  model.set("nodes",
            "[{'mesh':0},{'translation':[0,4,0],'rotation':[-0.7071,0,0,0.7071],"
            "'extensions':{'KHR_lights_punctual':{'light':0}}}]");
  return model.load();
}

float get_strength(const Scene& scene) { return scene.punctual_lights.at(0).strength.x; }

TEST(GltfLight, PointsAlongMinusZ) {
  const PunctualLight spot =
      load_light("spot", 20, "", ",'color':[1,0.5,0],'spot':{'outerConeAngle':0.5}")
          .punctual_lights.at(0);
  EXPECT_EQ(spot.kind, PunctualLight::Kind::Spot);
  EXPECT_THAT(spot.strength, IsNear(20, 10, 0));
  EXPECT_THAT(spot.position, IsNear(0, 4, 0));
  EXPECT_THAT(spot.direction, IsNear(0, -1, 0));
  EXPECT_EQ(spot.outer_angle, 0.5F);
  const PunctualLight sun = load_light("directional", 2).punctual_lights.at(0);
  EXPECT_EQ(sun.kind, PunctualLight::Kind::Sun);
  EXPECT_THAT(sun.direction, IsNear(0, -1, 0));
}

TEST(GltfLight, OnlyAPositiveRangeOfALocalLightApplies) {
  EXPECT_EQ(load_light("point", 1, "", ",'range':7").punctual_lights.at(0).range, 7);
  EXPECT_EQ(load_light("point", 1, "", ",'range':0").punctual_lights.at(0).range, kLargeFloat);
  EXPECT_EQ(load_light("directional", 1, "", ",'range':7").punctual_lights.at(0).range,
            kLargeFloat);
}

TEST(GltfLight, BlenderExportsAreConvertedButTheirEmissionIsNot) {
  EXPECT_NEAR(get_strength(load_light("point", 1000, kOldBlender)), 79.58F, 0.01F);
  EXPECT_NEAR(get_strength(load_light("point", 54351.4, kNewBlender)), 79.58F, 0.01F);
  EXPECT_NEAR(get_strength(load_light("point", 54.3514, kNewBlender)), 0.07958F, 1e-5F);
  EXPECT_EQ(get_strength(load_light("directional", 2, kOldBlender)), 2);
  const Scene scene = load_light("directional", 1366, kNewBlender);
  EXPECT_FLOAT_EQ(get_strength(scene), 2);
  EXPECT_EQ(scene.materials.at(0).emission.value, splat(1));
}

TEST(GltfLight, UnitlessValuesAreUnchanged) {
  EXPECT_EQ(get_strength(load_light("point", 100)), 100);
  EXPECT_EQ(get_strength(load_light("directional", 10)), 10);
  EXPECT_EQ(get_strength(load_light("directional", 3, kNewBlender)), 3);
}

TEST(GltfLight, PhotometricValuesAreNormalizedTogetherWithEmission) {
  for (const double intensity : {683.0, 1e5}) {
    const Scene sun = load_light("directional", intensity);
    EXPECT_FLOAT_EQ(get_strength(sun), 3.5F);
    EXPECT_FLOAT_EQ(sun.materials.at(0).emission.value.x, 3.5 / intensity);
    // The closest point of the triangle is 3 units from the light.
    EXPECT_NEAR(get_strength(load_light("point", intensity)) / 9, 4, 0.5F);
  }
}

TEST(GltfLight, StrengthIsContinuousInIntensity) {
  for (const char* generator : {"", kOldBlender, kNewBlender}) {
    for (const char* type : {"point", "directional"}) {
      for (const double intensity : {5, 10, 20, 50, 100, 250, 500}) {
        const float below = get_strength(load_light(type, 0.999 * intensity, generator));
        const float above = get_strength(load_light(type, 1.001 * intensity, generator));
        EXPECT_NEAR(above / below, 1, 0.01F) << generator << type << intensity;
      }
    }
  }
}

}  // namespace
}  // namespace tiletrace
