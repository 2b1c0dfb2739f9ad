// What an objective's name means for a model: from base score to margin, and from margin to prediction.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include <hedgerow/core/real.hpp>
#include <hedgerow/core/text.hpp>
#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1::detail {

enum class Link { identity, logit };
enum class Transform { identity, sigmoid, softmax };

struct Task {
  std::string_view objective;
  Link link;
  Transform transform;

  bool multiclass() const { return transform == Transform::softmax; }
};

inline constexpr std::array tasks = {
    Task{"reg:squarederror", Link::identity, Transform::identity},
    Task{"binary:logistic", Link::logit, Transform::sigmoid},
    Task{"multi:softprob", Link::identity, Transform::softmax},
    Task{"rank:ndcg", Link::identity, Transform::identity},
    Task{"rank:map", Link::identity, Transform::identity},
    Task{"rank:pairwise", Link::identity, Transform::identity},
};

inline const Task& task_of(std::string_view objective) {
  if (objective == "reg:linear") objective = "reg:squarederror";
  std::vector<std::string_view> names;
  for (const Task& task : tasks) {
    if (task.objective == objective) return task;
    names.push_back(task.objective);
  }
  throw InputError(join("the objective '", objective, "' is not supported: use one of ", comma_separated(names)));
}

/// XGBoost keeps a probability this far from 0 and 1 before it takes the logit.
inline constexpr float least_probability = 1e-6F;

inline void check_base_score(float score, const Task& task) {
  require(is_finite(score), "base_score=", score, " is not a finite number");
  require(task.link != Link::logit || (score >= 0 && score <= 1), "base_score=", score,
          " is not a probability: ", task.objective, " needs one from 0 to 1");
}

inline float margin_of(float base_score, Link link) {
  if (link == Link::identity) return base_score;
  const Real probability = clamp(base_score, least_probability, 1 - least_probability);
  return log(probability / (1 - probability)).to_float();
}

inline float base_score_of(Real margin, Link link) {
  return (link == Link::logit ? sigmoid(margin) : margin).to_float();
}

/// A margin for each output.
inline std::vector<float> margins_of(std::vector<float> base_score, const Task& task) {
  for (float& score : base_score) score = margin_of(score, task.link);
  return base_score;
}

/// The transform of the predictions that metrics see.
inline Transform scored_transform(const Task& task) { return task.transform; }

/// The probabilities of one row's classes.
class Softmax {
 public:
  HEDGEROW_HOST_DEVICE Softmax(const MatrixView<const float>& margins, Index row) : largest_(margins(row, 0)) {
    for (Index k = 1; k < margins.columns; ++k) largest_ = max(largest_, margins(row, k));
    for (Index k = 0; k < margins.columns; ++k) total_ += exp(margins(row, k) - largest_);
  }

  HEDGEROW_HOST_DEVICE Real operator()(float margin) const { return exp(margin - largest_) / total_; }

 private:
  Real largest_, total_ = 0;
};

/// Turns margins into predictions, which may be the same matrix.
struct TransformRow {
  Transform transform;
  MatrixView<const float> margins;
  MatrixView<float> predictions;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    if (transform == Transform::softmax) {
      const Softmax probability(margins, row);
      for (Index k = 0; k < margins.columns; ++k) predictions(row, k) = probability(margins(row, k)).to_float();
      return;
    }
    for (Index k = 0; k < margins.columns; ++k) {
      predictions(row, k) = transform == Transform::sigmoid ? sigmoid(margins(row, k)).to_float() : margins(row, k);
    }
  }
};

}  // namespace hedgerow::inline v1::detail
