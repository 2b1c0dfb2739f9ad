// One tree's sample of the rows, as the integers that histograms sum.
#pragma once

#include <span>

#include <hedgerow/tree/detail/sampling/row_sampler.hpp>
#include <hedgerow/tree/stages/leaves.hpp>

namespace hedgerow::inline v1::detail {

/// The draws of one tree, by their purpose.
struct TreeKeys {
  TreeKeys(Index seed, const TreeOptions& options)
      : TreeKeys(RandomKey(seed)[options.round][1 + options.tree]) {}  // 0 is the objective's
  explicit TreeKeys(RandomKey of_tree) : rows(of_tree[0]), features(of_tree[1]), nodes(of_tree[2]) {}

  RandomKey rows, features, nodes;
};

template <Backend BackendT, class StatisticT>
class TreeGradients {
 public:
  TreeGradients(const Team<BackendT>& team, const Parameters& parameters, StatisticT statistic)
      : context_(&team.context()),
        // A leaf far lighter than lambda hardly moves.
        least_leaf_(max(parameters.min_child_weight, parameters.lambda / 64)),
        sampler_(team, parameters),
        quantiser_(team.context(), statistic, team.collective()) {}

  /// Collective, and blocks.
  void take(Index rows, std::span<const GradientPair> gradients, const TreeOptions& options, RandomKey random) {
    check(rows, gradients, options);
    const std::span<const float> sample = sampler_.draw(options.weights, options.row_ids, gradients, random);
    rows_ = TreeRows{
        {}, gradients, sample.empty() ? options.weights : sample, options.labels, options.margins, options.quantile};
    quantiser_.quantise(gradients, rows_.weights, options.tree);
    quantiser_.refine(gradients, rows_.weights, least_leaf_);
  }

  Quantiser<BackendT, StatisticT>& quantiser() { return quantiser_; }
  const Quantiser<BackendT, StatisticT>& quantiser() const { return quantiser_; }

  /// The rows' weights in this tree, or none if no row's is zero.
  std::span<const float> weights_with_zeros() const {
    return quantiser_.any_rank_has_weightless_rows() ? rows_.weights : std::span<const float>();
  }

  TreeRows in_leaves(std::span<const std::int32_t> leaves) const {
    TreeRows rows = rows_;
    rows.leaves = leaves;
    return rows;
  }

 private:
  void check(Index rows, std::span<const GradientPair> gradients, const TreeOptions& options) const {
    require(length(gradients) == rows, "there are ", rows, " rows but ", gradients.size(), " gradients");
    const auto check_column = [&](const void* data, Index count, const char* what) {
      require(count == 0 || count == rows, "there are ", rows, " rows but ", count, " ", what);
      if (count > 0) context_->check_readable(data, what);
    };
    check_column(gradients.data(), rows, "gradients");
    check_column(options.weights.data(), length(options.weights), "weights");
    check_column(options.row_ids.data(), length(options.row_ids), "ids");
    check_column(options.labels.data, options.labels.rows, "labels");
    check_column(options.margins.data(), length(options.margins), "margins");
  }

  DeviceContext<BackendT>* context_;
  Real least_leaf_;
  RowSampler<BackendT> sampler_;
  Quantiser<BackendT, StatisticT> quantiser_;
  TreeRows rows_;
};

}  // namespace hedgerow::inline v1::detail
