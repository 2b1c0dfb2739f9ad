// The dialect of a compiler that makes one pass, for a device that happens to be the host.
#pragma once

#define HEDGEROW_DEVICE_PASS

namespace hedgerow::dialect {

inline long products = 0;

inline double multiply(double a, double b) {
  ++products;
  const volatile double rounded = a * b;
  return rounded;
}

inline double square_root(double x) { return __builtin_sqrt(x); }
inline void prefetch(const void*) {}

}  // namespace hedgerow::dialect
