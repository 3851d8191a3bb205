// Materials, textures and cameras.
#include <webp/encode.h>

#include "host/image/png.h"
#include "tests/gltf/model.h"

namespace tiletrace {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kColorTexture = "'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}";

TEST(GltfMaterial, CoreParametersAndTheirChannels) {
  GltfBuilder model;
  model.add_texture({1, 2, 3, 4});
  model.add_texture({5, 6, 7, 8});
  const Scene scene =
      model
          .set_material(
              "'pbrMetallicRoughness':{'baseColorFactor':[0.1,0.2,0.3,0.4],'metallicFactor':0.5,"
              "'baseColorTexture':{'index':0},'metallicRoughnessTexture':{'index':0}},"
              "'normalTexture':{'index':0,'scale':2},'occlusionTexture':{'index':1},"
              "'emissiveFactor':[1,0.5,0],'doubleSided':true,"
              "'extensions':{'KHR_materials_emissive_strength':{'emissiveStrength':4}}")
          .load();
  const Material& material = scene.materials.at(0);
  EXPECT_EQ(material.kind, MaterialKind::Principled);
  EXPECT_THAT(material.color.value, IsNear(0.1, 0.2, 0.3));
  EXPECT_THAT(material.emission.value, IsNear(4, 2, 0));
  EXPECT_TRUE(material.emits_both_sides);
  EXPECT_EQ(material.metallic.value, 0.5F);
  EXPECT_EQ(material.roughness.value, 1);
  EXPECT_EQ(material.normal_map.value, 2);
  EXPECT_TRUE(scene.textures.at(material.color.texture).srgb);
  EXPECT_FALSE(scene.textures.at(material.normal_map.texture).srgb);
  EXPECT_EQ(scene.textures.at(material.metallic.texture).channel, Channel::Blue);
  EXPECT_EQ(scene.textures.at(material.roughness.texture).channel, Channel::Green);
  ASSERT_EQ(scene.images.size(), 1);
  EXPECT_THAT(scene.images[0]->bytes, ElementsAre(1, 2, 3, 4));
}

TEST(GltfMaterial, Extensions) {
  GltfBuilder model;
  model.add_texture({1, 2, 3, 4});
  const Scene scene =
      model
          .set_material(
              "'extensions':{'KHR_materials_ior':{'ior':1.33},"
              "'KHR_materials_specular':{'specularTexture':{'index':0},'specularColorFactor':[2,1,"
              "0]},"
              "'KHR_materials_transmission':{'transmissionFactor':0.9,'transmissionTexture':{'"
              "index':0}},"
              "'KHR_materials_volume':{'thicknessFactor':1,'attenuationDistance':2,"
              "'attenuationColor':[1,0.5,0.25]},"
              "'KHR_materials_clearcoat':{'clearcoatFactor':0.8,'clearcoatRoughnessFactor':0.7},"
              "'KHR_materials_sheen':{'sheenColorFactor':[0,1,0],'sheenRoughnessFactor':0.6},"
              "'KHR_materials_anisotropy':{'anisotropyStrength':0.5,'anisotropyRotation':3}}")
          .load();
  const Material& material = scene.materials.at(0);
  EXPECT_THAT((std::vector{material.ior, material.transmission.value, material.clearcoat.value,
                           material.clearcoat_roughness.value, material.sheen_roughness.value,
                           material.anisotropy.value, material.anisotropy_rotation.value}),
              ElementsAre(1.33F, 0.9F, 0.8F, 0.7F, 0.6F, 0.5F, 3));
  EXPECT_THAT(material.specular_color.value, IsNear(2, 1, 0));
  EXPECT_THAT(material.sheen_color.value, IsNear(0, 1, 0));
  EXPECT_EQ(scene.textures.at(material.specular.texture).channel, Channel::Alpha);
  EXPECT_EQ(scene.textures.at(material.transmission.texture).channel, Channel::Red);
  EXPECT_FALSE(material.thin);
  EXPECT_THAT(material.absorption, IsNear(0, logf(2) / 2, logf(4) / 2));
  model.set_material("'extensions':{'KHR_materials_volume':{'attenuationDistance':2}}");
  EXPECT_TRUE(model.load().materials.at(0).thin);
}

TEST(GltfMaterial, IridescenceAndDiffuseTransmission) {
  GltfBuilder model;
  model.add_texture({1, 2, 3, 4});
  model.set_material(
      "'extensions':{'KHR_materials_iridescence':{'iridescenceFactor':0.5,'iridescenceIor':1.8,"
      "'iridescenceThicknessMinimum':50,'iridescenceTexture':{'index':0},"
      "'iridescenceThicknessTexture':{'index':0}},"
      "'KHR_materials_diffuse_transmission':{'diffuseTransmissionFactor':0.25,"
      "'diffuseTransmissionTexture':{'index':0},'diffuseTransmissionColorFactor':[1,0.5,1],"
      "'diffuseTransmissionColorTexture':{'index':0}},"
      "'KHR_materials_volume':{'thicknessFactor':2,'attenuationDistance':1,"
      "'attenuationColor':[1,1,0.25]}}");
  const Scene scene = model.load();
  const Material& material = scene.materials.at(0);
  const Vec2 range = material.iridescence_thickness_range;
  EXPECT_THAT((std::vector{material.iridescence.value, material.iridescence_ior, range.x, range.y,
                           material.diffuse_transmission.value}),
              ElementsAre(0.5F, 1.8F, 50, 400, 0.25F));
  EXPECT_THAT(material.diffuse_transmission_color.value, IsNear(1, 0.5, 0.25));
  EXPECT_EQ(scene.textures.at(material.iridescence.texture).channel, Channel::Red);
  EXPECT_EQ(scene.textures.at(material.iridescence_thickness.texture).channel, Channel::Green);
  EXPECT_EQ(scene.textures.at(material.diffuse_transmission.texture).channel, Channel::Alpha);
  EXPECT_TRUE(scene.textures.at(material.diffuse_transmission_color.texture).srgb);
}

TEST(GltfMaterial, SingleSidedMaterialsCullUnlessTheyRefract) {
  GltfBuilder model;
  const auto load_material = [&](const std::string& json) {
    return model.set_material(json).load().materials.at(0);
  };
  const std::string glass = "'extensions':{'KHR_materials_transmission':{'transmissionFactor':1}";
  EXPECT_TRUE(model.load().materials.at(0).culls_back_faces);
  EXPECT_FALSE(load_material("'doubleSided':true").culls_back_faces);
  EXPECT_TRUE(load_material("'extensions':{'KHR_materials_unlit':{}}").culls_back_faces);
  EXPECT_TRUE(load_material(glass + "}").culls_back_faces);
  const Material solid = load_material(glass +
                                       ",'KHR_materials_volume':{'thicknessFactor':1},"
                                       "'KHR_materials_dispersion':{'dispersion':0.5}}");
  EXPECT_FALSE(solid.culls_back_faces);
  EXPECT_TRUE(solid.has_absolute_ior);
  EXPECT_EQ(solid.dispersion, 0.5F);
}

TEST(GltfMaterial, AlphaAppliesOnlyInMaskAndBlendModes) {
  GltfBuilder model;
  model.add_texture({255, 255, 255, 0});
  const std::string color =
      "'pbrMetallicRoughness':{'baseColorFactor':[1,1,1,0.5],'baseColorTexture':{'index':0}}";
  const Material opaque = model.set_material(color).load().materials.at(0);
  EXPECT_EQ(opaque.alpha_mode, AlphaMode::Opaque);
  EXPECT_EQ(opaque.opacity.texture, kInvalidIndex);
  EXPECT_EQ(model.set_material(color + ",'alphaMode':'BLEND'").load().materials.at(0).alpha_mode,
            AlphaMode::Blend);
  const Scene scene = model.set_material(color + ",'alphaMode':'MASK','alphaCutoff':0.25").load();
  const Material& mask = scene.materials.at(0);
  EXPECT_EQ(mask.alpha_mode, AlphaMode::Cutout);
  EXPECT_EQ(mask.alpha_cutoff, 0.25F);
  EXPECT_EQ(mask.opacity.value, 0.5F);
  EXPECT_EQ(scene.textures.at(mask.opacity.texture).channel, Channel::Alpha);
}

TEST(GltfMaterial, BlendingWithoutAnyAlphaIsOpaque) {
  GltfBuilder model;
  model.add_texture({9, 9, 9, 255});
  model.set_material(kColorTexture + ",'alphaMode':'BLEND'");
  EXPECT_EQ(model.load().materials.at(0).alpha_mode, AlphaMode::Opaque);
}

TEST(GltfMaterial, VertexColorsAreLinearAndApplyOnlyToMeshesThatHaveThem) {
  GltfBuilder model;
  model.add_accessor<uint8_t>("VEC4", std::vector<uint8_t>(12, 51), "'normalized':true");
  model.set_material("'alphaMode':'BLEND'")
      .set_primitive(
          "'attributes':{'POSITION':0,'COLOR_0':1},'material':0},{'attributes':{'POSITION':0},'"
          "material':0");
  const Scene scene = model.load();
  const std::vector<Mesh>& meshes = scene.shapes.at(0).meshes;
  EXPECT_EQ(meshes.at(0).colors.at(0), (Vec4{0.2F, 0.2F, 0.2F, 0.2F}));
  EXPECT_TRUE(scene.materials.at(meshes[0].material).vertex_colors);
  EXPECT_EQ(scene.materials.at(meshes[0].material).alpha_mode, AlphaMode::Blend);
  EXPECT_FALSE(scene.materials.at(meshes.at(1).material).vertex_colors);
}

TEST(GltfMaterial, UnlitUsesOnlyTheBaseColor) {
  GltfBuilder model;
  model.set_material(
      "'pbrMetallicRoughness':{'baseColorFactor':[1,0.5,0,1]},'emissiveFactor':[1,1,1],"
      "'extensions':{'KHR_materials_unlit':{}}");
  const Material material = model.load().materials.at(0);
  EXPECT_EQ(material.kind, MaterialKind::Unlit);
  EXPECT_THAT(material.color.value, IsNear(1, 0.5, 0));
  EXPECT_THAT(material.emission.value, IsNear(0, 0, 0));
}

TEST(GltfMaterial, SpecularGlossiness) {
  GltfBuilder model;
  model.add_texture({9, 9, 9, 200});
  const std::string glossy =
      "'extensions':{'KHR_materials_pbrSpecularGlossiness':{'diffuseFactor':[0.3,0.2,0.1,1],"
      "'specularFactor':[1,0.4,0.04],'glossinessFactor':0.75";
  const Material untextured = model.set_material(glossy + "}}").load().materials.at(0);
  EXPECT_THAT(untextured.color.value, IsNear(0.3, 0.2, 0.1));
  EXPECT_THAT(untextured.specular_color.value * square((untextured.ior - 1) / (untextured.ior + 1)),
              IsNear(1, 0.4, 0.04));
  EXPECT_EQ(untextured.metallic.value, 0);
  EXPECT_EQ(untextured.roughness.value, 0.25F);

  const Scene scene =
      model.set_material(glossy + ",'specularGlossinessTexture':{'index':0}}}").load();
  const ScalarInput roughness = scene.materials.at(0).roughness;
  const Texture& texture = scene.textures.at(roughness.texture);
  EXPECT_EQ(roughness.value, 1);
  EXPECT_TRUE(texture.invert);
  EXPECT_EQ(texture.channel, Channel::Alpha);
  EXPECT_EQ(scene.images.at(texture.image)->bytes[3], 150);
}

TEST(GltfTexture, TransformSamplerAndUvSetApplyPerTexture) {
  GltfBuilder model;
  model.add_texture({1, 2, 3, 4});
  model.append("textures", "{'source':0,'sampler':0}");
  model.set("samplers", "[{'wrapS':33071,'wrapT':33648,'magFilter':9728}]");
  model.add_accessor("VEC2", std::vector<float>(6, 0.25F));
  model.add_accessor("VEC2", std::vector<float>(6, 0.75F));
  model.set_material(
      kColorTexture +
      ",'emissiveFactor':[1,1,1],'emissiveTexture':{'index':1,'texCoord':1,'extensions':{"
      "'KHR_texture_transform':{'offset':[0,1],'rotation':1.5707963,'scale':[0.5,2],'texCoord':3}}"
      "}");
  model.set_primitive("'attributes':{'POSITION':0,'TEXCOORD_0':1,'TEXCOORD_3':2},'material':0");
  const Scene scene = model.load();
  const Texture& color = scene.textures.at(scene.materials.at(0).color.texture);
  const Texture& emission = scene.textures.at(scene.materials.at(0).emission.texture);
  EXPECT_EQ(color, (Texture{.image = 0, .srgb = true}));
  EXPECT_EQ(get_first_mesh(scene).uvs.at(color.uv_set).at(0).x, 0.25F);
  EXPECT_EQ(get_first_mesh(scene).uvs.at(emission.uv_set).at(0).x, 0.75F);
  const Vec2 transformed = emission.u_axis * 1 + emission.v_axis * 3 + emission.offset;
  EXPECT_THAT((Vec3{transformed.x, transformed.y, 0}), IsNear(6, 0.5, 0));
  EXPECT_EQ(emission.wrap_u, Wrap::Clamp);
  EXPECT_EQ(emission.wrap_v, Wrap::Mirror);
  EXPECT_TRUE(emission.nearest);
}

TEST(GltfTexture, WebpTakesPrecedenceOverFallback) {
  const uint8_t texel[] = {10, 20, 30};
  uint8_t* data = nullptr;
  const size_t size = WebPEncodeLosslessRGB(texel, 1, 1, 3, &data);
  GltfBuilder model;
  model.add_texture({1, 2, 3, 4});
  model.append("images", "{'bufferView':" + model.add_view({data, data + size}) + "}");
  WebPFree(data);
  model.set("textures", "[{'source':0,'extensions':{'EXT_texture_webp':{'source':1}}}]");
  EXPECT_THAT(model.set_material(kColorTexture).load().images.at(0)->bytes,
              ElementsAre(10, 20, 30, 255));
}

TEST(GltfTexture, ResolvesFilesAndWarnsAboutMissingOnes) {
  GltfBuilder model;
  const auto file =
      model.directory.write_file("maps/old wood.png", encode_png(std::vector<uint8_t>{7}, 1, 1, 1));
  model.set_material(kColorTexture).set("textures", "[{'source':0}]");
  for (const std::string uri : {"maps/old%20wood.png", "C:\\\\work\\\\Maps\\\\Old Wood.PNG"}) {
    const Scene scene = model.set("images", "[{'uri':'" + uri + "'}]").load();
    EXPECT_EQ(scene.images.at(0)->bytes[0], 7);
    EXPECT_THAT(scene.source_files, Contains(file));
  }
  EXPECT_EQ(model.set("images", "[{'uri':'missing.png'}]").load().materials.at(0).color.texture,
            kInvalidIndex);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("missing.png")));
  model.set("images", "[{'uri':'data:image/png;base64,AAAA'}]").load();
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("(image 0)")));
}

TEST(GltfCamera, KeepsFileOrderAndIgnoresScale) {
  GltfBuilder model;
  model.set("cameras",
            "[{'type':'perspective','perspective':{'yfov':1.5707963,'znear':0.5,'aspectRatio':2}},"
            "{'type':'orthographic','orthographic':{'xmag':6,'ymag':2,'znear':0,'zfar':9}},"
            "{'type':'perspective','perspective':{'yfov':45,'znear':1}}]");
  model.set("nodes",
            "[{'mesh':0},{'camera':1},{'camera':2},"
            "{'camera':0,'translation':[1,2,3],'rotation':[0,1,0,0],'scale':[5,5,5]}]");
  const std::vector<Camera> cameras = model.load().cameras;
  ASSERT_EQ(cameras.size(), 2);
  EXPECT_NEAR(cameras[0].fov, 90, 1e-3F);
  EXPECT_EQ(cameras[0].aspect, 2);
  EXPECT_EQ(cameras[0].near_clip, 0.5F);
  EXPECT_THAT(transform_point(cameras[0].to_world, {1, 1, -1}), IsNear(0, 3, 4));
  EXPECT_TRUE(cameras[1].orthographic);
  EXPECT_EQ(cameras[1].ortho_extent, 4);
  EXPECT_EQ(cameras[1].aspect, 3);
  EXPECT_EQ(cameras[1].far_clip, 9);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("cameras[2]")));
}

TEST(GltfCamera, IsNotAffectedByVisibility) {
  GltfBuilder model;
  model.set("cameras", "[{'type':'perspective','perspective':{'yfov':1,'znear':1}}]");
  model.set("nodes",
            "[{'mesh':0},{'children':[2],'extensions':{'KHR_node_visibility':{'visible':false}}},"
            "{'camera':0,'mesh':0}]");
  const Scene scene = model.set("scenes", "[{'nodes':[2,1,0]}]").load();
  EXPECT_EQ(scene.cameras.size(), 1);
  EXPECT_EQ(scene.instances.size(), 1);
}

}  // namespace
}  // namespace tiletrace
