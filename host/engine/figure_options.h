// The options for figures: --material, --color-by and --wireframe, and those that refine them.
#pragma once

#include "host/engine/render_options.h"
#include "renderer/integrator/path.h"

namespace tiletrace {

// Each of these throws UsageError.
Vec3 parse_material_color(std::string_view text);
Vec3 parse_unit_color(std::string_view text);  // R,G,B or one gray value, from 0 to 1
std::array<float, 2> parse_color_range(std::string_view text);

OptionBinding<RenderOptions> bind_color_attribute();
OptionBinding<RenderOptions> bind_colormap();
OptionBinding<RenderOptions> bind_point_radius();

// Changes the materials of the entire scene, which is already rotated to +y up.
void apply_figure_options(Scene& scene, const RenderOptions& options, const Location& location);

WireframeStyle get_wireframe_style(const RenderOptions& options);

}  // namespace tiletrace
