// What an objective's name means for a model: from base score to margin, and from margin to prediction.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include <hedgerow/backend/detail/functors.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/special_functions.hpp>
#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1::detail {

/// With `gaps`, each margin after the first stands for the distance from the prediction before, so none can cross.
enum class Link { identity, logit, log, log1p, gaps };
enum class Transform { identity, sigmoid, exp, expm1, step, softmax, best_class, sorted, gaps };

/// What one of XGBoost's names for an objective implies.
struct Task {
  std::string_view objective;
  Link link;
  Transform transform;

  bool multiclass() const { return transform == Transform::softmax || transform == Transform::best_class; }
};

inline constexpr std::array tasks = {
    Task{"reg:squarederror", Link::identity, Transform::identity},
    Task{"reg:squaredlogerror", Link::identity, Transform::identity},
    Task{"reg:squaredlog1perror", Link::log1p, Transform::expm1},
    Task{"reg:normal", Link::identity, Transform::identity},
    Task{"reg:pseudohubererror", Link::identity, Transform::identity},
    Task{"reg:absoluteerror", Link::identity, Transform::identity},
    Task{"reg:quantileerror", Link::identity, Transform::sorted},
    Task{"reg:expectileerror", Link::gaps, Transform::gaps},
    Task{"reg:logistic", Link::logit, Transform::sigmoid},
    Task{"reg:gamma", Link::log, Transform::exp},
    Task{"reg:tweedie", Link::log, Transform::exp},
    Task{"count:poisson", Link::log, Transform::exp},
    Task{"binary:logistic", Link::logit, Transform::sigmoid},
    Task{"binary:logitraw", Link::identity, Transform::identity},
    Task{"binary:hinge", Link::identity, Transform::step},
    Task{"multi:softprob", Link::identity, Transform::softmax},
    Task{"multi:softmax", Link::identity, Transform::best_class},
    Task{"survival:cox", Link::log, Transform::exp},
    Task{"survival:aft", Link::log, Transform::exp},
    Task{"rank:ndcg", Link::identity, Transform::identity},
    Task{"rank:map", Link::identity, Transform::identity},
    Task{"rank:pairwise", Link::identity, Transform::identity},
};

/// What follows the colon counts twice, since people know the loss better than its family: reg:poisson is
/// count:poisson.
inline std::string_view nearest_objective(std::string_view typed) {
  const auto loss = [](std::string_view name) { return name.substr(name.find(':') + 1); };
  const auto distance = [&](const Task& task) {
    return edit_distance(typed, task.objective) + edit_distance(loss(typed), loss(task.objective));
  };
  const Task* nearest = tasks.data();
  for (const Task& task : tasks) nearest = distance(task) < distance(*nearest) ? &task : nearest;
  return nearest->objective;
}

/// Null if there is none of that name.
inline const Task* find_task(std::string_view objective) {
  if (objective == "reg:linear") objective = "reg:squarederror";
  for (const Task& task : tasks) {
    if (task.objective == objective) return &task;
  }
  return nullptr;
}

inline const Task& task_of(std::string_view objective) {
  if (const Task* task = find_task(objective)) return *task;
  HostArray<std::string_view> names;
  for (const Task& task : tasks) names.push_back(task.objective);
  throw InputError(join("the objective '", objective, "' is not supported: did you mean ", nearest_objective(objective),
                        "? The objectives are ", comma_separated(names)));
}

/// XGBoost keeps a probability this far from 0 and 1 before it takes the logit, and expectiles this far apart.
inline constexpr float least_probability = 1e-6F, least_gap = 1e-6F;

/// XGBoost reads no lower base score from a Poisson or Tweedie model.
inline constexpr float least_mean = 1e-6F;

inline void check_base_score(float score, const Task& task) {
  require(is_finite(score), "base_score=", score, " is not a finite number");
  require(task.link != Link::logit || (score >= 0 && score <= 1), "base_score=", score,
          " is not a probability: ", task.objective, " needs one from 0 to 1");
  require(task.link != Link::log || score > 0, "base_score=", score, " has no logarithm: ", task.objective,
          " needs one above 0");
  require(task.link != Link::log1p || score > -1, "base_score=", score, " is out of range: ", task.objective,
          " needs one above -1");
}

/// For the first output, or the only one.
inline float margin_of(float base_score, Link link) {
  if (link == Link::log) return log(base_score).to_float();
  if (link == Link::log1p) return log1p(base_score).to_float();
  if (link != Link::logit) return base_score;
  // XGBoost rounds the odds so, which near 1 changes the margin by far more than a float's last place.
  const float odds_against = 1 / std::clamp(base_score, least_probability, 1 - least_probability) - 1;
  return (0 - log(odds_against)).to_float();
}

inline float base_score_of(Real margin, Link link) {
  if (link == Link::log1p) return expm1(margin).to_float();
  return (link == Link::logit ? sigmoid(margin) : link == Link::log ? exp(margin) : margin).to_float();
}

HEDGEROW_HOST_DEVICE inline Real gap_of(Real margin) { return least_gap + softplus(margin); }

inline float margin_of_gap(Real gap) {
  const Real excess = max(gap - least_gap, least_gap);
  return (excess + log(-expm1(-excess))).to_float();
}

/// A margin for each output.
inline std::vector<float> margins_of(const std::vector<float>& base_score, const Task& task) {
  std::vector<float> margins(base_score.size());
  for (std::size_t k = 0; k < margins.size(); ++k) {
    margins[k] = task.link == Link::gaps && k > 0 ? margin_of_gap(Real(base_score[k]) - base_score[k - 1])
                                                  : margin_of(base_score[k], task.link);
  }
  return margins;
}

/// The transform of the predictions that metrics see.
inline Transform scored_transform(const Task& task) { return task.multiclass() ? Transform::softmax : task.transform; }

/// The softmax of a row's margins. It takes up to `Rows` rows side by side, which lets a CPU use vector instructions.
template <int Rows = 1>
class ClassProbabilities {
 public:
  HEDGEROW_HOST_DEVICE ClassProbabilities(const MatrixView<const float>& margins, Index first, int count = Rows) {
    for (int i = 0; i < count; ++i) largest_[i] = margins(first + i, 0);
    for (Index k = 1; k < margins.columns; ++k) {
      for (int i = 0; i < count; ++i) largest_[i] = Maximum{}(largest_[i], margins(first + i, k));
    }
    for (Index k = 0; k < margins.columns; ++k) {
      for (int i = 0; i < count; ++i) total_[i] += exp(Real(margins(first + i, k)) - largest_[i]);
    }
  }

  HEDGEROW_HOST_DEVICE Real operator()(float margin, int i = 0) const {
    return exp(Real(margin) - largest_[i]) / total_[i];
  }

 private:
  float largest_[Rows];
  Real total_[Rows];
};

/// The first of the classes with the highest score.
HEDGEROW_HOST_DEVICE inline Index best_class(const MatrixView<const float>& scores, Index row) {
  Index best = 0;
  for (Index k = 1; k < scores.columns; ++k) best = scores(row, k) > scores(row, best) ? k : best;
  return best;
}

/// Turns margins into predictions, which may be the same matrix. `best_class` writes only the first column.
struct TransformRow {
  Transform transform;
  MatrixView<const float> margins;
  MatrixView<float> predictions;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    if (transform == Transform::softmax) return write_probabilities(row);
    if (transform == Transform::sorted) return write_sorted(row);
    if (transform == Transform::gaps) return add_up_gaps(row);
    if (transform == Transform::best_class) {
      predictions(row, 0) = static_cast<float>(best_class(margins, row));
      return;
    }
    for (Index k = 0; k < margins.columns; ++k) predictions(row, k) = of_one(margins(row, k));
  }

 private:
  HEDGEROW_HOST_DEVICE float of_one(float margin) const {
    if (transform == Transform::sigmoid) return sigmoid(margin).to_float();
    if (transform == Transform::exp) return exp(margin).to_float();
    if (transform == Transform::expm1) return clamp(expm1(margin), -1 + 0x1p-24, largest_float).to_float();
    if (transform == Transform::step) return margin > 0 ? 1 : 0;
    return margin;
  }

  HEDGEROW_HOST_DEVICE void write_probabilities(Index row) const {
    const ClassProbabilities<> probability(margins, row);
    for (Index k = 0; k < margins.columns; ++k) predictions(row, k) = probability(margins(row, k)).to_float();
  }

  /// By insertion, since quantiles are few and seldom cross.
  HEDGEROW_HOST_DEVICE void write_sorted(Index row) const {
    for (Index k = 0; k < margins.columns; ++k) {
      const float margin = margins(row, k);
      Index at = k;
      for (; at > 0 && predictions(row, at - 1) > margin; --at) predictions(row, at) = predictions(row, at - 1);
      predictions(row, at) = margin;
    }
  }

  HEDGEROW_HOST_DEVICE void add_up_gaps(Index row) const {
    Real value = 0;
    for (Index k = 0; k < margins.columns; ++k) {
      value += k == 0 ? margins(row, 0) : gap_of(margins(row, k));
      predictions(row, k) = value.to_float();
    }
  }
};

}  // namespace hedgerow::inline v1::detail
