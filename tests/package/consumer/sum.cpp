// A function called NAME, which adds the numbers below 1000 with the library.
#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/collective/team.hpp>

struct Itself {
  HEDGEROW_HOST_DEVICE hedgerow::Real operator()(hedgerow::Index item) const { return static_cast<double>(item); }
};

template <class BackendT>
double sum_on() {
  hedgerow::DeviceContext<BackendT> context;
  return hedgerow::Team(context).sum(1000, Itself{}).to_double();
}

#ifndef __CUDACC__
double NAME() { return sum_on<hedgerow::Cpu>(); }  // NOLINT(readability-identifier-naming)
#endif
