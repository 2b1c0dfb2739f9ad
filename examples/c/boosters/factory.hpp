// Opening the device that the parameters name, with what this build has.
#pragma once

#include <chrono>
#include <memory>

#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/train/booster.hpp>

namespace boosters {

namespace hr = hedgerow;

/// The other backends take only the host collective.
using Ranks = hr::Ranks<hr::Cuda>;

bool has_cuda();

/// Ranks whose GPUs may talk through NCCL. Only a program that links hedgerow_factory_nccl can call it.
Ranks with_nccl(const hr::AnyCollective& host, std::chrono::milliseconds timeout);

/// With NCCL if the program links that.
static inline Ranks ranks_of(const hr::AnyCollective& host, [[maybe_unused]] const hr::Settings& settings) {
#ifdef HEDGEROW_WITH_NCCL
  return with_nccl(host, settings.collective_timeout);
#else
  return {host};
#endif
}

/// Whether the number of classes has to come from the labels.
inline bool counts_classes(const hr::Settings& settings) {
  return settings.num_class == 0 && settings.objective.starts_with("multi:");
}

/// The library's, except that an entry which a sparse table leaves out is a zero.
inline hr::Settings default_settings() { return {.parameters = {.absent = hr::Absent::zero}}; }

/// Collective. Raises on all ranks what the step raises on any.
void agree(const hr::AnyCollective& host, hr::detail::FunctionRef<> step);

/// Collective. It is called before any data is read, to find faults early. So if the classes are still to be counted,
/// the booster has two until `with` gives it their number.
std::unique_ptr<hr::Booster> open(hr::Settings settings, Ranks ranks = {});

}  // namespace boosters
