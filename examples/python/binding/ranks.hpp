// What the transports' modules hand to the core.
#pragma once

#include <chrono>

#include <hedgerow/train/booster.hpp>

namespace binding {

namespace hr = hedgerow;

/// A CPU takes only the host collective.
using Ranks = hr::Ranks<hr::Cuda>;

Ranks with_nccl(const hr::AnyCollective& host, std::chrono::milliseconds timeout);

}  // namespace binding
