#include "host/import/mitsuba/mitsuba.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "host/import/mitsuba/shapes.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {
namespace mitsuba {
namespace {

// Mitsuba's "depth" is measured along the ray, so it is the distance pass.
constexpr std::pair<std::string_view, std::string_view> kPassByAovType[] = {
    {"depth", "distance"},   {"position", "position"}, {"uv", "uv"},
    {"sh_normal", "normal"}, {"albedo", "albedo"},     {"shape_index", "object"}};

// The parameter "aovs" is a list of NAME:TYPE.
void read_aovs(const Element& integrator, Context& context) {
  const Element& parameter = integrator.get_parameter("aovs");
  std::string list = parameter.get_attribute("value");
  std::ranges::replace(list, ',', ' ');
  std::string& passes = context.scene.settings.passes;
  std::string_view remaining = list;
  for (auto entry = consume_word(remaining); !entry.empty(); entry = consume_word(remaining)) {
    const size_t colon = entry.find(':');
    if (colon == std::string_view::npos) {
      parameter.throw_error("aovs: expected NAME:TYPE, not {}", quote_excerpt(entry));
    }
    const auto* found = std::ranges::find(kPassByAovType, entry.substr(colon + 1),
                                          [](const auto& row) { return row.first; });
    if (found == std::end(kPassByAovType)) {
      context.add_warning(
          parameter, fmt::format("the AOV {} is not supported; ignoring it", quote_excerpt(entry)));
    } else {
      passes.append(passes.empty() ? "" : ",").append(found->second);
    }
  }
}

// Integrators such as aov and moment wrap the one that renders the image.
const Element& find_innermost_integrator(const Element& integrator, Context& context) {
  const Element* inner = &integrator;
  for (uint32_t depth = 0; !inner->find_objects("integrator").empty(); ++depth) {
    if (depth == limits::kMaxNodeDepth) inner->throw_error("integrators form a reference cycle");
    if (inner->get_type() == "aov") {
      read_aovs(*inner, context);
    } else {
      context.warn_unsupported(*inner, "using the integrator inside it");
    }
    inner = inner->find_objects("integrator").front();
  }
  return *inner;
}

void read_direct_sample_counts(const Element& integrator, Context& context) {
  const int64_t default_count = integrator.get_integer("shading_samples", 1, 0, INT32_MAX);
  context.emitter_sample_count =
      integrator.get_integer("emitter_samples", default_count, 0, INT32_MAX);
  context.bsdf_sample_count = integrator.get_integer("bsdf_samples", default_count, 0, INT32_MAX);
  if (context.emitter_sample_count + context.bsdf_sample_count == 0)
    integrator.throw_error("emitter_samples and bsdf_samples cannot both be 0");
}

void read_integrator(const Element& integrator, Context& context) {
  const std::string& type = integrator.get_type();
  SceneSettings& settings = context.scene.settings;
  context.is_volumetric = type.find("volpath") != std::string::npos;
  settings.hide_emitters = integrator.get_boolean("hide_emitters", false);
  // Mitsuba counts a path's segments, and -1 sets no limit.
  const int64_t depth =
      integrator.get_integer("max_depth", type == "direct" ? 2 : -1, -1, INT32_MAX);
  if (depth == 0) integrator.throw_error("max_depth must be positive or -1, not 0");
  if (depth > 0) settings.max_bounces = min(uint32_t(depth - 1), limits::kMaxBounceCount);
  if (type == "direct") read_direct_sample_counts(integrator, context);
  integrator.ignore_parameters({"rr_depth", "block_size", "samples_per_pass", "timeout",
                                "use_spectral_mis", "strict_normals"});
  if (type == "aov") return read_aovs(integrator, context);
  if (!context.is_volumetric && type != "path" && type != "direct" && type != "prb") {
    context.warn_unsupported(integrator, "tracing paths from the camera");
  }
}

void read_scene(Context& context) {
  const Element& root = context.document.get_root();
  Scene& scene = context.scene;
  if (const Element* integrator = root.find_object("integrator")) {
    read_integrator(find_innermost_integrator(*integrator, context), context);
  }
  for (const Element* sensor : root.find_objects("sensor")) read_sensor(*sensor, context);
  for (const Element* emitter : root.find_objects("emitter")) read_emitter(*emitter, context);
  // A visible environment fills Mitsuba's alpha channel.
  if (scene.environment && !scene.settings.hide_emitters) scene.settings.transparent = false;

  ShapeReader shapes(context);
  for (const Element* shape : root.find_objects("shape")) shapes.read_shape(*shape);
  finish_scaled_emitter(context);
  report_unread(root, context.warnings);
  tbb::parallel_invoke([&] { context.images.load_images(scene); }, [&] { shapes.load_meshes(); });
}

// Includes the files of elements that nothing reads.
void find_named_files(const Document& document, const Element& element) {
  const std::string* name =
      element.find_attribute(element.name == "filename" ? "value" : "filename");
  if (name != nullptr) {
    const bool is_image = !is_scene_file(*name);
    using Kind = FileReference::Kind;
    document.get_resolver().find_file(
        document.make_reference(*name, element, is_image ? Kind::Exported : Kind::Exact));
  }
  for (const Element& child : element.children) find_named_files(document, child);
}

void apply_conventions(Scene& scene, bool is_volumetric) {
  for (Shape& shape : scene.shapes) {
    for (Mesh& mesh : shape.meshes) mesh.raw_normals = true;
    for (Sphere& sphere : shape.spheres) sphere.raw_normals = true;
  }
  for (Sphere& sphere : scene.spheres) sphere.raw_normals = true;
  for (Material& material : scene.materials) {
    material.tangent_space = TangentSpace::Mitsuba;
    material.blocks_shadow_rays = !is_volumetric;
  }
  scene.settings.environment_rows_at_poles = true;
}

}  // namespace
}  // namespace mitsuba

std::vector<std::filesystem::path> list_mitsuba_dependencies(const std::filesystem::path& path,
                                                             ImportOptions options) {
  FileResolver resolver(path, options.read_policy);
  options.resolver = &resolver;
  Warnings ignored_warnings;
  const mitsuba::Document document(path, options, ignored_warnings);
  mitsuba::find_named_files(document, document.get_root());
  return {resolver.get_named_files().begin(), resolver.get_named_files().end()};
}

Scene import_mitsuba(const std::filesystem::path& path, const ImportOptions& options,
                     Warnings& warnings) {
  const mitsuba::Document document(path, options, warnings);
  Scene scene;
  scene.settings.default_lighting = false;
  scene.settings.is_up_axis_known = false;
  scene.settings.max_bounces = limits::kMaxBounceCount;
  scene.source_files.assign(document.get_files().begin(), document.get_files().end());
  mitsuba::Context context{document, warnings, scene, options.camera_index, options.camera_name};
  mitsuba::read_scene(context);
  mitsuba::apply_conventions(scene, context.is_volumetric);
  mitsuba::find_named_files(document, document.get_root());
  return scene;
}

}  // namespace tiletrace
