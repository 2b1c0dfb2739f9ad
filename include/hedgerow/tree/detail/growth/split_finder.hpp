// From the rows of a level's nodes to their best splits: the stages `histograms` and `splits`, on the features that
// sampling and constraints leave each node.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/tree/detail/growth/constraints.hpp>
#include <hedgerow/tree/detail/growth/stage_calls.hpp>
#include <hedgerow/tree/detail/histogram/level_histograms.hpp>
#include <hedgerow/tree/detail/histogram/row_counter.hpp>
#include <hedgerow/tree/detail/sampling/feature_sampler.hpp>
#include <hedgerow/tree/detail/sampling/tree_gradients.hpp>

namespace hedgerow::inline v1::detail {

template <int ChannelCount>
struct Level {
  int depth;
  bool is_last;
  std::span<const Node<ChannelCount>> nodes;
  std::span<Split<ChannelCount>> splits;
  std::span<std::uint32_t> sets;
};

template <Backend BackendT, class StatisticT, class Builder, class Evaluator>
class SplitFinder {
  static constexpr int channels = StatisticT::channels;
  using Histograms = LevelHistograms<BackendT, channels, Builder>;

 public:
  template <class Setup, class StagesT>
  SplitFinder(const Setup& setup, const StagesT& stages)
      : context_(&setup.context()),
        histograms_(setup.team, setup.parameters.histogram_budget, make_stage(stages.histograms, setup)),
        evaluator_(make_stage(stages.splits, setup)),
        counter_(setup.context(), setup.parameters.min_data_in_leaf),
        may_have_planes_(counter_.is_needed() || setup.parameters.multi_strategy == MultiStrategy::multi_output_tree) {}

  /// Blocks.
  void prepare(const Parameters& parameters, Index features) {
    feature_sampler_ = FeatureSampler<BackendT>(*context_, parameters, features);
    constraints_ = Constraints<BackendT>(*context_, parameters, features);
  }

  bool takes_several_trees() const { return detail::takes_several_trees(evaluator_); }

  /// How many trees may grow together, if each has levels of up to so many nodes.
  Index most_trees(const LayoutView& layout, Index nodes) const {
    return takes_several_trees() && !may_have_planes_ ? histograms_.most_trees(layout, nodes) : 1;
  }

  /// Collective. Follows the quantiser, and takes the key of each tree's features.
  void begin_trees(const AnyPages<BackendT>& pages, TreeGradients<BackendT, StatisticT>& gradients,
                   const PerTree<RandomKey>& random, Index trees, const TreeInfo& info, const TreeOptions& options) {
    options_ = options;
    Quantiser<BackendT, StatisticT>& quantiser = gradients.quantiser();
    const Planes planes{gradients.planes(), counter_.is_needed()};
    counter_.begin_tree(quantiser.rows(), planes.outputs);
    const auto ask_to_fuse = [&, this](const PageView& page, Index own_bytes, Index& cells) {
      if (quantiser.low_words().empty()) cells = cells_to_fuse(page, own_bytes);
    };
    histograms_.begin_trees(pages, feature_sampler_.begin_trees(random, trees), feature_sampler_.per_node(), trees,
                            planes, ask_to_fuse);
    limits_ = SplitLimits{.directions = constraints_.directions(),
                          .noise = histograms_.layout().categorical.empty() ? nullptr : quantiser.noise(planes.outputs),
                          .tree = info,
                          .sources = options.sources,
                          .planes = planes};
    constraints_.begin_tree();
  }

  /// Whether each further node of a level costs much even if it is padding.
  bool minds_padding() const { return histograms_.fusing_sparse(); }

  const SplitLimits& limits() const { return limits_; }
  Index bytes() const { return histograms_.bytes() + fused_bytes_ + counter_.bytes(); }

  /// Collective. Writes the level's splits and sets.
  template <class Partitioners>
  void find_splits(const AnyPages<BackendT>& pages, const Quantiser<BackendT, StatisticT>& quantiser,
                   Partitioners& partitioners, const Level<channels>& level) {
    follows_partition_ = level.depth > 0 && partitioners.may_be_overlapped();
    if (follows_partition_) feature_sampler_.allow_overlap();
    feature_sampler_.begin_level(level.depth);
    const auto for_each_batch = [&](BatchVisitor<channels> visit) {
      for (Index first = 0; first < length(level.nodes); first += histograms_.batch_nodes()) {
        const Index count = min(histograms_.batch_nodes(), length(level.nodes) - first);
        const auto for_each_page = [&, listed = count - histograms_.derived_nodes()](bool only_listed,
                                                                                     ListedVisitor visit_page) {
          partitioners.for_each_listed(pages, first, listed, only_listed, visit_page);
        };
        const BatchRows<channels> rows{for_each_page, quantiser.rows(), quantiser.low_words(), counter_.ones()};
        take_batch(pages, quantiser.scales(), level, first, count, rows, visit);
      }
    };
    if constexpr (SeesWholeLevels<Evaluator>) {
      if (length(level.nodes) > histograms_.batch_nodes() && !histograms_.fusing())
        return evaluator_.evaluate_level(LevelBatches<channels>(for_each_batch));
    }
    for_each_batch([&](const NodeBatch<channels>& batch) {
      if constexpr (evaluator_derives) {
        if (histograms_.derived_nodes() > 0 && !counter_.is_needed())
          return evaluator_.derive_and_evaluate(batch, histograms_.pending(!level.is_last));
      }
      evaluate_batch(evaluator_, batch);
    });
  }

  /// Moves to the children. Returns how many of them need their rows listed.
  Index descend(std::span<const Route> routes, std::span<const std::int32_t> parents) {
    constraints_.descend(routes, 2 * length(parents));
    histograms_.descend(length(routes), parents);
    return 2 * length(parents) - histograms_.derived_nodes();
  }

 private:
  static constexpr bool evaluator_derives = DerivesHistograms<Evaluator> && Histograms::subtracts_plainly;

  Index cells_to_fuse([[maybe_unused]] const PageView& page, [[maybe_unused]] Index own_bytes) {
    if constexpr (BuildsItsHistograms<Evaluator>) {
      return evaluator_.cells_to_fuse(page, own_bytes);
    } else {
      return 0;
    }
  }

  /// Builds the histograms of as many of a level's nodes as the budget allows, and visits them. An evaluator that fuses
  /// does both itself.
  void take_batch(const AnyPages<BackendT>& pages, const Scales<channels>* scales, const Level<channels>& level,
                  Index first, Index count, const BatchRows<channels>& rows, BatchVisitor<channels> visit) {
    const Index words = histograms_.layout().set_words;
    NodeBatch<channels> batch{.layout = histograms_.layout(),
                              .scales = scales,
                              .nodes = level.nodes.subspan(first, count),
                              .splits = level.splits.subspan(first, count),
                              .sets = level.sets.subspan(first * words, count * words),
                              .limits = limits_};
    {
      const auto scope = options_.template begin<BackendT>(TimedStage::histograms);
      const FeatureLists sampled = feature_sampler_.lists_for(batch.nodes);
      batch.limits.lists = constraints_.narrow(sampled, first, count);
      batch.limits.listed_cells = histograms_.listing();
      if constexpr (BuildsItsHistograms<Evaluator>) {
        if (histograms_.fusing()) {
          const FusedRows<channels> fused = histograms_.fused_rows(rows, length(level.nodes), !level.is_last);
          fused_bytes_ = max(fused_bytes_, evaluator_.build_and_evaluate(batch, fused));
          return;
        }
      }
      batch.histograms = histograms_.build(pages, rows, count, sampled, std::exchange(follows_partition_, false));
      if (!evaluator_derives || counter_.is_needed()) histograms_.derive();
      batch.limits.counts = counter_.count(batch.layout, limits_.planes, count, batch.histograms.data());
    }
    const auto scope = options_.template begin<BackendT>(TimedStage::splits);
    visit(batch);
  }

  DeviceContext<BackendT>* context_;
  Histograms histograms_;
  Evaluator evaluator_;
  RowCounter<BackendT, StatisticT> counter_;
  bool may_have_planes_, follows_partition_ = false;
  Index fused_bytes_ = 0;
  FeatureSampler<BackendT> feature_sampler_{*context_};
  Constraints<BackendT> constraints_{*context_};
  TreeOptions options_;
  SplitLimits limits_;
};

}  // namespace hedgerow::inline v1::detail
