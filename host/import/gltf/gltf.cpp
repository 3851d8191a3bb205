#include "host/import/gltf/gltf.h"

#include <algorithm>

#include "host/import/gltf/light_units.h"
#include "host/import/gltf/nodes.h"
#include "host/import/gltf/uri.h"
#include "host/import/gltf/variants.h"
#include "host/scene/tangents.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

constexpr std::string_view kSupportedExtensions[] = {
    "EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "EXT_texture_avif", "EXT_texture_webp",
    "KHR_draco_mesh_compression", "KHR_lights_punctual", "KHR_materials_anisotropy",
    "KHR_materials_clearcoat", "KHR_materials_diffuse_transmission", "KHR_materials_dispersion",
    "KHR_materials_emissive_strength", "KHR_materials_ior", "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness", "KHR_materials_sheen", "KHR_materials_specular",
    "KHR_materials_transmission", "KHR_materials_unlit", "KHR_materials_variants",
    "KHR_materials_volume", "KHR_mesh_quantization", "KHR_node_visibility", "KHR_texture_transform",
    // These do not affect a still image of the file's default state.
    "KHR_animation_pointer", "KHR_xmp", "KHR_xmp_json_ld"};

void check_extensions(const gltf::Document& document) {
  for (const gltf::Json& name : document["extensionsRequired"].get_elements()) {
    if (std::ranges::count(kSupportedExtensions, name.get_string()) > 0) continue;
    const std::string_view advice =
        name.get_string() == "KHR_texture_basisu"
            ? "; convert its KTX2 textures with 'gltf-transform ktxdecompress IN.glb OUT.glb'"
            : "";
    name.throw_error("is {}, which is not supported{}", quote_excerpt(name.get_string()), advice);
  }
  document.read_optional("extensionsUsed is ignored", [&] {
    for (const gltf::Json& name : document["extensionsUsed"].get_elements()) {
      if (std::ranges::count(kSupportedExtensions, name.get_string()) > 0) continue;
      document.add_warning("the extension " + quote_excerpt(name.get_string()) + " is ignored");
    }
  });
}

// Also records the files that the scene does not use, whose entries may be malformed.
void find_referenced_files(const gltf::Document& document, FileResolver& resolver) {
  for (const std::string_view key : {"images", "buffers"}) {
    for (const gltf::Json& entry : document[key].get_elements()) {
      try {
        if (!entry["uri"] || gltf::is_data_uri(entry["uri"])) continue;
        resolver.find_file(gltf::make_file_reference(entry["uri"], document));
      } catch (const Error&) {
        continue;
      }
    }
  }
}

}  // namespace

Scene import_gltf(const std::filesystem::path& path, const ImportOptions& options,
                  Warnings& warnings) {
  const gltf::Document document(path, *options.resolver, warnings, options.color_attribute);
  check_extensions(document);
  gltf::Hierarchy hierarchy = gltf::read_hierarchy(document, options.origin);

  Scene scene;
  const std::shared_ptr<Rig> rig =
      options.loads_animation ? gltf::read_rig(document, hierarchy, options.origin) : nullptr;
  if (rig) {
    hierarchy.rig_index = 0;
    scene.rigs.push_back({rig});
  }
  scene.cameras = gltf::read_cameras(document, hierarchy);
  scene.punctual_lights = gltf::read_punctual_lights(document, hierarchy);
  scene.variant_names = gltf::read_variant_names(document);
  const uint32_t variant = gltf::find_variant(scene.variant_names, options.variant, {path});
  gltf::load_shapes(document, hierarchy, variant, options.keeps_uvs, scene, rig.get());
  add_missing_tangents(scene);
  gltf::convert_light_units(scene, document["asset"]["generator"].get_string(""));
  for (auto& buffer : document.get_opened_files()) scene.source_files.push_back(std::move(buffer));
  document.read_optional("it is ignored",
                         [&] { find_referenced_files(document, *options.resolver); });
  return scene;
}

}  // namespace tiletrace
