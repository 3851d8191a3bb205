// A material's parameters, as importers write them and devices read them.
#pragma once

#include "renderer/scene/texture.h"

namespace tiletrace {

// Each kind reads the listed parameters. For Conductor, Dielectric and Plastic, `roughness` is the
// microfacet alpha, and 0 is perfectly specular.
enum class MaterialKind : uint8_t {
  Diffuse,         // color
  Conductor,       // specular_color, eta, k, roughness, roughness_v, distribution
  Dielectric,      // color (transmitted), specular_color, ior, roughness(_v), distribution
  ThinDielectric,  // color (transmitted), specular_color, ior
  Plastic,         // color, specular_color, ior, roughness, distribution, nonlinear
  Principled,      // glTF 2.0's: color, metallic, roughness, specular, specular_color, ior,
                   // transmission, thin, clearcoat*, sheen_color, sheen_roughness, anisotropy*,
                   // iridescence*, diffuse_transmission*
  Disney,          // Mitsuba's "principled": color, metallic, roughness, ior, transmission,
                   // specular_tint, clearcoat, clearcoat_gloss, sheen, sheen_tint, flatness,
                   // anisotropy
  Unlit,           // emits `color` from both sides and reflects nothing
  Blend,           // `second` with probability `blend`, else `first`
  FrontAndBack,    // `first` on the front, `second` on the back
};

enum class Distribution : uint8_t { Ggx, Beckmann };

enum class AlphaMode : uint8_t {
  Opaque,
  Cutout,          // transparent where opacity < alpha_cutoff, for every ray
  Blend,           // opaque with probability `opacity`, for every ray
  NullScattering,  // Mitsuba's mask: scatters with probability `opacity`, but always emits, and may
                   // bound a medium
};

// The convention for normal maps, bump maps and anisotropy.
enum class TangentSpace : uint8_t {
  Gltf,     // the bitangent points up the image; bump heights are in units of the texture's width
  Mitsuba,  // the frame is right-handed; bump heights are in scene units; bumps cast shadows
};

struct Material {
  MaterialKind kind = MaterialKind::Diffuse;
  Distribution distribution = Distribution::Ggx;
  AlphaMode alpha_mode = AlphaMode::Opaque;
  bool two_sided = true;  // otherwise an opaque surface is black from behind
  bool emits_both_sides = false;
  bool vertex_colors = false;          // multiply `color` and `opacity` by the vertex colors
  bool nonlinear = false;              // each internal reflection in plastic is tinted
  bool thin = true;                    // transmission does not refract
  bool culls_back_faces = false;       // camera rays cross back faces
  bool is_hidden_from_camera = false;  // with culls_back_faces: they cross front faces too
  bool is_camera_only = false;         // all rays but camera rays cross the surface
  // As in Mitsuba's "path" integrator: a mask or thin glass blocks shadow rays, and crossing it is
  // a bounce.
  bool blocks_shadow_rays = false;
  bool has_absolute_ior = false;  // `ior` is relative to vacuum, not to the surrounding medium
  // The passes derive their albedo and metallic from `color` and `specular_color`.
  bool is_specular_glossiness = false;
  bool has_wireframe = false;      // camera rays see the polygon edges
  float ior = 1.5F;                // inside over outside
  uint32_t table = kInvalidIndex;  // set by the renderer: offset into SceneView::material_tables
  uint32_t layer_loss_table = kInvalidIndex;  // likewise, for a clear coat or sheen

  ColorInput color{{0.8F, 0.8F, 0.8F}};
  ColorInput emission;  // radiance from the front face
  ColorInput specular_color{{1, 1, 1}};
  ScalarInput roughness;
  ScalarInput roughness_v{-1};  // along the bitangent; a negative value means `roughness`
  ColorInput eta;               // with k, the complex IOR; the defaults give a perfect mirror
  ColorInput k{{1, 1, 1}};

  ScalarInput opacity{1};
  float alpha_cutoff = 0.5F;
  uint32_t medium = 0;  // set by the renderer: index of the interior medium, or 0

  ScalarInput metallic;
  ScalarInput specular{1};
  ScalarInput transmission;
  ScalarInput clearcoat;
  ScalarInput clearcoat_roughness;
  ScalarInput sheen_roughness;
  ColorInput sheen_color;
  ScalarInput anisotropy;
  // Radians from the tangent. The texture's red and green add a direction, as in glTF.
  ScalarInput anisotropy_rotation;

  ScalarInput diffuse_transmission;  // the fraction of the diffuse base that is transmitted
  ColorInput diffuse_transmission_color{{1, 1, 1}};
  ScalarInput iridescence;
  ScalarInput iridescence_thickness{1};        // interpolates the range
  Vec2 iridescence_thickness_range{100, 400};  // nanometers
  float iridescence_ior = 1.3F;

  ScalarInput specular_tint;
  ScalarInput clearcoat_gloss;
  ScalarInput sheen;
  ScalarInput sheen_tint;
  ScalarInput flatness;

  // Tangent-space normals, green pointing up the image; the value scales their x and y.
  ScalarInput normal_map{1};
  ScalarInput clearcoat_normal_map{1};
  ScalarInput bump_map{1};  // heights
  TangentSpace tangent_space = TangentSpace::Gltf;

  Vec3 absorption{0, 0, 0};  // coefficient of the interior medium, per unit length
  float dispersion = 0;      // of solid glass: 20 / Abbe number, as in glTF

  // Material indices for Blend and FrontAndBack, lower than this material's. The emission, opacity,
  // normal map and bump map of this material also apply.
  uint32_t first = kInvalidIndex;
  uint32_t second = kInvalidIndex;
  ScalarInput blend{0.5F};
};

}  // namespace tiletrace
