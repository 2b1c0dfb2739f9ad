// Must not compile: the policy lacks HEDGEROW_HOST_DEVICE, and nvcc would by default build a kernel that does nothing.
#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/objective/any_objective.hpp>

struct HostOnly {
  hedgerow::GradientPair gradient(hedgerow::Real margin, hedgerow::Real label) const {
    return {(margin - label).to_float(), 1};
  }
};

hedgerow::AnyObjective<hedgerow::Cuda> host_only() { return HostOnly{}; }
