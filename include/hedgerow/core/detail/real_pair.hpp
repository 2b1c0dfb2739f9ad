// Two Reals that a CPU works on with one instruction. Compilers seldom pair them by themselves.
#pragma once

#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1::detail {

#ifndef HEDGEROW_DEVICE_PASS
/// An empty instruction hides where a product came from, so that it cannot be fused.
template <class Number>
[[gnu::always_inline]] inline Number opaque(Number number) {
#if defined(__x86_64__)
  asm("" : "+x"(number));
#elif defined(__aarch64__)
  asm("" : "+w"(number));
#else
  asm("" : "+m"(number));
#endif
  return number;
}
#endif

class alignas(16) RealPair {
 public:
  RealPair() = default;
  HEDGEROW_HOST_DEVICE RealPair(Real first, Real second) : lanes_{first.to_double(), second.to_double()} {}

  HEDGEROW_HOST_DEVICE Real operator[](int lane) const { return lanes_[lane]; }

#ifdef HEDGEROW_DEVICE_PASS
  HEDGEROW_HOST_DEVICE RealPair operator+(RealPair b) const { return {(*this)[0] + b[0], (*this)[1] + b[1]}; }
  HEDGEROW_HOST_DEVICE RealPair operator*(RealPair b) const { return {(*this)[0] * b[0], (*this)[1] * b[1]}; }

 private:
  double lanes_[2];
#else
  HEDGEROW_HOST_DEVICE RealPair operator+(RealPair b) const {
    b.lanes_ = lanes_ + b.lanes_;
    return b;
  }

  HEDGEROW_HOST_DEVICE RealPair operator*(RealPair b) const {
    b.lanes_ = opaque(lanes_ * b.lanes_);
    return b;
  }

 private:
  double lanes_ __attribute__((vector_size(16)));
#endif
};

}  // namespace hedgerow::inline v1::detail
