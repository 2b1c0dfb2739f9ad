// A collective made of the caller's all-gather.
#pragma once

#include "library/boundary.hpp"

namespace c {

/// Collective.
hr::AnyCollective join_ranks(const hedgerow_ranks& ranks, std::chrono::milliseconds timeout);

}  // namespace c
