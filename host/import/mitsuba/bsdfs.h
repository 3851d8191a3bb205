// Converts BSDFs to materials. Adapters such as twosided and mask merge into the nested BSDF.
#pragma once

#include "host/import/mitsuba/plugins.h"

namespace tiletrace::mitsuba {

class MaterialReader {
 public:
  explicit MaterialReader(Context& context) : context_(context) {}

  // The index of a material with the shape's BSDF, emitter and interior.
  uint32_t add_shape_material(const Element& shape);

 private:
  // A twosided wrapper applies to all nested BSDFs, so one element can give two materials.
  using Key = std::pair<const Element*, bool>;

  uint32_t get_material_index(Key key);
  uint32_t add_material(const Material& material, std::string name = {});
  Material read_bsdf(Key key);
  Material read_uncached(const Element& bsdf, bool two_sided);
  Material read_bump_or_normal_map(const Element& bsdf, bool two_sided);
  Material read_bsdf_pair(MaterialKind kind, const Element& bsdf, bool two_sided);
  Material make_blend(const Material& first, const Material& second, ScalarInput weight);
  Material apply_mask(Material material, ScalarInput opacity);

  Context& context_;
  std::map<Key, Material> materials_;
  std::map<Key, uint32_t> indices_;
  uint32_t depth_ = 0;
};

}  // namespace tiletrace::mitsuba
