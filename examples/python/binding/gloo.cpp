// hedgerow._gloo.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <hedgerow/collective/gloo.hpp>

#include "boosters/factory.hpp"

namespace binding {
namespace {

namespace hr = hedgerow;
namespace nb = nanobind;

boosters::Ranks connect(const nb::callable& all_gather, int rank, int size, const std::string& address,
                        const hr::Settings& settings) {
  hr::GatheringStore store([&](const std::string& mine) {
    const nb::gil_scoped_acquire locked;
    std::vector<std::string> all;
    for (const nb::handle item : all_gather(nb::bytes(mine.data(), mine.size()))) {
      const auto theirs = nb::cast<nb::bytes>(item);
      all.emplace_back(theirs.c_str(), theirs.size());
    }
    return all;
  });
  const nb::gil_scoped_release unlocked;
  return {hr::Gloo(store, {rank, size, address, settings.collective_timeout})};
}

}  // namespace
}  // namespace binding

NB_MODULE(_gloo, module) { module.def("connect", binding::connect); }
