// hedgerow._nccl.
#include <nanobind/nanobind.h>

#include "boosters/factory.hpp"

NB_MODULE(_nccl, module) {
  module.def("with_nccl", [](const boosters::Ranks& ranks, const hedgerow::Settings& settings) {
    return boosters::with_nccl(ranks.host, settings.collective_timeout);
  });
}
