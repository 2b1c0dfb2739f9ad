// Must not compile: each policy lacks HEDGEROW_HOST_DEVICE, and nvcc would otherwise build a kernel that does nothing.
#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/tree/quantiser.cuh>
#include <hedgerow/tree/split_evaluator.cuh>

namespace hr = hedgerow;

struct HostLoss {
  hr::GradientPair gradient(hr::Real margin, hr::Real label) const { return {(margin - label).to_float(), 1}; }
};

struct HostStatistic : hr::GradientAndHessian {
  hr::Sums<2> operator()(hr::Index, hr::GradientPair pair) const { return {{pair.gradient, 1}}; }
};

struct HostGain : hr::NewtonGain {
  hr::Real leaf_value(const hr::Sums<2>& sums, const hr::NodeInfo&) const { return sums[0]; }
};

struct HostFunctor {
  float* out;
  void operator()(hr::Index item) const { out[item] = 1; }
};

template class hr::Quantiser<hr::Cuda, HostStatistic>;
template class hr::SplitEvaluator<hr::Cuda, hr::GradientAndHessian, HostGain>;

hr::AnyObjective<hr::Cuda> loss() { return HostLoss{}; }
void launch(hr::DeviceContext<hr::Cuda>& context, float* out) { context.for_each(1, HostFunctor{out}); }
