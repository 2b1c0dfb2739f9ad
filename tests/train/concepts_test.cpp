// The shipped types satisfy their concepts, and near misses do not.
#include <hedgerow/collective/threads.hpp>

#include "compatibility/manual/minimal_backend.hpp"
#include "support/backend.hpp"

namespace concepts_test {

using namespace hedgerow;

struct CannotSort : MinimalBackend {
  using MinimalBackend::MinimalBackend;
  void sort() {}
};
static_assert(Backend<Tested> && Backend<MinimalBackend> && !Backend<CannotSort>);

struct ForgetsTheSize {
  void* allocate(std::size_t);
  void deallocate(void*);
};
static_assert(Allocator<detail::HostAllocator> && !Allocator<ForgetsTheSize>);
static_assert(Executor<detail::ThreadPool> && !Executor<std::thread>);

struct CannotAbort : SingleRank {
  void abort() {}
};
static_assert(Collective<SingleRank> && Collective<ThreadRank> && Collective<AnyCollective> &&
              !Collective<CannotAbort>);

struct WeightOutOfRange : GradientAndHessian {
  static constexpr int weight = 2;
};
static_assert(Statistic<GradientAndHessian> && !Statistic<WeightOutOfRange>);

struct GivesDoubles : NewtonGain {
  double score(const Sums<2>&, const NodeInfo&) const;
};
struct ChangesItself : NewtonGain {
  Real gain(const Candidate<2>&, const NodeInfo&);
};
static_assert(Criterion<NewtonGain, 2> && Criterion<NewtonGain, 4>);
static_assert(!Criterion<GivesDoubles, 2> && !Criterion<ChangesItself, 2>);

struct HasNoHessian {
  float gradient(Real, Real) const;
};
static_assert(PointwiseLoss<SquaredError> && PointwiseLoss<Logistic> && !PointwiseLoss<HasNoHessian>);
static_assert(Objective<Softprob, Tested> && Objective<AnyObjective<Tested>, Tested> && !Objective<Rmse, Tested>);
static_assert(Metric<Rmse, Tested> && Metric<AnyMetric<Tested>, Tested> && !Metric<Softprob, Tested>);
static_assert(Binning<Hist, Tested> && Binning<Approx, Tested> && !Binning<NewtonGain, Tested>);

static_assert(Sketch<QuantileSketch<Tested>> && !Sketch<Cuts>);
static_assert(Page<EllpackPage<Tested>> && !Page<BinnedMatrix<Tested>>);
static_assert(BuildsHistograms<HistogramBuilder<Tested>, 2> && !BuildsHistograms<HistogramBuilder<Tested>, 4>);
static_assert(EvaluatesSplits<SplitEvaluator<Tested>, 2> && !EvaluatesSplits<SplitEvaluator<Tested>, 4>);
static_assert(PartitionsRows<RowPartitioner<Tested>> && !PartitionsRows<Grower<Tested>>);
static_assert(GrowsTrees<Grower<Tested>, Tested> && !GrowsTrees<Grower<Tested>, MinimalBackend>);
static_assert(Trains<HistTrainer<Tested>> && !Trains<Grower<Tested>>);
static_assert(Predicts<Predictor<Tested>> && !Predicts<Forest>);

}  // namespace concepts_test
