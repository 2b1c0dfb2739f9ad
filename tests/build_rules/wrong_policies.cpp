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
#elif WRONG == 12  // const.*higher_is_better
  hr::HistTrainer{context, hr::Logistic{}}.set_metrics({NotConst{}});
#elif WRONG == 13  // DeviceContext.*Backend.*[.:]sort
  open<NoSort>();
#endif
}
