#include "host/import/mesh/formats.h"

#include "tests/meshes/fixture.h"

namespace tiletrace {
namespace {

class Obj : public ModelTest {
 protected:
  Scene load_obj(const std::string& text) { return import_file("model.obj", text); }
  std::string get_obj_error(const std::string& text) { return get_error("model.obj", text); }
};

// Two faces at a right angle, which share vertices 1 and 2. The second is a quad.
const std::string kRightAngleVertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\n";

TEST_F(Obj, SyntaxVariantsGiveTheSameMesh) {
  const std::string original = kThreeVertices + "f 1 2 3\n";
  const std::vector<Vec3> expected = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
  for (const std::string& text :
       {original, "\xEF\xBB\xBF" + original, replace_all(original, "\n", "\r\n"),
        replace_all(original, "\n", "\r"), replace_all(original, "\n", " \n \n\t"),
        replace_all(original, " ", "\t "), replace_all(original, "v", "V"),
        replace_all(original, "\n", " # note\n"), replace_all(original, "\n", "#note\n"),
        replace_all(original, " ", " \\\r\n"), "# C:\\models\\\n" + original,
        original + '\0' + '\x1A', kThreeVertices + "F -3 -2 -1",
        "f 1// 2/ 3/0/0\n" + kThreeVertices,
        std::string(
            "v 0. .0 -0\nv +1 0e5 0 0.5\nv 0 10E-001 1e-60\nf 1 2 3\nl 1 2\np 1\ng\no a")}) {
    EXPECT_EQ(get_corners(load_obj(text)), expected) << text;
    EXPECT_THAT(warnings, IsEmpty()) << text;
  }
  EXPECT_EQ(get_corners(import_file("MODEL.OBJ", original)), expected);
}

TEST_F(Obj, ErrorsNameTheLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"f 1 2 4", "obj:4: vertex index 4 is out of range"},
      {"f 0 1 2", "obj:4: vertex index 0 is out of range: indices start at 1"},
      {"f -4 1 2\nv 0 0 0", "obj:4: vertex index -4"},
      {"f 1 2 4294967299", "obj:4: '4294967299' is not a face vertex"},
      {"f 1 2 3x", "obj:4: '3x'"},
      {"f 1 \\\r\n2 3\r\rv 1 2", "obj:7: a number is missing"},
      {"v nan 0 0\nf 1 2 4", "obj:4: the position of vertex 4 is not finite"},
      {"v x 0 0", "obj:4: 'x' is not a finite number"},
      {"v 0,5 0 0", "write decimals with a point"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(get_obj_error(kThreeVertices + text), HasSubstr(message));
  }
  EXPECT_THAT(get_obj_error("\xFF\xFEv"), HasSubstr("UTF-16"));
}

TEST_F(Obj, AnOutOfRangeAttributeIndexDropsTheAttributeOfItsFace) {
  const Scene result =
      load_obj(kThreeVertices + "vt 1 0\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/2\nf 3/1/1 2/-2/1 1/1/1");
  EXPECT_THAT(warnings, testing::UnorderedElementsAre(HasSubstr("obj:6: normal index 2"),
                                                      HasSubstr("obj:7: UV index -2")));
  const Mesh& mesh = get_first_mesh(result);
  for (int corner = 0; corner < 3; ++corner) {
    EXPECT_EQ(mesh.normals.at(mesh.triangles.at(0)[corner]), splat(0));
    EXPECT_EQ(mesh.uvs[0].at(mesh.triangles.at(0)[corner]).x, 1);
    EXPECT_EQ(mesh.normals.at(mesh.triangles.at(1)[corner]).z, 1);
    EXPECT_EQ(mesh.uvs[0].at(mesh.triangles.at(1)[corner]).x, 0);
  }
}

TEST_F(Obj, AnOutOfRangeVertexIndexDropsItsFace) {
  const Scene result = load_obj(
      kThreeVertices + "o a\nf 1 2 3\nf 1 2 3 9\no b\nf 0 1 2\no c\nf -4 1 2\nf 3 2 1\nf 1 2 3");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("obj:6: vertex index 9 is out of range")));
  ASSERT_EQ(result.shapes.size(), 2U);
  EXPECT_EQ(result.shapes[0].meshes.at(0).triangles.size(), 1U);
  EXPECT_EQ(result.shapes[1].meshes.at(0).triangles.size(), 2U);
  EXPECT_EQ(result.nodes.at(1).name, "c");
}

TEST_F(Obj, FileWithNothingToDrawIsAnError) {
  for (const std::string& text :
       {kThreeVertices + "vt 0 0", kThreeVertices + "f 1 2", std::string()}) {
    EXPECT_THAT(get_obj_error(text), HasSubstr("no surfaces"));
  }
}

TEST_F(Obj, RecoverableErrorsWarnOnce) {
  const Scene scene =
      load_obj(kThreeVertices + "vn -1.#IND00 nan 0\nf 1 2\nf 2 3\nf 1/1/1 2/2/1 3/3/1\n");
  EXPECT_EQ(get_first_mesh(scene).normals.at(0), splat(0));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr(":4: '-1.#IND00'"), HasSubstr(":5: skipped a face"),
                                    HasSubstr(":7: faces refer to UVs")));
}

TEST_F(Obj, TriangulationPreservesConcavitiesAndHoles) {
  EXPECT_EQ(compute_area(load_obj("v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4")), 4);
  EXPECT_EQ(compute_area(
                load_obj("v 0 0 0\nv 3 0 0\nv 3 0 3\nv 0 0 3\nv 1 0 1\nv 1 0 2\nv 2 0 2\nv 2 0 1\n"
                         "f 1 2 3 4 1 5 6 7 8 5")),
            8);
}

TEST_F(Obj, FacesWithoutNormalsAreFlat) {
  EXPECT_THAT(get_first_mesh(load_obj(kRightAngleVertices + "f 1 2 3\nf 2 1 4 5")).normals,
              IsEmpty());
  EXPECT_THAT(
      get_first_mesh(load_obj(kRightAngleVertices + "s off\nf 1 2 3\ns 0\nf 2 1 4 5")).normals,
      IsEmpty());
  EXPECT_EQ(
      get_first_mesh(load_obj(kRightAngleVertices + "s 1\nf 1 2 3\ns 2\nf 2 1 4 5")).normals.at(0),
      (Vec3{0, 0, 1}));
  const Scene mixed = load_obj(kRightAngleVertices + "vn 1 0 0\nf 1 2 3\ns 1\nf 2//1 1//1 4//1");
  EXPECT_EQ(get_first_mesh(mixed).normals.front(), splat(0));
  EXPECT_EQ(get_first_mesh(mixed).normals.back(), (Vec3{1, 0, 0}));
}

TEST_F(Obj, ASmoothingGroupSpansMaterials) {
  const Scene scene = load_obj(kRightAngleVertices + "s 1\nusemtl a\nf 1 2 3\nusemtl b\nf 2 1 4 5");
  EXPECT_LT(length(get_first_mesh(scene).normals.at(0) - normalize({0, 1, 1})), 1e-5);
  EXPECT_EQ(get_first_mesh(scene).normals.at(0), scene.shapes[0].meshes.at(1).normals.at(1));
}

TEST_F(Obj, VertexColorsAreTheBaseColor) {
  directory.write_file("m.mtl", "newmtl m\nKd 0 1 0");
  for (const std::string& vertices : {std::string("v 0 0 0 1 0.2 0\nv 1 0 0 0 0 1\nv 0 1 0\n"),
                                      std::string("v 0 0 0 255 51 0\nv 1 0 0 0 0 255\nv 0 1 0\n"),
                                      kThreeVertices + "#MRGB ffff3300\n#MRGB 000000ff\n"}) {
    const Scene scene = load_obj(vertices + "mtllib m.mtl\nusemtl m\nf 1 2 3");
    EXPECT_TRUE(scene.materials[0].vertex_colors);
    EXPECT_EQ(scene.materials[0].color.value, splat(1));
    const std::vector<Vec4>& colors = get_first_mesh(scene).colors;
    EXPECT_LT(length(xyz(colors.at(0)) - Vec3{1, 0.0331F, 0}), 1e-4);
    EXPECT_EQ(colors.at(2), (Vec4{0, 1, 0, 1}));
  }
}

TEST_F(Obj, ReadObjMeshWeldsCornersAndDoesNotFlipV) {
  const std::string text =
      "mtllib none.mtl\nv 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nvt 0 0.25\nvt 1 1\n"
      "s 1\nusemtl a\nf 1/1 2/1 3/1 4/1\nusemtl b\nf 1/1 2/2 3/1";
  EXPECT_EQ(get_first_mesh(load_obj(text)).uvs[0].at(0).y, 0.75F);
  Warnings strict(true);
  const Mesh mesh = read_obj_mesh(directory.get_path() / "model.obj", strict);
  EXPECT_EQ(mesh.triangles, (decltype(mesh.triangles){{0, 1, 2}, {0, 2, 3}, {0, 4, 2}}));
  EXPECT_EQ(mesh.uvs[0].at(0).y, 0.25F);
  EXPECT_THAT(mesh.normals, IsEmpty());
}

class Mtl : public Obj {
 protected:
  Material load_material(const std::string& statements, const std::string& header_comment = "") {
    directory.write_file("m.mtl", header_comment + "newmtl m\n" + statements);
    scene = load_obj(kThreeVertices + "mtllib m.mtl\nusemtl m\nf 1 2 3");
    return scene.materials.at(0);
  }

  Scene scene;
};

TEST_F(Mtl, DissolveOverridesTransparency) {
  EXPECT_EQ(load_material("d 0.25\nTr 0.5").opacity.value, 0.25F);
  EXPECT_EQ(load_material("Tr 0.5\nd 0.25").opacity.value, 0.25F);
  EXPECT_EQ(load_material("Tr 1\nd 0").opacity.value, 0);
  EXPECT_EQ(load_material("Tr 0.25").opacity.value, 0.75F);
  EXPECT_EQ(load_material("d 0.5").alpha_mode, AlphaMode::Blend);
  EXPECT_EQ(load_material("d 1\nTr 1").alpha_mode, AlphaMode::Opaque);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Mtl, Tr1WithoutDIsOpaqueWithAWarning) {
  EXPECT_EQ(load_material("Tr 1").alpha_mode, AlphaMode::Opaque);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("m.mtl:2: Tr 1")));
}

TEST_F(Mtl, D0IsIgnoredIfAllMaterialsHaveIt) {
  EXPECT_EQ(load_material("d 0").alpha_mode, AlphaMode::Opaque);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("d 0")));
  EXPECT_EQ(load_obj(kThreeVertices + "mtllib m.mtl\nf 1 2 3\nusemtl m\nf 1 2 3")
                .materials.at(1)
                .opacity.value,
            0);
}

TEST_F(Mtl, ResolvesPathVariants) {
  write_image("Maps/Old Oak #1.png");
  write_image("beside.png");
  write_image("textures/below.png");
  for (const std::string name :
       {"Maps\\Old Oak #1.png", "maps/OLD OAK #1.PNG", ".\\\\maps\\\\old_oak_#1.png",
        "\"Maps/Old Oak #1.png\"", "D:\\work\\maps\\Old Oak #1.png", "/home/me/Beside.png # note",
        "..\\gone\\beside.png", "below.png"}) {
    EXPECT_NE(load_material("map_Kd " + name).color.texture, kInvalidIndex) << name;
    EXPECT_THAT(warnings, IsEmpty());
  }
  directory.write_file("directory.png/file", "");
  EXPECT_EQ(load_material("map_Kd directory.png").color.texture, kInvalidIndex);
  EXPECT_EQ(load_material("map_Kd /dev/null").color.texture, kInvalidIndex);
}

TEST_F(Mtl, LibrariesAndNamesMayContainSpaces) {
  directory.write_file("my first.mtl", "newmtl Material #25\nKd 0.25\nnewmtl Material #26\nKd 0.5");
  directory.write_file("sub/Second.MTL", "\xEF\xBB\xBFnewmtl  Oak \rKd 0.75");
  scene = load_obj(kThreeVertices + "mtllib my first.mtl sub\\second.mtl # note\n" +
                   "usemtl Material #26\nf 1 2 3\nusemtl oak # note\nf 1 2 3");
  EXPECT_EQ(scene.materials.at(0).color.value, splat(0.5F));
  EXPECT_EQ(scene.materials.at(1).color.value, splat(0.75F));
  EXPECT_EQ(scene.source_files.size(), 3U);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Mtl, KeywordsMayBeInAnyCase) {
  write_image("a.png");
  const Material result = load_material("KD 0.5 0.25 1 # note\n\tmap_kd a.png");
  EXPECT_EQ(result.color.value, (Vec3{0.5F, 0.25F, 1}));
  EXPECT_TRUE(scene.textures.at(result.color.texture).srgb);
}

TEST_F(Mtl, ATextureIsUnscaledByAGrayOrMissingKd) {
  write_image("a.png");
  for (const std::string gray : {"0 0 0", "0.2", "0.588 0.588 0.588", "0.8 0.8 0.799"})
    EXPECT_EQ(load_material("map_Kd a.png\nKd " + gray).color.value, splat(1));
  EXPECT_EQ(load_material("Kd 0.5\nmap_Kd gone.png").color.value, splat(0.5F));
  EXPECT_EQ(load_material("map_Kd a.png\nmap_Ks ./A.png").color.value, splat(1));
  EXPECT_EQ(scene.images.size(), 1U);
}

TEST_F(Mtl, AnAmbientMapIsUsedOnlyIfNothingElseGivesAColor) {
  write_image("a.png");
  EXPECT_EQ(load_material("Kd 1 1 1\nmap_Ka a.png").color.texture, 0U);
  EXPECT_EQ(load_material("Kd 1 0 0\nmap_Ka a.png").color.texture, kInvalidIndex);
}

TEST_F(Mtl, AFileWithoutNewmtlAppliesToAllFaces) {
  directory.write_file("m.mtl", "Kd 0.25");
  scene = load_obj(kThreeVertices + "mtllib m.mtl\nf 1 2 3\nusemtl a\nf 1 2 3");
  EXPECT_EQ(scene.materials.at(0).color.value, splat(0.25F));
  EXPECT_EQ(scene.materials.at(1).color.value, splat(0.25F));
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_EQ(load_material("Kd 0.5", "Kd 0.25\n").color.value, splat(0.5F));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("m.mtl:1: ignored 'Kd' before the first newmtl")));
}

TEST_F(Mtl, AZeroExponentHasNoHighlight) {
  EXPECT_EQ(load_material("Kd 0.75\nKs 1\nNs 0\nillum 2").kind, MaterialKind::Diffuse);
  EXPECT_EQ(load_material("Kd 0.75\nKs 1\nNs 10\nillum 2").kind, MaterialKind::Principled);
  EXPECT_EQ(load_material("Ks 0.5\nNs 0", "# Blender MTL File\n").kind, MaterialKind::Principled);
  EXPECT_EQ(load_material("Kd 0\nKs 1\nNs 0\nillum 3").metallic.value, 1);
}

TEST_F(Mtl, DetectsGlassFromIllumAndNi) {
  for (const std::string maya_statements : {"Ni 1.00", "Ni 1.50\nKs 0.5 0.5 0.5"}) {
    const Material result = load_material("illum 4\nKd 0.5 0.5 0.5\nTf 1 1 1\n" + maya_statements);
    EXPECT_EQ(result.transmission.value, 0);
    EXPECT_EQ(result.alpha_mode, AlphaMode::Opaque);
  }
  EXPECT_NEAR(load_material("illum 4\nTf 0.25 0.25 0.25\nNi 1").opacity.value, 0.25, 1e-6);
  const Material glass =
      load_material("illum 7\nKd 0 0 0\nTf 0.5 0.25 0.5\nNi 1.33\nNs 200\nd 0.1");
  EXPECT_EQ(glass.transmission.value, 1);
  EXPECT_TRUE(glass.thin);  // the model is one triangle
  EXPECT_TRUE(glass.has_absolute_ior);
  EXPECT_FLOAT_EQ(glass.ior, 1.33F);
  EXPECT_EQ(glass.roughness.value, 0);
  EXPECT_EQ(glass.color.value, (Vec3{1, 0.5F, 1}));
  EXPECT_EQ(glass.alpha_mode, AlphaMode::Opaque);
}

TEST_F(Mtl, KdAloneIsLambertianOnBothSides) {
  for (const std::string remaining :
       {"", "Ks 0 0 0\nNs 10\nNi 1.5\nillum 2", "Ks 1 1 1\nillum 1"}) {
    const Material result = load_material("Kd 0.5 0.5 0.5\n" + remaining);
    EXPECT_EQ(result.kind, MaterialKind::Diffuse);
    EXPECT_EQ(result.color.value, splat(0.5F));
    EXPECT_TRUE(result.two_sided);
  }
}

TEST_F(Mtl, SpecularAndMirrorMaterials) {
  const Material phong = load_material("Kd 0.5\nKs 0.25\nNs 30\nNi 1");
  EXPECT_EQ(phong.kind, MaterialKind::Principled);
  EXPECT_FLOAT_EQ(phong.roughness.value, 0.5F);
  EXPECT_EQ(phong.specular.value, 0.5F);
  EXPECT_EQ(phong.ior, 1.5F);
  EXPECT_FLOAT_EQ(load_material("Ks 0.5\nNs 640", "# Blender 4.1 MTL File\n").roughness.value,
                  0.2F);
  const Material mirror = load_material("Kd 0.01\nKs 0.75\nNs 1000\nillum 5");
  EXPECT_EQ(mirror.metallic.value, 1);
  EXPECT_EQ(mirror.roughness.value, 0);
  EXPECT_EQ(mirror.color.value, splat(0.75F));
}

TEST_F(Mtl, KeEmitsFromTheFront) {
  const Material emitter = load_material("Kd 0 0 0\nKs 0 0 0\nKe 17 12 4\nillum 1");
  EXPECT_EQ(emitter.kind, MaterialKind::Diffuse);
  EXPECT_EQ(emitter.color.value, splat(0));
  EXPECT_EQ(emitter.emission.value, (Vec3{17, 12, 4}));
  EXPECT_FALSE(emitter.emits_both_sides);
  write_image("a.png");
  EXPECT_EQ(load_material("Ke 0 0 0\nmap_Ke a.png").emission.value, splat(1));
  EXPECT_EQ(scene.materials[0].emission.texture, 0U);
  EXPECT_EQ(load_material("Ke 1 1 1\nmap_Ke gone.png").emission.value, splat(0));
}

TEST_F(Mtl, PhysicallyBasedParameters) {
  write_image("a.png");
  const Material result = load_material("Pr 0.25\nPm 0.5\nPc 0.75\nPcr 0.125\nnorm -bm 2 a.png");
  EXPECT_EQ(result.kind, MaterialKind::Principled);
  EXPECT_EQ(result.roughness.value, 0.25F);
  EXPECT_EQ(result.metallic.value, 0.5F);
  EXPECT_EQ(result.clearcoat.value, 0.75F);
  EXPECT_EQ(result.clearcoat_roughness.value, 0.125F);
  EXPECT_EQ(result.normal_map.value, 2);
  EXPECT_FALSE(scene.textures.at(result.normal_map.texture).srgb);
}

TEST_F(Mtl, ABumpMapIsClassifiedByItsTexels) {
  write_image("gray.png", "\x80\x80\x80");
  write_image("brick.png", "\xB0\x50\x30");
  write_image("normals.png", "\x80\x90\xFC");
  const float height = load_material("bump brick.png").bump_map.value;
  EXPECT_NE(scene.materials[0].bump_map.texture, kInvalidIndex);
  const Material heights = load_material("map_Bump -s 2 4 -o 0.5 0.25 gray.png -bm 2");
  EXPECT_EQ(heights.bump_map.value, 2 * height);
  EXPECT_EQ(heights.normal_map.texture, kInvalidIndex);
  // The file's (1, 1) is the scene's (1, 0), and must map to the file's (2.5, 4.25).
  const Texture texture = scene.textures.at(heights.bump_map.texture);
  EXPECT_EQ(texture.u_axis + texture.offset, (Vec2{2.5F, 1 - 4.25F}));
  EXPECT_EQ(texture.v_axis, (Vec2{0, 4}));
  const Material normals = load_material("map_bump -bm 0.5 normals.png");
  EXPECT_EQ(normals.bump_map.texture, kInvalidIndex);
  EXPECT_EQ(normals.normal_map.texture, 0U);
  EXPECT_EQ(normals.normal_map.value, 0.5F);
}

TEST_F(Mtl, AnOpacityMapReadsAlphaIfThereIsAny) {
  write_image("mask.png");
  directory.write_file("leaf.tga",
                       std::string("\0\0\2\0\0\0\0\0\0\0\0\0\1\0\1\0\x20\x08", 18) + "abcd");
  EXPECT_EQ(load_material("map_d mask.png").alpha_mode, AlphaMode::Blend);
  EXPECT_EQ(scene.textures.at(0).channel, Channel::Luminance);
  load_material("map_d leaf.tga");
  EXPECT_EQ(scene.textures.at(0).channel, Channel::Alpha);
}

TEST_F(Mtl, MissingInputsGiveADefaultAndOneWarning) {
  const Vec3 gray = Material().color.value;
  EXPECT_EQ(load_material("Kd 0 0 0\nmap_Kd gone.png\nmap_Ks gone.png").color.value, gray);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("m.mtl:3: cannot find the image 'gone.png'")));
  directory.write_file("broken.png", "\x89PNG");
  EXPECT_EQ(load_material("map_Kd broken.png\nbump broken.png").color.texture, kInvalidIndex);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("broken.png")));
  EXPECT_EQ(load_material("Kd 0,5 0,5 0,5").color.value, gray);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("m.mtl:2: '0,5'")));

  scene = load_obj(kThreeVertices + "mtllib gone.mtl\nusemtl a\nf 1 2 3\nusemtl b\nf 1 2 3");
  EXPECT_EQ(scene.materials.at(1).color.value, gray);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("obj:4: cannot find the material file 'gone.mtl'")));
  Warnings strict(true);
  EXPECT_THROW(import_scene(directory.get_path() / "model.obj", {}, strict), Error);
}

}  // namespace
}  // namespace tiletrace
