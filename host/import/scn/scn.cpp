#include "host/import/scn/scn.h"

#include <fmt/core.h>

#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

// The format is a token stream, in which line ends are not significant.
class Tokenizer {
 public:
  Tokenizer(const std::filesystem::path& path, std::string_view text)
      : path_(path), text_(skip_bom(text)), remaining_(text_) {}

  std::string_view read_token() { return last_token_ = consume_word(remaining_); }

  // The location of the last token.
  Location get_location() const {
    return {path_, get_line_number(text_, last_token_.data() - text_.data())};
  }

  void expect_keyword(const std::string& keyword) {
    if (equals_ignoring_case(read_token(), keyword)) return;
    throw Error(get_location(),
                "expected '" + keyword + "', but found " +
                    (last_token_.empty() ? "the end of the file" : quote_excerpt(last_token_)));
  }

  float read_number() {
    if (const std::optional<float> value = parse_float(read_token())) return *value;
    throw Error(get_location(), last_token_.empty() ? "the file ends before a number"
                                                    : describe_invalid_number(last_token_));
  }

  Vec3 read_vector() { return {read_number(), read_number(), read_number()}; }

  bool is_at_end() const { return trim_whitespace(remaining_).empty(); }

 private:
  const std::filesystem::path& path_;
  std::string_view text_;
  std::string_view remaining_;
  std::string_view last_token_;
};

Camera read_camera(Tokenizer& tokens) {
  tokens.expect_keyword("camera");
  const Vec3 eye = tokens.read_vector();
  const Vec3 forward = normalize_or(tokens.read_vector() - eye, splat(0));
  if (forward == splat(0))
    throw Error(tokens.get_location(), "the camera's eye and target are the same point");
  const bool is_vertical = fabsf(forward.x) + fabsf(forward.z) < 1e-6F;
  Camera camera;
  camera.to_world = make_translation(eye) *
                    look_at(splat(0), forward, is_vertical ? Vec3{0, 0, -1} : Vec3{0, 1, 0});
  // SmallptGPU takes 45 degrees, in radians, as the height of the window at distance 1.
  camera.fov = 2 * atanf(kPi / 8) / radians(1);
  camera.near_clip = 0.1F;
  return camera;
}

Material read_material(Tokenizer& tokens) {
  const Vec3 emission = tokens.read_vector();
  const Vec3 color = tokens.read_vector();
  if (min_component(min(emission, color)) < 0)
    throw Error(tokens.get_location(), "the sphere's emission or color is negative");
  const float kind = tokens.read_number();
  if (kind != 0 && kind != 1 && kind != 2) {
    throw Error(tokens.get_location(),
                fmt::format("material {} must be 0 (diffuse), 1 (mirror) or 2 (glass)", kind));
  }
  Material material;
  if (max_component(emission) > 0) {
    // Paths end at an emitter. SmallptGPU's direct lighting omits the diffuse lobe's 1 / pi.
    material.color = {splat(0)};
    material.emission = {emission * kPi};
    return material;
  }
  material.color = material.specular_color = {color};
  if (kind == 1) material.kind = MaterialKind::Conductor;
  if (kind == 2) material.kind = MaterialKind::Dielectric;
  material.thin = false;
  return material;
}

void read_sphere(Tokenizer& tokens, Scene& scene) {
  tokens.expect_keyword("sphere");
  Sphere sphere;
  sphere.radius = tokens.read_number();
  if (sphere.radius <= 0)
    throw Error(tokens.get_location(), fmt::format("radius {} must be positive", sphere.radius));
  sphere.center = tokens.read_vector();
  sphere.material = uint32_t(scene.materials.size());
  scene.materials.push_back(read_material(tokens));
  // An emitter that encloses the camera emits inward, like an environment light.
  sphere.flip_normals = max_component(scene.materials.back().emission.value) > 0 &&
                        length(scene.cameras[0].to_world.origin - sphere.center) < sphere.radius;
  scene.spheres.push_back(sphere);
}

}  // namespace

Scene import_scn(const std::filesystem::path& path, const ImportOptions&, Warnings& warnings) {
  const MappedFile file(path);
  Tokenizer tokens(path, file.get_text());
  Scene scene;
  scene.settings.width = 640;
  scene.settings.height = 480;
  scene.settings.max_bounces = 7;
  scene.settings.default_lighting = false;
  scene.cameras.push_back(read_camera(tokens));

  tokens.expect_keyword("size");
  const std::optional<int64_t> sphere_count = parse_integer(tokens.read_token());
  if (!sphere_count || *sphere_count < 1)
    throw Error(tokens.get_location(), "size must be a positive integer");
  for (int64_t i = 0; i < *sphere_count; ++i) {
    if (tokens.is_at_end())
      throw Error(tokens.get_location(),
                  fmt::format("size is {}, but the file ends after {} spheres", *sphere_count, i));
    read_sphere(tokens, scene);
  }
  if (!tokens.read_token().empty())
    warnings.add(tokens.get_location(),
                 fmt::format("size is {}; ignoring the remaining text", *sphere_count));
  return scene;
}

}  // namespace tiletrace
