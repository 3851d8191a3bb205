// The features that a scene uses. Path-tracing code takes a feature mask as a template argument, so
// other features cost a scene no instructions or registers.
#pragma once

#include <cstdint>

namespace tiletrace {

// Sweep journals store the mask, so existing bits keep their positions.
using Features = uint32_t;

// Traversal.
constexpr Features kFeatureSpheres = 1U << 0;
constexpr Features kFeatureAlphaCutouts = 1U << 1;
constexpr Features kFeatureInstances = 1U << 2;

// Shading. With none of these, surfaces are diffuse, and lit by emissive meshes and a constant
// environment.
constexpr Features kFeatureTextures = 1U << 3;
constexpr Features kFeatureAnalyticBsdfs = 1U << 4;  // conductor, dielectric, plastic and mask
constexpr Features kFeaturePunctualAndEnvironmentLights = 1U << 5;
constexpr Features kFeaturePrincipledBsdf = 1U << 6;  // opaque and isotropic; also unlit materials
constexpr Features kFeatureTangentFrames = 1U << 7;   // normal maps, bump maps and anisotropy
constexpr Features kFeatureCoatSheenAndThinGlass = 1U << 8;
constexpr Features kFeatureSolidGlassAndAnisotropy = 1U << 9;  // in principled and Disney BSDFs
constexpr Features kFeatureVertexAttributes = 1U << 10;        // vertex colors and a second UV set
constexpr Features kFeatureAbsorption = 1U << 11;
constexpr Features kFeatureDisneyBsdf = 1U << 12;
constexpr Features kFeatureMaterialMixtures = 1U << 13;  // Blend and FrontAndBack
constexpr Features kFeatureIridescenceAndTranslucency = 1U << 14;
constexpr Features kFeatureShadowTransmittance = 1U << 15;  // thin glass and null surfaces
constexpr Features kFeatureLightProjections = 1U << 16;     // scaled or textured spots; scaled maps
constexpr Features kFeatureBackFaceCulling = 1U << 17;
constexpr Features kFeatureCapsules = 1U << 18;  // points and lines; also in traversal
constexpr Features kFeatureWireframe = 1U << 19;
constexpr Features kFeatureFloorAndBackground = 1U << 20;  // see floor.h

constexpr Features kTraversalFeatures =
    kFeatureSpheres | kFeatureAlphaCutouts | kFeatureInstances | kFeatureCapsules;
constexpr Features kShadowTraversalFeatures = kTraversalFeatures | kFeatureShadowTransmittance;
// With these, a path may have more segments than bounces.
constexpr Features kCrossingFeatures = kFeatureShadowTransmittance | kFeatureBackFaceCulling;
constexpr Features kAllFeatures = (1U << 21) - 1;

template <Features F>
constexpr bool kHasMicrofacets = (F & (kFeatureAnalyticBsdfs | kFeaturePrincipledBsdf)) != 0;

}  // namespace tiletrace
