// Compiling one loop for several sets of vector instructions, and choosing among them at run time.
//
// The loops are plain C++ that the compiler vectorises. Integers and Reals get the same values on every path, while a
// product of bare floats or doubles may fuse with a sum.
#pragma once

#include <cstdint>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1 {

enum class Vectors {
  portable,  ///< Whatever the file is compiled for, which on aarch64 includes NEON.
  avx2,      ///< With BMI2 and FMA.
  avx512,    ///< Its F, VL, DQ and BW sets.
};

namespace detail {

// At -O2, g++ vectorises only loops whose length it knows, and leaves inner loops and tests of constants in them.
#ifdef __clang__
#define HEDGEROW_DETAIL_LOOP __attribute__((flatten, noinline))
#else
#define HEDGEROW_DETAIL_LOOP \
  __attribute__((flatten, noinline, optimize("vect-cost-model=dynamic", "unswitch-loops", "peel-loops")))
#endif

template <class Loop>
HEDGEROW_DETAIL_LOOP auto run_portably(const Loop& loop) {
  return loop();
}

#ifdef HEDGEROW_DETAIL_X86
template <class Loop>
HEDGEROW_DETAIL_LOOP __attribute__((target("avx2,bmi2,fma"))) auto run_with_avx2(const Loop& loop) {
  return loop();
}

template <class Loop>
HEDGEROW_DETAIL_LOOP __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,bmi2,fma"))) auto run_with_avx512(
    const Loop& loop) {
  return loop();
}
#endif

#undef HEDGEROW_DETAIL_LOOP

inline Vectors widest_vectors() {
#ifdef HEDGEROW_DETAIL_X86
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma"))
    return Vectors::portable;
  const bool avx512 =
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return avx512 ? Vectors::avx512 : Vectors::avx2;
#else
  return Vectors::portable;
#endif
}

/// Everything that `loop` calls is compiled into it, once for each set: keep it to the loop itself.
template <class Loop>
auto vectorised([[maybe_unused]] Vectors vectors, const Loop& loop) {
#ifdef HEDGEROW_DETAIL_X86
  if (vectors == Vectors::avx512) return run_with_avx512(loop);
  if (vectors == Vectors::avx2) return run_with_avx2(loop);
#endif
  return run_portably(loop);
}

/// A register of 64-bit words, by their number.
template <int Lanes>
struct WordVector;
template <>
struct WordVector<2> {
  using Type = std::uint64_t __attribute__((vector_size(16)));
};
template <>
struct WordVector<4> {
  using Type = std::uint64_t __attribute__((vector_size(32)));
};
template <>
struct WordVector<8> {
  using Type = std::uint64_t __attribute__((vector_size(64)));
};

/// As `vectorised`, for a loop that spells out its vectors. It is given the WordVector to use.
template <class Loop>
void vectorised_in_words([[maybe_unused]] Vectors vectors, const Loop& loop) {
#ifdef HEDGEROW_DETAIL_X86
  if (vectors == Vectors::avx512) return run_with_avx512([&] { loop(WordVector<8>()); });
  if (vectors == Vectors::avx2) return run_with_avx2([&] { loop(WordVector<4>()); });
#endif
  run_portably([&] { loop(WordVector<2>()); });
}

}  // namespace detail
}  // namespace hedgerow::inline v1
