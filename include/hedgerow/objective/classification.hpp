// Objectives for classes.
#pragma once

#include <string_view>
#include <vector>

#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// As in XGBoost: it keeps a leaf's value finite where every prediction is certain and lambda is zero.
inline constexpr double least_hessian = 1e-16;

struct IsClass {
  int classes;
  HEDGEROW_HOST_DEVICE bool operator()(float label) const {
    return label >= 0 && label < static_cast<float>(classes) && label == static_cast<float>(static_cast<int>(label));
  }
};

struct HasLabel {
  MatrixView<const float> labels;
  float label;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const { return labels(row, 0) == label ? 1 : 0; }
};

struct SoftmaxGradient {
  MatrixView<const float> labels;
  MatrixView<const float> margins;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Softmax probability(margins, row);
    for (Index k = 0; k < margins.columns; ++k) {
      const Real p = probability(margins(row, k)), truth = labels(row, 0) == static_cast<float>(k) ? 1 : 0;
      // Twice the diagonal bounds the full Hessian, so the classes' trees cannot overshoot together.
      gradients(row, k) = {(p - truth).to_float(), max(2 * p * (1 - p), least_hessian).to_float()};
    }
  }
};

}  // namespace detail

struct Logistic {
  std::string_view name() const { return "binary:logistic"; }
  std::string_view label_rule() const {
    return "binary:logistic needs labels from 0 to 1. Recode them, or use multi:softprob for more classes";
  }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label >= 0 && label <= 1; }
  LogLoss metric() const { return {}; }
  Real base_score(Real mean_label) const {
    return clamp(mean_label, detail::least_probability, 1 - detail::least_probability);
  }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real p = sigmoid(margin);
    return {(p - label).to_float(), max(p * (1 - p), detail::least_hessian).to_float()};
  }
};

/// Cross-entropy over classes numbered from 0, with a tree for each class in each round.
class Softprob {
 public:
  explicit Softprob(int classes) : classes_(classes) {
    detail::require(classes >= 2 && classes <= 1 << 24, "num_class=", classes,
                    " is out of range: multi:softprob needs the number of classes, which is at least 2");
  }

  std::string_view name() const { return "multi:softprob"; }
  int outputs(Index /*targets*/) const { return classes_; }

  MulticlassLogLoss metric() const { return {}; }

  template <Backend B>
  void check(DeviceContext<B>& context, const Targets& targets) const {
    detail::check_labels(context, targets, detail::IsClass{classes_},
                         detail::join("num_class=", classes_, " needs whole labels from 0 to ", classes_ - 1));
  }

  /// The logarithms of the classes' shares, centred on zero. An absent class gets a small share.
  template <Backend B>
  std::vector<float> base_score(const Team<B>& team, const Targets& targets) const {
    const Real total = detail::total_weight(team, targets);
    std::vector<Real> logs;
    Real sum = 0;
    for (int k = 0; k < classes_; ++k) {
      const Real weight = detail::weighted_sum(team, targets, detail::HasLabel{targets.labels, static_cast<float>(k)});
      logs.push_back(log(weight / total + detail::least_probability));
      sum += logs.back();
    }
    std::vector<float> scores;
    scores.reserve(logs.size());
    for (const Real value : logs) scores.push_back((value - sum / classes_).to_float());
    return scores;
  }

  template <Backend B>
  void gradients(const Team<B>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    team.context().for_each(out.rows, detail::SoftmaxGradient{round.targets.labels, round.margins, out}, 256);
  }

 private:
  int classes_;
};

}  // namespace hedgerow::inline v1
