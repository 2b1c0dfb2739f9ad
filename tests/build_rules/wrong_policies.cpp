// With WRONG from 1, it must not compile. Each case has a pattern that its error must match.
#include <hedgerow/hedgerow.hpp>

namespace hr = hedgerow;
using Context = hr::DeviceContext<hr::Cpu>;

HEDGEROW_DECLARE_INSTANCES(hr::Cpu);

struct NoHessian {
  float gradient(hr::Real, hr::Real) const;
};
struct NoBaseScore : hr::AbsoluteError {
  void base_score() const;
};
struct NoName : hr::Rmse {
  int name;
};
struct NoVeto : hr::NewtonGain {
  void admits() const;
};
struct NoWeight {
  static constexpr int channels = 2;
  hr::Sums<2> operator()(hr::Index, hr::GradientPair) const;
};
struct NoPrepare {};
struct NoAbort : hr::SingleRank {
  void abort();
};
struct NoSize {
  void run(int, const std::function<void(int)>&);
};
struct NoDeallocate {
  void* allocate(std::size_t);
};
struct NoOutputs : hr::AbsoluteError {
  void outputs() const;
};
struct NoRule : hr::SquaredError {
  bool accepts(float) const;
};
struct NotConst : hr::Rmse {
  bool higher_is_better();
};
struct NoSort : hr::Cpu {
  using Cpu::Cpu;
  void sort();
};

struct ConstantDirection : hr::Rmse {
  static constexpr bool higher_is_better = true;
};
struct ConstantName : hr::SquaredError {
  static constexpr const char* name = "reg:absoluteerror";
};
struct DoubleBaseScore : hr::SquaredError {
  double base_score(double mean_label) const;
};
struct StaleGain : hr::NewtonGain {
  HEDGEROW_HOST_DEVICE hr::Real score(const hr::Sums<2>& sums, const hr::NodeInfo&) const { return sums[0]; }
};
struct NoStage {};

template <class Parts>
void fit_with(Context& context, Parts parts) {
  hr::Trainer{context, hr::Logistic{}, {}, parts}.fit({}, 1);
}

template <class BackendT>
void open() {
  using Opened [[maybe_unused]] = hr::DeviceContext<BackendT>;
}

void wrong(Context& context) {
#if WRONG == 1  // PointwiseLoss.*[.:]gradient
  hr::HistTrainer{context, NoHessian{}}.fit({}, 1);
#elif WRONG == 2   // Objective.*[.:]base_score
  hr::Trainer{context, NoBaseScore{}}.fit({}, 1);
#elif WRONG == 3   // Metric.*[.:]name
  hr::HistTrainer{context, hr::Logistic{}}.set_metrics({NoName{}});
#elif WRONG == 4   // Criterion.*[.:]admits
  fit_with(context, hr::Parts{.criterion = NoVeto{}});
#elif WRONG == 5   // Statistic.*[.:]weight
  fit_with(context, hr::Parts{.statistic = NoWeight{}});
#elif WRONG == 6   // Binning.*[.:]prepare
  fit_with(context, hr::Parts{.binning = NoPrepare{}});
#elif WRONG == 7   // Collective.*[.:]abort
  fit_with(context, hr::Parts{.collective = NoAbort{}});
#elif WRONG == 8   // Executor.*[.:]size
  Context other({.executor = NoSize{}});
#elif WRONG == 9   // Allocator.*[.:]deallocate
  Context other({.allocator = NoDeallocate{}});
#elif WRONG == 10  // Objective.*[.:]outputs
  hr::Trainer{context, NoOutputs{}}.fit({}, 1);
#elif WRONG == 11  // needs both accepts.label. and label_rule
  hr::Trainer{context, NoRule{}}.fit({}, 1);
#elif WRONG == 12  // must be: bool higher_is_better
  hr::HistTrainer{context, hr::Logistic{}}.set_metrics({NotConst{}});
#elif WRONG == 13  // DeviceContext.*Backend.*[.:]sort
  open<NoSort>();
#elif WRONG == 14  // must be: bool higher_is_better
  hr::HistTrainer{context, hr::Logistic{}}.set_metrics({ConstantDirection{}});
#elif WRONG == 15  // must be: std::string_view name
  hr::HistTrainer{context, ConstantName{}}.fit({}, 1);
#elif WRONG == 16  // must be: Real base_score
  hr::HistTrainer{context, DoubleBaseScore{}}.fit({}, 1);
#elif WRONG == 17  // overrides score but inherits gain
  fit_with(context, hr::Parts{.criterion = StaleGain{}});
#elif WRONG == 18  // BuildsHistograms.*[.:]clear
  fit_with(context, hr::Parts{.stages = hr::Stages{.histograms = NoStage{}}});
#elif WRONG == 19  // EvaluatesSplits.*[.:]evaluate
  fit_with(context, hr::Parts{.stages = hr::Stages{.splits = NoStage{}}});
#elif WRONG == 20  // PartitionsRows.*[.:]reset
  fit_with(context, hr::Parts{.stages = hr::Stages{.partition = NoStage{}}});
#elif WRONG == 21  // EstimatesLeaves.*[.:]leaf_values
  fit_with(context, hr::Parts{.stages = hr::Stages{.leaves = NoStage{}}});
#elif WRONG == 22  // GrowsTrees.*[.:]grow
  fit_with(context, hr::Parts{.stages = hr::Stages{.grower = NoStage{}}});
#endif
}
