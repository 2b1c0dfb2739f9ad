// Opening the device that the parameters name, with what this build has.
#pragma once

#include <chrono>
#include <memory>

#include <hedgerow/train/booster.hpp>

#include "process/job.hpp"

namespace cli {

/// Collective.
std::unique_ptr<hedgerow::Booster> open_booster(const hedgerow::Settings& settings, const Job& job = {});

/// Defined only in a build with NCCL.
hedgerow::AnyCollective connect_nccl(hedgerow::Cuda& gpu, const hedgerow::AnyCollective& host,
                                     std::chrono::milliseconds timeout);

}  // namespace cli
