// The renderer's structs of SIMD types: per-lane selection, and access to a single lane.
#pragma once

#include <tuple>
#include <utility>

#include "host/device/cpu/lanes.h"
#include "renderer/math/vector.h"

namespace tiletrace {

template <class Lanes>
concept SimdRegister = requires(Lanes lanes) {
  lanes.raw;
};

// Converts to a field of any type, for counting a struct's fields.
struct AnyField {
  template <class Field>
  operator Field() const;
};

template <class Struct, class... Fields>
constexpr size_t count_fields() {
  if constexpr (requires { Struct{Fields{}..., AnyField{}}; }) {
    return count_fields<Struct, Fields..., AnyField>();
  }
  return sizeof...(Fields);
}

template <class Struct>
auto tie_fields(Struct& s) {
  constexpr size_t kFieldCount = count_fields<std::remove_const_t<Struct>>();
  // clang-format off
  if constexpr (kFieldCount == 2) { auto& [a, b] = s; return std::tie(a, b); }
  else if constexpr (kFieldCount == 3) { auto& [a, b, c] = s; return std::tie(a, b, c); }
  else if constexpr (kFieldCount == 4) { auto& [a, b, c, d] = s; return std::tie(a, b, c, d); }
  else if constexpr (kFieldCount == 5) { auto& [a, b, c, d, e] = s; return std::tie(a, b, c, d, e); }
  else if constexpr (kFieldCount == 6) { auto& [a, b, c, d, e, f] = s; return std::tie(a, b, c, d, e, f); }
  else { auto& [a, b, c, d, e, f, g] = s; return std::tie(a, b, c, d, e, f, g); }
  // clang-format on
}

// Calls `function` with each register of `lanes`, and the same field of `other`.
template <class Lanes, class OtherStruct, class Function>
void for_each_field(Lanes& lanes, OtherStruct& other, const Function& function) {
  if constexpr (SimdRegister<Lanes>) {
    function(lanes, other);
  } else {
    const auto fields = tie_fields(lanes);
    const auto other_fields = tie_fields(other);
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      (for_each_field(std::get<kIndex>(fields), std::get<kIndex>(other_fields), function), ...);
    }
    (std::make_index_sequence<std::tuple_size_v<decltype(fields)>>());
  }
}

template <class Lanes>
Lanes select(Mask condition, const Lanes& if_true, NonDeduced<Lanes> if_false) {
  for_each_field(if_false, if_true, [condition](auto& result, const auto& source) {
    result.raw =
        decltype(result.raw)(raw::blend(condition.raw, RawInts(source.raw), RawInts(result.raw)));
  });
  return if_false;
}

// Maps a scalar type to its SIMD type, and vice versa.
template <class Value>
struct Counterpart;
template <class Value>
using CounterpartType = typename Counterpart<Value>::type;
// clang-format off
template <> struct Counterpart<float> : std::type_identity<Floats> {};
template <> struct Counterpart<Floats> : std::type_identity<float> {};
template <> struct Counterpart<uint32_t> : std::type_identity<Words> {};
template <> struct Counterpart<Words> : std::type_identity<uint32_t> {};
template <> struct Counterpart<bool> : std::type_identity<Mask> {};
template <> struct Counterpart<Mask> : std::type_identity<bool> {};
// clang-format on
template <template <class> class Struct, class Real>
struct Counterpart<Struct<Real>> : std::type_identity<Struct<CounterpartType<Real>>> {};

template <class Lanes>
CounterpartType<Lanes> get_lane(const Lanes& lanes, uint32_t lane) {
  CounterpartType<Lanes> value;
  for_each_field(lanes, value, [lane]<class Field>(const auto& source, Field& field) {
    field = std::is_same_v<Field, bool> ? source.raw[lane] < 0 : source.raw[lane];
  });
  return value;
}

template <class Lanes>
void set_lane(Lanes& lanes, uint32_t lane, const CounterpartType<Lanes>& value) {
  for_each_field(lanes, value, [lane]<class Field>(auto& destination, Field field) {
    if constexpr (std::is_same_v<Field, bool>) {
      destination.raw[lane] = field ? -1 : 0;
    } else {
      destination.raw[lane] = field;
    }
  });
}

template <class Function, class... Lanes>
auto map_active_lanes(Mask active_mask, Function function, const Lanes&... values) {
  CounterpartType<decltype(function(get_lane(values, 0)...))> results;
  for_each_field(results, results, [](auto& field, auto&) { field = {}; });
  for_each_lane(active_mask.get_bits(), [&](uint32_t lane) {
    set_lane(results, lane, function(get_lane(values, lane)...));
  });
  return results;
}

}  // namespace tiletrace
