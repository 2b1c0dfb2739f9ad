// The default policies as a user would write them, from the public interface alone.
#pragma once

#include <hedgerow/hedgerow.hpp>

namespace own {

using hedgerow::NodeInfo;
using hedgerow::Real;
using Sums = hedgerow::Sums<2>;

struct Logistic {
  HEDGEROW_HOST_DEVICE hedgerow::GradientPair gradient(Real margin, Real label) const {
    const Real p = sigmoid(margin);
    return {(p - label).to_float(), max(p * (1 - p), 1e-16).to_float()};
  }

  Real base_score(Real mean) const { return log(mean / (1 - mean)); }
};

struct Statistic {
  static constexpr int channels = 2;
  static constexpr int weight = 1;

  HEDGEROW_HOST_DEVICE Sums operator()(hedgerow::Index, hedgerow::GradientPair pair) const {
    return {{pair.gradient, pair.hessian}};
  }
};

struct Gain {
  HEDGEROW_HOST_DEVICE Real leaf_value(const Sums& sums, const NodeInfo& node) const {
    return -sums[0] / (sums[1] + node.regularisation.lambda);
  }

  HEDGEROW_HOST_DEVICE Real score(const Sums& sums, const NodeInfo& node) const {
    return -sums[0] * leaf_value(sums, node);
  }

  HEDGEROW_HOST_DEVICE Real gain(const hedgerow::Candidate<2>& split, const NodeInfo& node) const {
    return score(split.left, node) + score(split.right, node) - split.parent_score;
  }

  HEDGEROW_HOST_DEVICE bool admits(const hedgerow::Candidate<2>& split, Real, const NodeInfo& node) const {
    return min(split.left[1], split.right[1]) >= node.regularisation.min_child_weight;
  }
};

}  // namespace own
