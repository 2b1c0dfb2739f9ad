// Opening the device that the parameters name, with what this build has.
#pragma once

#include <chrono>
#include <memory>

#include <hedgerow/train/booster.hpp>

#include "process/job.hpp"

namespace cli {

/// Collective.
std::unique_ptr<hedgerow::Booster> open_booster(hedgerow::Settings settings, const Job& job = {});

/// Collective. A booster is opened before the data is read, to find faults early. This gives it the number of classes,
/// if that had to be counted.
void set_classes(int counted, hedgerow::Settings& settings, std::unique_ptr<hedgerow::Booster>& booster);

/// Defined only in a build with NCCL.
hedgerow::AnyCollective connect_nccl(hedgerow::Cuda& gpu, const hedgerow::AnyCollective& host,
                                     std::chrono::milliseconds timeout);

}  // namespace cli
