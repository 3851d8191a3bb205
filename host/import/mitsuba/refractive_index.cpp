#include "host/import/mitsuba/plugins.h"

#include <algorithm>

#include "host/support/text.h"

namespace tiletrace::mitsuba {
namespace {

template <typename Ior>
using NamedIor = std::pair<std::string_view, Ior>;

// Linear sRGB, as Mitsuba 3.9.1 reduces its spectra. They come from the luxpop.com database, and
// most were measured for Palik's "Handbook of Optical Constants of Solids" (1985 and 1991).
constexpr NamedIor<ComplexIor> kConductors[] = {
    {"none", {{0, 0, 0}, {1, 1, 1}}},
    {"ag", {{0.1553F, 0.1167F, 0.1384F}, {4.8284F, 3.1222F, 2.1469F}}},
    {"al", {{1.6575F, 0.8804F, 0.5212F}, {9.2238F, 6.2695F, 4.8370F}}},
    {"alas", {{3.6053F, 3.2329F, 2.2163F}, {0.0007F, 0, 0.0075F}}},
    {"alsb", {{0, 4.1394F, 4.6693F}, {0, 0.0940F, 1.3006F}}},
    {"au", {{0.1430F, 0.3753F, 1.4420F}, {3.9830F, 2.3856F, 1.6034F}}},
    {"be", {{4.1850F, 3.1850F, 2.7841F}, {3.8355F, 3.0101F, 2.8690F}}},
    {"cr", {{4.3697F, 2.9165F, 1.6549F}, {5.2065F, 4.2313F, 3.7547F}}},
    {"csi", {{2.1449F, 1.7023F, 1.6624F}, {0, 0, 0}}},
    {"cu", {{0.2010F, 0.9237F, 1.1022F}, {3.9133F, 2.4530F, 2.1421F}}},
    {"cu2o", {{3.5518F, 2.9499F, 2.7519F}, {0.1142F, 0.1939F, 0.6061F}}},
    {"cuo", {{3.2475F, 2.4478F, 2.2102F}, {0.5211F, 0.5700F, 0.7222F}}},
    {"cu_palik", {{0.2132F, 0.9197F, 1.1024F}, {3.9219F, 2.4573F, 2.1366F}}},
    {"hg", {{2.3989F, 1.4400F, 0.9096F}, {6.3276F, 4.3719F, 3.4218F}}},
    {"hgte", {{4.7790F, 3.2312F, 2.6599F}, {1.6316F, 1.5808F, 1.7293F}}},
    {"ir", {{3.0863F, 2.0822F, 1.6179F}, {5.5922F, 4.0671F, 3.2673F}}},
    {"k", {{0.0640F, 0.0464F, 0.0382F}, {2.1042F, 1.3489F, 0.9131F}}},
    {"li", {{0.2658F, 0.1956F, 0.2210F}, {3.5402F, 2.3111F, 1.6686F}}},
    {"mgo", {{2.0896F, 1.6507F, 1.5949F}, {0, 0, 0}}},
    {"mo", {{4.4840F, 3.5251F, 2.7763F}, {4.1114F, 3.4208F, 3.1506F}}},
    {"na_palik", {{0.0603F, 0.0561F, 0.0620F}, {3.1793F, 2.1125F, 1.5790F}}},
    {"nb", {{3.4201F, 2.7901F, 2.3956F}, {3.4414F, 2.7377F, 2.5797F}}},
    {"ni_palik", {{2.3673F, 1.6634F, 1.4671F}, {4.4988F, 3.0502F, 2.3454F}}},
    {"rh", {{2.5858F, 1.8602F, 1.5543F}, {6.7823F, 4.7030F, 3.9761F}}},
    {"se-e", {{5.7228F, 4.1657F, 4.0813F}, {0.8711F, 1.1052F, 1.5653F}}},
    {"se", {{4.0583F, 2.8429F, 2.8209F}, {0.7540F, 0.6384F, 0.5218F}}},
    {"sic", {{3.1723F, 2.5260F, 2.4794F}, {0, 0, 0}}},
    {"snte", {{4.5242F, 1.9816F, 1.2816F}, {0, 0, 0}}},
    {"ta", {{2.0627F, 2.3929F, 2.6279F}, {2.4084F, 1.7415F, 1.9470F}}},
    {"te-e", {{7.5089F, 4.2964F, 2.3700F}, {5.5839F, 4.9472F, 3.9976F}}},
    {"te", {{7.3902F, 4.4821F, 2.6371F}, {3.2560F, 3.5271F, 3.2921F}}},
    {"thf4", {{1.8307F, 1.4422F, 1.3876F}, {0, 0, 0}}},
    {"tic", {{3.7005F, 2.8374F, 2.5823F}, {3.2656F, 2.3516F, 2.1728F}}},
    {"tin", {{1.6484F, 1.1505F, 1.3798F}, {3.3683F, 1.9435F, 1.1021F}}},
    {"tio2-e", {{3.1066F, 2.5132F, 2.5824F}, {0, 0, 0.0002F}}},
    {"tio2", {{3.4566F, 2.8017F, 2.9052F}, {0.0001F, 0, 0.0007F}}},
    {"vc", {{3.6576F, 2.7527F, 2.5327F}, {3.0683F, 2.1987F, 1.9632F}}},
    {"vn", {{2.8656F, 2.1192F, 1.9401F}, {3.0322F, 2.0561F, 1.6163F}}},
    {"v_palik", {{4.2776F, 3.5129F, 2.7611F}, {3.4913F, 2.8895F, 3.1115F}}},
    {"w", {{4.3708F, 3.3002F, 2.9984F}, {3.5006F, 2.6049F, 2.2732F}}},
    {"a-c", {{2.9440F, 2.2271F, 1.9682F}, {0.8875F, 0.7993F, 0.8153F}}},
    {"d-c", {{2.7087F, 2.3188F, 2.2289F}, {0, 0, 0}}},
};

// At 589 nm, as in Mitsuba, mostly from Hecht's "Optics".
constexpr NamedIor<float> kDielectrics[] = {
    {"acetone", 1.36F},
    {"acrylic glass", 1.49F},
    {"air", kAirIor},
    {"amber", 1.55F},
    {"benzene", 1.501F},
    {"bk7", kGlassIor},
    {"bromine", 1.661F},
    {"carbon dioxide", 1.00045F},
    {"carbon tetrachloride", 1.461F},
    {"diamond", 2.419F},
    {"ethanol", 1.361F},
    {"fused quartz", 1.458F},
    {"glycerol", 1.4729F},
    {"helium", 1.000036F},
    {"hydrogen", 1.000132F},
    {"pet", 1.575F},
    {"polypropylene", kPlasticIor},
    {"pyrex", 1.47F},
    {"silicone oil", 1.52045F},
    {"sodium chloride", 1.544F},
    {"vacuum", 1},
    {"water", 1.333F},
    {"water ice", 1.31F},
};

template <typename Ior, size_t Count>
Ior find_by_name(const NamedIor<Ior> (&table)[Count], std::string_view name,
                 const Element& source) {
  const auto* const found = std::ranges::find(table, name, &NamedIor<Ior>::first);
  if (found != std::end(table)) return found->second;
  source.throw_error("unknown material \"{}\"; use one of {}", source.get_attribute("value"),
                     join_names(table, &NamedIor<Ior>::first));
}

}  // namespace

ComplexIor read_conductor_ior(const Element& name) {
  std::string key = to_lowercase(trim_whitespace(name.get_attribute("value")));
  // "_palik" has its own entry only if it differs from that of the name without the suffix.
  const bool is_listed = std::ranges::count(kConductors, key, &NamedIor<ComplexIor>::first) > 0;
  if (!is_listed && key.ends_with("_palik")) key.erase(key.rfind('_'));
  return find_by_name(kConductors, key, name);
}

float read_dielectric_ior(const Element& value) {
  if (value.tag == "string") {
    return find_by_name(kDielectrics, to_lowercase(trim_whitespace(value.get_attribute("value"))),
                        value);
  }
  const float ior = value.as_number();
  if (ior <= 0) value.throw_error("index of refraction {} must be positive", ior);
  return ior;
}

}  // namespace tiletrace::mitsuba
