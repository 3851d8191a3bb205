// The public interface of tiletrace. Every failure throws a std::runtime_error whose text names the
// cause; nothing is printed. A Job or an EditableScene belongs to one thread at a time.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#define TILETRACE_EXPORT __attribute__((visibility("default")))

namespace tiletrace {

// glTF's metallic-roughness model, in linear color.
struct PbrMaterial {
  std::array<float, 3> color{0.8F, 0.8F, 0.8F};  // this and the next three range from 0 to 1
  float metallic = 0;
  float roughness = 0.5F;
  float transmission = 0;  // 1 makes a closed mesh solid glass
  float ior = 1.5F;
  std::array<float, 3> emission{0, 0, 0};  // radiance from the front face
};

// The world is right-handed, with +y up. Front faces wind counter-clockwise.
struct TriangleMesh {
  std::vector<std::array<float, 3>> positions;
  std::vector<std::array<float, 3>> normals;  // one per position, or none for flat faces
  std::vector<std::array<uint32_t, 3>> triangles;
  PbrMaterial material;
};

// Each is optional, and runs on the thread that called the method.
struct Callbacks {
  // Receives the completed fraction, starting with 0 once the scene is loaded. Returning false
  // stops the render.
  std::function<bool(double)> progress;
  // A non-fatal error in the scene, such as a missing texture.
  std::function<void(const std::string&)> warning;
  // An informational message, such as about a fallback to the CPU because there is no GPU.
  std::function<void(const std::string&)> note;
};

struct RenderSummary {
  bool complete = false;  // false if `progress` stopped it
  std::string device;
  double samples = 0;           // per pixel, on average
  std::optional<double> noise;  // the estimate of an adaptive render
  double paths_per_second = 0;
  double render_seconds = 0;
  double total_seconds = 0;
  // The file that the option "output" wrote. A stopped render goes to NAME.partial.EXT instead.
  std::filesystem::path image_file;
};

// An image in memory. Copies share their pixels.
class TILETRACE_EXPORT Rendering {
 public:
  uint32_t width() const;
  uint32_t height() const;
  // Linear RGBA with premultiplied alpha, the top row first, before exposure and tone mapping.
  std::span<const float> pixels() const;
  const RenderSummary& summary() const;

  // Applies the job's exposure and tone map. The extension picks the format: .png, .jpg, .exr,
  // .hdr or .pfm.
  void write(const std::filesystem::path& file) const;

 private:
  friend class EditableScene;
  friend class Job;
  struct State;
  explicit Rendering(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

// A scene and its options. It keeps its device open from one render to the next.
class TILETRACE_EXPORT Job {
 public:
  // A scene or a config file, which each render reloads.
  explicit Job(const std::filesystem::path& file);
  // The camera frames the meshes, which get default lighting unless their emission suffices.
  explicit Job(std::span<const TriangleMesh> meshes);
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;
  ~Job();

  // Any option of `tiletrace render`, by its long name without the dashes: set("size", "640x480").
  // A switch takes "true" or "false". Later values override earlier ones, and a config file's.
  Job& set(const std::string& name, const std::string& value);

  Rendering render(const Callbacks& callbacks = {});

 private:
  friend class EditableScene;
  struct State;
  std::unique_ptr<State> state_;
};

// An affine transform of column vectors, stored by rows.
using Matrix4 = std::array<std::array<float, 4>, 4>;
constexpr Matrix4 kIdentityMatrix{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

// Linear RGBA, the top row first. The methods that take one copy it.
struct ImageView {
  uint32_t width = 0;
  uint32_t height = 0;
  std::span<const float> pixels;
};

struct LightDescription {
  enum class Kind : uint8_t { Point, Spot, Sun };

  Kind kind = Kind::Point;
  std::array<float, 3> strength{1, 1, 1};  // radiant intensity; for a sun, irradiance
  std::array<float, 3> position{0, 0, 0};
  std::array<float, 3> direction{0, -1, 0};  // of propagation
  float inner_angle = 0;                     // of a spot light, in degrees from its axis
  float outer_angle = 45;
};

struct ObjectDescription {
  std::string name;
  std::string parent;  // empty for a root
};

// A scene that is loaded once and stays on the device. The next render applies the edits, at a cost
// in proportion to what changed. An edit that throws has changed nothing.
class TILETRACE_EXPORT EditableScene {
 public:
  // Loads the job's scene with the job's options. The job is not needed afterward.
  explicit EditableScene(const Job& job, const Callbacks& callbacks = {});
  EditableScene(EditableScene&& other) noexcept;
  EditableScene& operator=(EditableScene&& other) noexcept;
  ~EditableScene();

  std::vector<ObjectDescription> list_objects() const;
  std::vector<std::string> list_materials() const;

  // The following edits include the object's descendants. An object's first edit makes it dynamic,
  // which rebuilds the rest of the scene once.
  void make_dynamic(const std::string& object);
  Matrix4 get_transform(const std::string& object) const;
  void set_transform(const std::string& object, const Matrix4& to_world);
  void set_visible(const std::string& object, bool is_visible);
  void assign_material(const std::string& object, const std::string& material);
  void remove_object(const std::string& object);

  // The mesh's material gets the object's name, and replaces any material of that name.
  void add_object(const std::string& object, const TriangleMesh& mesh,
                  const Matrix4& to_world = kIdentityMatrix);

  // In the object's own space. Without `normals`, a smooth mesh gets new ones.
  std::vector<std::array<float, 3>> get_positions(const std::string& object) const;
  void set_vertices(const std::string& object, std::span<const std::array<float, 3>> positions,
                    std::span<const std::array<float, 3>> normals = {});
  // As set_vertices, from arrays in the memory of that CUDA device. They are copied after the work
  // on its legacy default stream, and may be freed on return.
  void set_gpu_vertices(const std::string& object, int gpu_index,
                        std::span<const std::array<float, 3>> positions,
                        std::span<const std::array<float, 3>> normals = {});

  // Adds a material, or replaces all of one, textures included.
  void set_material(const std::string& material, const PbrMaterial& value);
  // These two keep the material's other parameters. An empty image removes the texture.
  void set_base_color(const std::string& material, const std::array<float, 3>& color);
  void set_color_texture(const std::string& material, const ImageView& image);

  // Replaces all point lights, spot lights and suns.
  void set_lights(std::span<const LightDescription> lights);
  // `color` multiplies the latitude-longitude image, if that is not empty.
  void set_environment(const std::array<float, 3>& color, const ImageView& image = {});
  void set_environment_rotation(float degrees);  // about +y

  // As Job::set, for the options of the camera, of sampling and of the image.
  EditableScene& set(const std::string& name, const std::string& value);

  Rendering render(const Callbacks& callbacks = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tiletrace
