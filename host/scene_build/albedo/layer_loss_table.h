// Builds the tables of renderer/materials/layer_loss.h.
#pragma once

#include <span>
#include <vector>

#include "host/scene_build/albedo/table_cache.h"
#include "renderer/scene/material.h"

namespace tiletrace {

// Appends to `tables` and sets Material::layer_loss_table. All other tables must already be built.
void append_layer_loss_tables(std::span<Material> materials, TableCache& cache,
                              std::vector<float>& tables);

}  // namespace tiletrace
