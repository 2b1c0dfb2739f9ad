// Objectives for classes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/objective/detail/class_weights.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// As in XGBoost: it keeps a leaf's value finite where every prediction is certain and lambda is zero.
inline constexpr double least_hessian = 1e-16;

HEDGEROW_HOST_DEVICE inline Real raised_hessian(Real hessian) {
  return pick(hessian < least_hessian, least_hessian, hessian);
}

/// An item is `Rows` rows.
template <int Rows>
struct SoftmaxGradient {
  static constexpr bool vectorises = true;

  MatrixView<const float> labels;
  MatrixView<const float> margins;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index first = item * Rows;
    const int count = Rows == 1 ? 1 : static_cast<int>(min<Index>(Rows, gradients.rows - first));
    const ClassProbabilities<Rows> probability(margins, first, count);
    for (Index k = 0; k < margins.columns; ++k) {
      for (int i = 0; i < count; ++i) {
        const Real p = probability(margins(first + i, k), i);
        const Real truth = pick(labels(first + i, 0) == static_cast<float>(k), 1, 0);
        // With the residual's size as the Hessian, no leaf exceeds 1, however rare its class.
        gradients(first + i, k) = {(p - truth).to_float(), raised_hessian(abs(p - truth)).to_float()};
      }
    }
  }
};

}  // namespace detail

/// Three objectives share this loss, and differ in what they predict and how they are scored.
enum class LogisticUse {
  binary,      ///< binary:logistic.
  raw,         ///< binary:logitraw.
  regression,  ///< reg:logistic.
};

/// Cross-entropy for labels from 0 to 1.
template <LogisticUse Use>
struct LogisticLoss {
  double scale_pos_weight = 1;  ///< Multiplies the weight of each label that is exactly 1.

  std::string_view name() const {
    return Use == LogisticUse::binary ? "binary:logistic"
           : Use == LogisticUse::raw  ? "binary:logitraw"
                                      : "reg:logistic";
  }
  std::string_view saved_as() const { return name(); }

  auto metric() const {
    if constexpr (Use == LogisticUse::regression) {
      return Rmse{};
    } else {
      return LogLoss{.of_margins = Use == LogisticUse::raw};
    }
  }

  NamedValues parameters() const {
    return scale_pos_weight == 1 ? NamedValues() : detail::named_value("scale_pos_weight", join(scale_pos_weight));
  }

  void validate() const { detail::check_not_negative("scale_pos_weight", scale_pos_weight); }

  std::string label_rule() const {
    return join(name(), " needs labels from 0 to 1. Recode them, or use multi:softprob for more classes");
  }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label >= 0 && label <= 1; }

  std::optional<Real> base_score(Real mean) const {
    if (scale_pos_weight != 1) return std::nullopt;
    const Real share = clamp(mean, detail::least_probability, 1 - detail::least_probability);
    return Use == LogisticUse::raw ? detail::margin_of(share.to_float(), detail::Link::logit) : share;
  }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real p = sigmoid(margin), weight = detail::pick(label == 1, scale_pos_weight, 1);
    return {(weight * (p - label)).to_float(), (weight * detail::raised_hessian(p * (1 - p))).to_float()};
  }
};

/// For two classes: `Logistic{}`, or `Logistic{.scale_pos_weight = 9}`.
using Logistic = LogisticLoss<LogisticUse::binary>;
using LogisticRaw = LogisticLoss<LogisticUse::raw>;                ///< Predicts the margin.
using LogisticRegression = LogisticLoss<LogisticUse::regression>;  ///< Is scored by rmse.

/// The loss of a support vector machine. It predicts 0 or 1.
struct Hinge {
  std::string_view name() const { return "binary:hinge"; }
  std::string_view saved_as() const { return name(); }
  ErrorRate metric() const { return {}; }
  std::string_view label_rule() const { return "binary:hinge needs labels from 0 to 1. Recode them"; }
  HEDGEROW_HOST_DEVICE bool accepts(float label) const { return label >= 0 && label <= 1; }
  Real base_score(Real mean_label) const { return mean_label > 0.5 ? 1 : mean_label < 0.5 ? -1 : 0; }

  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const {
    const Real side = 2 * label - 1;
    return margin * side < 1 ? detail::bounded_pair(-side, 1) : detail::bounded_pair(0, 0);
  }
};

/// Cross-entropy over classes numbered from 0, with a tree for each class in each round.
class Softprob {
 public:
  /// For at least 2 classes.
  explicit Softprob(int classes) : classes_(classes) {
    require(classes >= 2 && classes <= 1 << 24, "num_class=", classes,
            " is out of range: multi:softprob and multi:softmax need the number of classes, from 2");
  }

  std::string_view name() const { return "multi:softprob"; }
  std::string_view saved_as() const { return name(); }
  MulticlassLogLoss metric() const { return {}; }

  int outputs(Index targets) const {
    detail::require_one_target("a multiclass objective", targets);
    return classes_;
  }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>& context, const Targets& targets) const {
    detail::refuse_upper_labels("a multiclass objective", targets);
    detail::check_labels(context, targets, detail::IsWholeBelow{classes_},
                         join("num_class=", classes_, " needs whole labels from 0 to ", classes_ - 1));
  }

  /// The logarithms of the classes' shares, centred on zero. An absent class gets a small share.
  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    const Real total = detail::total_weight(team, targets);
    std::vector<Real> logs;
    Real sum = 0;
    for (const Real weight : detail::class_weights(team, targets, classes_)) {
      logs.push_back(log(weight / total + detail::least_probability));
      sum += logs.back();
    }
    std::vector<float> scores;
    scores.reserve(logs.size());
    for (const Real value : logs) scores.push_back((value - sum / classes_).to_float());
    return scores;
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    constexpr int rows = BackendT::memory == Memory::host ? 128 : 1;
    team.context().for_each(detail::divide_up(out.rows, rows),
                            detail::SoftmaxGradient<rows>{round.targets.labels, round.margins, out}, 256 / rows);
  }

 private:
  int classes_;
};

/// The same trees, for a model that predicts the likeliest class. Metrics still see the probabilities.
class Softmax : public Softprob {
 public:
  explicit Softmax(int classes) : Softprob(classes) {}  ///< For at least 2 classes.
  std::string_view name() const { return "multi:softmax"; }
  std::string_view saved_as() const { return name(); }
};

}  // namespace hedgerow::inline v1
