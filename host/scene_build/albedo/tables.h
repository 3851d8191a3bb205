// Precomputes the directional albedos that materials read (renderer/materials/albedo_table.h).
#pragma once

#include <span>
#include <vector>

#include "host/scene_build/albedo/table_cache.h"
#include "renderer/scene/material.h"

namespace tiletrace {

// Sets each Material::table to an offset in the result. Materials with equal tables share one.
// The result is empty if no material needs a table.
std::vector<float> build_material_tables(std::span<Material> materials, TableCache& cache);

}  // namespace tiletrace
