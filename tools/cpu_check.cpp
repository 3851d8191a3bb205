// Exits with an error message on a CPU where the program would otherwise raise SIGILL.
#ifdef __AVX2__

#include <cstdio>
#include <cstdlib>

namespace {

// It runs before the static initializers, which may already use those instructions.
[[gnu::constructor(101), gnu::target("arch=x86-64")]] void require_avx2() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    return;
  }
  std::fputs(
      "tiletrace: error: this build needs a processor with AVX2, FMA and BMI2; "
      "for this one, build with -DTILETRACE_AVX2=OFF\n",
      stderr);
  std::_Exit(1);
}

}  // namespace

#endif
