// Support for functions that compile for both scalar and SIMD types.
//
// A GPU thread traces one path, so `Real` is float. The CPU also instantiates generic functions for
// eight paths in SIMD lanes (host/device/cpu/lanes.h). Lanes share control flow, so generic code
// uses `select`, and skips work only if no lane needs it.
#pragma once

#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define TT_FUNC __host__ __device__ __forceinline__
#else
#define TT_FUNC inline
#endif

#define TT_GENERIC               \
  template <Number Real = float> \
  TT_FUNC

namespace tiletrace {

template <class Real>
concept Number = std::is_same_v<Real, float> || std::is_class_v<Real>;

// Excludes a parameter from the deduction of Real, so that the argument may be a scalar constant.
template <class Real>
using NonDeduced = std::type_identity_t<Real>;

// The types that correspond to bool, uint32_t and enumerations for a given Real.
template <class Real>
struct LaneTypes {
  using Bool = bool;
  using Word = uint32_t;
};
template <class Real>
using Bool = typename LaneTypes<Real>::Bool;
template <class Real>
using Word = typename LaneTypes<Real>::Word;
template <class Enum, class Real>
using EnumOf = std::conditional_t<std::is_same_v<Real, float>, Enum, Word<Real>>;

TT_FUNC float to_float(uint32_t x) { return static_cast<float>(x); }
TT_FUNC uint32_t to_word(float x) { return static_cast<uint32_t>(x); }
TT_FUNC uint32_t get_first_lane(uint32_t x) { return x; }
TT_FUNC bool any(bool condition) { return condition; }

template <class Value>
TT_FUNC Value select(bool condition, Value if_true, NonDeduced<Value> if_false) {
  return condition ? if_true : if_false;
}

// if (condition) target = function();
template <class Condition, class Value, class Function>
TT_FUNC void set_where(Condition condition, Value& target, Function function) {
  if (any(condition)) target = select<Value>(condition, function(), target);
}

// Calls a scalar function for each active lane. Inactive SIMD lanes return zeros.
template <class Function, class... Values>
TT_FUNC auto map_active_lanes(bool /*active*/, Function function, const Values&... values) {
  return function(values...);
}

}  // namespace tiletrace
