// hedgerow._nccl.
#include <nanobind/nanobind.h>

#include "ranks.hpp"

NB_MODULE(_nccl, module) {
  module.def("with_nccl", [](const binding::Ranks& ranks, const hedgerow::Settings& settings) {
    return binding::with_nccl(ranks.host, settings.collective_timeout);
  });
}
