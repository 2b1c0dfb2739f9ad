// Which rows a tree is grown on.
#pragma once

#include <span>

#include <hedgerow/core/random.hpp>
#include <hedgerow/tree/detail/sampling/influence.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1::detail {

struct SampleUniformly {
  Targets rows;
  RandomKey random;
  double share;
  float* out;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    out[row] = rows.weight(row) * (random[rows.id(row)].uniform() < share ? 1.0F : 0.0F) + fault_in(rows.weight(row));
  }
};

/// Gives each row the weight that it has in a tree, which is zero unless it is in the sample.
template <Backend BackendT>
class RowSampler {
 public:
  RowSampler(const Team<BackendT>& team, const Parameters& parameters)
      : team_(team), share_(parameters.subsample), method_(parameters.sampling_method), weights_(team.context()) {}

  /// Collective. The result is empty if every row is taken as it is. Of `trees` that grow together, each has its own
  /// part of one array.
  std::span<const float> draw(std::span<const float> weights, std::span<const Index> ids,
                              std::span<const GradientPair> gradients, RandomKey random, Index tree = 0,
                              Index trees = 1) {
    if (share_ == 1) return {};
    const Index count = length(gradients);
    weights_.reset(trees * count);
    const std::span<float> out = weights_.span().subspan(tree * count, count);
    const Targets rows = Targets{.weights = weights, .row_ids = ids, .first_row = sum_of_lower_ranks(team_, count)};
    if (method_ == SamplingMethod::uniform) {
      team_.context().for_each(count, SampleUniformly{rows, random, share_, out.data()});
    } else {
      by_influence_.run(count, share_, SampleByInfluence{Influence{rows, gradients.data()}, random, out.data()});
    }
    return out;
  }

  /// The last samples of all those trees.
  std::span<const float> samples() const { return weights_.span(); }

 private:
  Team<BackendT> team_;
  double share_;
  SamplingMethod method_;
  InfluenceLoop<BackendT> by_influence_{team_};
  Buffer<float, BackendT> weights_;
};

}  // namespace hedgerow::inline v1::detail
