// Each tree's sample of the rows, as the integers that histograms sum.
#pragma once

#include <span>

#include <hedgerow/tree/detail/sampling/row_sampler.hpp>
#include <hedgerow/tree/detail/vector/searched_gradients.hpp>
#include <hedgerow/tree/quantiser.hpp>
#include <hedgerow/tree/stages/leaves.hpp>

namespace hedgerow::inline v1::detail {

/// One tree of a round. Those that grow together have the same weights, round and learning rate.
struct TreeTask {
  std::span<const GradientPair> gradients;
  TreeOptions options;
  std::span<float> margins = {};  // that it is added to
};

/// The draws of one tree, by their purpose.
struct TreeKeys {
  TreeKeys(Index seed, const TreeOptions& options)
      : TreeKeys(RandomKey(seed)[options.round][1 + options.tree]) {}  // 0 is the objective's
  explicit TreeKeys(RandomKey of_tree) : rows(of_tree[0]), features(of_tree[1]), nodes(of_tree[2]), signs(of_tree[3]) {}

  RandomKey rows, features, nodes, signs;
};

template <Backend BackendT, class StatisticT>
class TreeGradients {
 public:
  TreeGradients(const Team<BackendT>& team, const Parameters& parameters, StatisticT statistic)
      : context_(&team.context()),
        // A leaf far lighter than lambda hardly moves.
        least_leaf_(max(parameters.min_child_weight, parameters.lambda / 64)),
        seed_(parameters.seed),
        takes_vectors_(parameters.multi_strategy == MultiStrategy::multi_output_tree),
        sampler_(team, parameters),
        searched_(team.context(), parameters),
        quantiser_(team.context(), statistic, team.collective()) {}

  /// Collective, and blocks. Returns false if the trees must grow one at a time, since one needs more bits.
  ///
  /// `use` queues the first work on the integers. If it may be `early`, a GPU does that while the host checks them. It
  /// is then called again should they turn out to need more bits.
  bool take(Index rows, std::span<const TreeTask> to_grow, bool early = false, FunctionRef<> use = do_nothing) {
    trees_ = length(to_grow);
    PerTree<WeightedGradients> weighted{};
    for (Index tree = 0; tree < trees_; ++tree) {
      const std::span<const GradientPair> gradients = to_grow[tree].gradients;
      const TreeOptions& options = to_grow[tree].options;
      check(rows, gradients, options);
      const TreeKeys random(seed_, options);
      const std::span<const float> sample =
          sampler_.draw(options.weights, options.row_ids, searched_.for_sampling(gradients, options.outputs),
                        random.rows, tree, trees_);
      rows_[tree] = TreeRows{
          {}, gradients, sample.empty() ? options.weights : sample, options.labels, options.margins, options.quantile};
      weighted[tree] =
          searched_.for_search({gradients, rows_[tree].weights, options.tree}, options.outputs, random.signs);
    }
    options_ = to_grow[0].options;
    const Real least_leaf = least_leaf_ * planes();
    early = early && !needed_more_bits_;
    quantiser_.quantise_trees({weighted.items, to_grow.size()}, early ? use : do_nothing);
    needed_more_bits_ = false;
    for (Index tree = 0; tree < trees_; ++tree) needed_more_bits_ |= quantiser_.needs_more_bits(tree, least_leaf);
    if (needed_more_bits_ && trees_ > 1) return false;
    if (needed_more_bits_) quantiser_.refine(weighted[0].gradients, weighted[0].weights, least_leaf);
    if (needed_more_bits_ || !early) use();
    return true;
  }

  Quantiser<BackendT, StatisticT>& quantiser() { return quantiser_; }
  const Quantiser<BackendT, StatisticT>& quantiser() const { return quantiser_; }

  int outputs() const { return options_.outputs; }
  int planes() const { return searched_.planes_for(outputs()); }  ///< That the quantiser has for each tree.
  Index weighted_rows() const { return quantiser_.weighted_rows() / planes(); }  ///< Of all ranks.

  /// The rows' weights, for all the trees or the same for each; or none if at most this share of them is zero.
  /// While the host has not yet seen these trees' counts, it goes by those of the last trees.
  std::span<const float> weights_with_zeros(double share) const {
    for (Index tree = 0; tree < trees_; ++tree) {
      if (quantiser_.weightless_share(tree) > share)
        return sampler_.samples().empty() ? rows_[0].weights : sampler_.samples();
    }
    return {};
  }

  TreeRows in_leaves(Index tree, std::span<const std::int32_t> leaves) const {
    TreeRows rows = rows_[tree];
    rows.leaves = leaves;
    return rows;
  }

  /// One output's part of those of a tree with vector leaves.
  TreeRows of_output(TreeRows rows, Index output) const {
    const Index count = rows.count();
    rows.gradients = rows.gradients.subspan(output * count, count);
    if (!rows.margins.empty()) rows.margins = rows.margins.subspan(output * count, count);
    if (rows.labels.columns > 0) rows.labels = column_of(rows.labels, rows.labels.columns == outputs() ? output : 0);
    if (output < length(options_.quantiles)) rows.quantile = options_.quantiles[output];
    return rows;
  }

 private:
  void check(Index rows, std::span<const GradientPair> gradients, const TreeOptions& options) const {
    require(options.outputs == 1 || (options.outputs > 1 && takes_vectors_), "a tree cannot have ", options.outputs,
            " outputs: it has one, or more with multi_strategy=multi_output_tree");
    require(length(gradients) == rows * options.outputs, "there are ", rows, " rows",
            options.outputs > 1 ? join(" of ", options.outputs, " outputs") : "", " but ", gradients.size(),
            " gradients");
    const auto check_column = [&](const void* data, Index count, const char* what, Index each = 1) {
      require(count == 0 || count == rows * each, "there are ", rows, " rows but ", count, " ", what);
      if (count > 0) context_->check_readable(data, what);
    };
    check_column(gradients.data(), rows, "gradients");
    check_column(options.weights.data(), length(options.weights), "weights");
    check_column(options.row_ids.data(), length(options.row_ids), "ids");
    check_column(options.labels.data, options.labels.rows, "labels");
    check_column(options.margins.data(), length(options.margins), "margins", options.outputs);
  }

  DeviceContext<BackendT>* context_;
  Real least_leaf_;
  Index seed_, trees_ = 0;
  bool needed_more_bits_ = false;  // for the last trees
  bool takes_vectors_;
  TreeOptions options_;  // of the first tree
  RowSampler<BackendT> sampler_;
  SearchedGradients<BackendT> searched_;
  Quantiser<BackendT, StatisticT> quantiser_;
  PerTree<TreeRows> rows_;
};

}  // namespace hedgerow::inline v1::detail
