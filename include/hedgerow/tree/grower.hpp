// One tree from gradients, a level at a time.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/data/binned_matrix.hpp>
#include <hedgerow/tree/detail/growth/split_finder.hpp>
#include <hedgerow/tree/detail/growth/tree_finisher.hpp>
#include <hedgerow/tree/detail/partition/page_partitioners.hpp>
#include <hedgerow/tree/stages.hpp>

namespace hedgerow::inline v1 {

// clang-format off
/// Grows one tree from gradients. Spans are of backend memory, with an item for each of the rank's rows. `Pages` is a
/// BinnedMatrix, unless the binning policy gives another PageSource.
///
///     // Collective, and blocks. Gives every rank the same tree, whose thresholds are cuts of the pages. Its sets of
///     // categories hold the pages' codes less one.
///     Tree grow(const Pages& pages, std::span<const GradientPair> gradients, const TreeOptions& options);
///     // Adds the last tree's leaves to the margins of all the rank's rows, whether or not they were sampled.
///     void add_leaf_values(std::span<float> margins);
template <class GrowerT, class BackendT, class Pages = BinnedMatrix<BackendT>>
concept GrowsTrees =
  requires(GrowerT g, const Pages& pages, std::span<const GradientPair> gradients) { { g.grow(pages, gradients, TreeOptions{}) }
    -> std::same_as<Tree>; } &&
  requires(GrowerT grower, std::span<float> margins) { grower.add_leaf_values(margins); };
// clang-format on

/// Grows one tree from gradients. For each level in turn, it builds the nodes' histograms, finds their best splits, and
/// moves the rows to the children. With several `outputs` in its options, a tree has vector leaves. It obeys all the
/// parameters but `max_bin`, `base_score`, `cat_encoding`, `absent`, `num_parallel_tree` and those of dropout and
/// paging, which are a trainer's.
template <Backend BackendT, Statistic StatisticT = GradientAndHessian,
          Criterion<StatisticT::channels> CriterionT = NewtonGain,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT = Stages<>>
class Grower {
  static constexpr int channels = StatisticT::channels;
  using Setup = StageSetup<BackendT, StatisticT, CriterionT>;
  using Stage = detail::TimedStage;

  static_assert(std::same_as<decltype(StagesT::grower), LevelByLevel>,
                "the stage `grower` replaces a Grower, so give it to a Trainer. Here use stages.level_by_level()");

 public:
  /// Every rank gives the same parameters. The context must outlive it.
  explicit Grower(DeviceContext<BackendT>& context, const Parameters& parameters = {}, StatisticT statistic = {},
                  CriterionT criterion = {}, const AnyCollective& collective = {}, const StagesT& stages = {})
      : Grower(Setup{Team<BackendT>(context, collective), parameters, statistic, criterion}, stages) {}

  explicit Grower(const StageSetup<BackendT, StatisticT, CriterionT>& setup, const StagesT& stages = {});

  /// Raises an InputError unless the constraints and feature weights fit these features. `grow` calls it if need be.
  void prepare(const BinLayout<BackendT>& layout);

  /// Collective, and blocks. `pages` is a BinnedMatrix, or any other PageSource. The tree's `output` is 0.
  Tree grow(const AnyPages<BackendT>& pages, std::span<const GradientPair> gradients, const TreeOptions& options = {});

  /// Adds the last tree's leaves to the margins of all the rank's rows, whether or not they were sampled. With vector
  /// leaves, each output's margins follow those of the one before.
  void add_leaf_values(std::span<float> margins);

  /// For each of those rows, the place of its leaf in the last tree's `nodes`. It is in backend memory, and lasts until
  /// the next tree. Blocks.
  std::span<const std::int32_t> leaves();

  /// For each of the tree's `nodes`, the sums of the statistic over all ranks' sampled rows. Blocks.
  std::vector<Sums<StatisticT::channels>> node_totals() const;

  /// The memory that histograms take, which is the most that they have needed so far.
  Index histogram_bytes() const { return finder_.bytes(); }

  /// @cond the library's own
  /// Collective, and blocks. Grows a round's trees, several at once where that is quicker, and adds them to their
  /// margins.
  void add_trees(const AnyPages<BackendT>& pages, std::span<const detail::TreeTask> to_grow, std::vector<Tree>& grown);
  /// @endcond

 private:
  DeviceContext<BackendT>& context() const { return setup_.context(); }
  const Parameters& parameters() const { return setup_.parameters; }
  auto begin(Stage stage) const { return options_.template begin<BackendT>(stage); }

  static Setup checked(Setup setup) {
    detail::check_criterion<CriterionT, channels>();
    detail::check_parameters(setup.parameters);
    detail::check_choices<StagesT, StatisticT>(setup.parameters);
    return setup;
  }

  detail::NodeValues<StatisticT, CriterionT> node_values() const {
    return {setup_.criterion, setup_.regularisation(), finder_.limits().tree, *options_.eta,
            gradients_.quantiser().scales()};
  }

  void take_pages(const AnyPages<BackendT>& pages) {
    finisher_.clear();
    if (features_ != detail::length(pages.layout().features())) {
      prepare(pages.layout());
    } else if (!parameters().monotone_constraints.empty()) {
      detail::check_against_features(parameters(), pages.layout());  // other features may now be categorical
    }
    partitioners_.prepare(pages, [&] { return make_stage(partition_stage_, setup_); });
  }

  /// Ranks grow one tree at a time, since their devices may differ.
  Index most_trees(const AnyPages<BackendT>& pages) const {
    if (!setup_.team.alone() || !partitioners_.takes_several_trees() || pages.rows() < 4) return 1;
    Index nodes = pages.rows();  // in a level
    if (parameters().max_depth > 0) nodes = detail::min(nodes, Index{1} << detail::min(parameters().max_depth - 1, 32));
    if (parameters().max_leaves > 0) nodes = detail::min<Index>(nodes, parameters().max_leaves);
    const Index most = detail::min(finder_.most_trees(pages.layout().view(), nodes),
                                   detail::Tuning::most_rows_together / pages.rows());
    return std::clamp<Index>(most, 1, detail::Tuning::most_trees_together);
  }

  /// Whether work may be queued before the host has seen the results of the last, which keeps a lone GPU busy. The
  /// stages must be known not to mind that, and to force no split.
  bool runs_ahead() const {
    return BackendT::memory == Memory::device && std::same_as<StagesT, Stages<>> && setup_.team.alone() &&
           finder_.takes_several_trees();
  }

  bool needs_rows_leaves() const { return finisher_.estimates_leaves() || options_.outputs > 1; }

  /// Adds the trees to any margins that they have. Returns false, having grown none, if they must grow one at a time.
  bool grow_together(const AnyPages<BackendT>& pages, std::span<const detail::TreeTask> to_grow) {
    finisher_.clear();
    options_ = to_grow[0].options;
    options_.eta = options_.eta.value_or(parameters().eta);
    detail::check_amount("eta", *options_.eta);
    if (!search_roots(pages, to_grow)) return false;
    NextLevel next = expand(pages);
    for (; next.listed > 0; next = expand(pages)) {
      partition(pages, next);
      search_level(pages, level_.depth + 1);
    }

    const bool leaves_are_final = runs_ahead() && parameters().max_leaves == 0 && !needs_rows_leaves();
    nodes_.end_tree(node_values());
    category_sets_.end_tree();
    finisher_.fetch(nodes_.records(), [&] {
      if (next.size > 0) partition(pages, next);
      if (leaves_are_final) add_to_margins(to_grow);
    });
    {
      const auto scope = begin(Stage::leaves);
      finisher_.make(trees_, category_sets_, leaf_limit_, pages.layout().features());
      finisher_.settle_leaves(nodes_, partitioners_, gradients_, parameters(), node_values());
    }
    if (!leaves_are_final) add_to_margins(to_grow);
    return true;
  }

  /// Samples and quantises the gradients, and searches the roots. Returns false as `grow_together` does.
  bool search_roots(const AnyPages<BackendT>& pages, std::span<const detail::TreeTask> to_grow) {
    const auto scope = begin(Stage::quantising);
    return gradients_.take(pages.rows(), to_grow, runs_ahead(), [&] {
      plant(pages, to_grow);
      search_level(pages, 0);
    });
  }

  void plant(const AnyPages<BackendT>& pages, std::span<const detail::TreeTask> to_grow) {
    trees_ = detail::length(to_grow);
    detail::PerTree<detail::TreeFacts> facts{};
    detail::PerTree<RandomKey> feature_keys{};
    for (Index tree = 0; tree < trees_; ++tree) {
      const TreeOptions& options = to_grow[tree].options;
      const detail::TreeKeys random(parameters().seed, options);
      facts[tree] = detail::TreeFacts{random.nodes, detail::FittedNoise{options.reliabilities}};
      feature_keys[tree] = random.features;
    }
    const TreeInfo info{options_.round, facts[0].random,
                        nodes_.plant(facts, gradients_.quantiser().summaries(), trees_)};
    finder_.begin_trees(pages, gradients_, feature_keys, trees_, info, options_);
    leaf_limit_.begin_trees(trees_);
    category_sets_.begin_tree(pages.layout().view().set_words);
    const Index state_bytes =
        detail::state_bytes_of(parameters(), pages.rows(), !options_.weights.empty(), needs_rows_leaves());
    const double few_zeros = runs_ahead() ? detail::Tuning::least_skipped_features / static_cast<double>(features_) : 0;
    partitioners_.reset(gradients_.weights_with_zeros(few_zeros), trees_, state_bytes);
  }

  void search_level(const AnyPages<BackendT>& pages, int depth) {
    level_ = detail::Level<channels>{depth, depth + 1 == parameters().max_depth, nodes_.level(), nodes_.splits(),
                                     category_sets_.add_level(detail::length(nodes_.level()))};
    finder_.find_splits(pages, gradients_.quantiser(), partitioners_, level_);
  }

  /// A lone GPU assumes that every node of a small level splits, so that the host need not wait for their count. Other
  /// ranks would be sent that padding, and streamed pages would be fetched for it.
  bool may_pad(const AnyPages<BackendT>& pages, Index nodes) const {
    return BackendT::memory == Memory::device && setup_.team.alone() && pages.all_resident() &&
           !finder_.minds_padding() && nodes <= trees_ * detail::Tuning::most_padded_nodes;
  }

  /// Makes the level's splits. None of the next level's nodes is listed if the trees end there.
  NextLevel expand(const AnyPages<BackendT>& pages) {
    const auto scope = begin(Stage::partition);
    const Index size = detail::length(level_.nodes);
    const bool is_limited = leaf_limit_.applies_at(level_.depth);
    const bool padded = !is_limited && may_pad(pages, size);
    const auto priority = [&](const detail::RankedNode& node) { return detail::priority_of(order_, node); };
    Index pairs = size;
    if (!padded) pairs = is_limited ? nodes_.admit_splits(node_values(), leaf_limit_, priority) : nodes_.count_splits();
    nodes_.expand(node_values(), pages.layout().view(), finder_.limits().directions, options_.zero_features, pairs,
                  padded, parameters().max_leaves > 0 && !is_limited);
    const Index listed = finder_.descend(nodes_.routes(), nodes_.parents());
    return NextLevel{2 * pairs, level_.is_last ? 0 : listed, true};
  }

  void partition(const AnyPages<BackendT>& pages, NextLevel next) {
    const auto scope = begin(Stage::partition);
    partitioners_.split(pages, nodes_.routes(), next, level_.sets);
  }

  void add_to_margins(std::span<const detail::TreeTask> to_grow) {
    const auto scope = begin(Stage::leaves);
    for (Index tree = 0; tree < trees_; ++tree) {
      if (!to_grow[tree].margins.empty())
        finisher_.add_values(partitioners_, nodes_.records().data(), tree, to_grow[tree].margins);
    }
  }

  Setup setup_;
  Index features_ = 0;  // that it is prepared for

  // The stages.
  detail::SplitFinder<BackendT, StatisticT, MadeBy<decltype(StagesT::histograms), Setup>,
                      MadeBy<decltype(StagesT::splits), Setup>>
      finder_;
  decltype(StagesT::partition) partition_stage_;
  detail::PagePartitioners<BackendT, MadeBy<decltype(StagesT::partition), Setup>> partitioners_{context()};
  MadeBy<decltype(StagesT::order), Setup> order_;
  detail::TreeFinisher<BackendT, MadeBy<decltype(StagesT::leaves), Setup>> finisher_;

  // What narrows their work.
  detail::TreeGradients<BackendT, StatisticT> gradients_{setup_.team, setup_.parameters, setup_.statistic};
  detail::LeafLimit leaf_limit_{setup_.parameters.max_leaves};

  // The trees that grow together.
  Index trees_ = 0;
  TreeOptions options_;              // the first's
  detail::Level<channels> level_{};  // the last that was searched
  detail::TreeNodes<BackendT, StatisticT, CriterionT> nodes_{context()};
  detail::CategorySets<BackendT> category_sets_{context()};
};

template <Backend BackendT, class StatisticT, class CriterionT, class StagesT>
auto LevelByLevel::make(const StageSetup<BackendT, StatisticT, CriterionT>& setup, const StagesT& stages) const {
  return Grower<BackendT, StatisticT, CriterionT, StagesT>(setup, stages);
}

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
Grower<BackendT, StatisticT, CriterionT, StagesT>::Grower(const StageSetup<BackendT, StatisticT, CriterionT>& setup,
                                                          const StagesT& stages)
    : setup_(checked(setup)),
      finder_(setup, stages),
      partition_stage_(stages.partition),
      order_(make_stage(stages.order, setup)),
      finisher_(setup.team, make_stage(stages.leaves, setup)) {}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
void Grower<BackendT, StatisticT, CriterionT, StagesT>::prepare(const BinLayout<BackendT>& layout) {
  features_ = 0;
  detail::check_against_features(parameters(), layout);
  finder_.prepare(parameters(), detail::length(layout.features()));
  features_ = detail::length(layout.features());
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
Tree Grower<BackendT, StatisticT, CriterionT, StagesT>::grow(const AnyPages<BackendT>& pages,
                                                             std::span<const GradientPair> gradients,
                                                             const TreeOptions& options) {
  take_pages(pages);
  const detail::TreeTask task{gradients, options};
  grow_together(pages, {&task, 1});
  Tree& tree = finisher_.first().tree;
  return Tree{.nodes = tree.nodes,
              .category_sets = std::move(tree.category_sets),
              .vector_values = std::move(tree.vector_values),
              .vector_base_weights = std::move(tree.vector_base_weights)};
}

/// @cond the library's own
template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
void Grower<BackendT, StatisticT, CriterionT, StagesT>::add_trees(const AnyPages<BackendT>& pages,
                                                                  std::span<const detail::TreeTask> to_grow,
                                                                  std::vector<Tree>& grown) {
  take_pages(pages);
  for (Index most = most_trees(pages); !to_grow.empty();) {
    const Index count = detail::divide_up(detail::length(to_grow), detail::divide_up(detail::length(to_grow), most));
    if (!grow_together(pages, to_grow.first(count))) {
      most = 1;
      continue;
    }
    finisher_.move_to(grown);
    to_grow = to_grow.subspan(count);
  }
}
/// @endcond

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
void Grower<BackendT, StatisticT, CriterionT, StagesT>::add_leaf_values(std::span<float> margins) {
  finisher_.require_tree();
  const Index rows = partitioners_.rows() * options_.outputs;
  require(detail::length(margins) == rows, "the tree has ", rows, options_.outputs > 1 ? " margins" : " rows", ", not ",
          margins.size());
  context().check_readable(margins.data(), "the margins");
  finisher_.add_values(partitioners_, nodes_.records().data(), 0, margins);
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
std::span<const std::int32_t> Grower<BackendT, StatisticT, CriterionT, StagesT>::leaves() {
  finisher_.require_tree();
  return finisher_.leaves(partitioners_);
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
std::vector<Sums<StatisticT::channels>> Grower<BackendT, StatisticT, CriterionT, StagesT>::node_totals() const {
  finisher_.require_tree();
  const detail::FinishedTree& finished = finisher_.first();
  const auto nodes = detail::download(context(), nodes_.all());
  std::vector<Sums<channels>> totals(finished.tree.nodes.size());
  for (std::size_t place = 0; place < totals.size(); ++place)
    totals[place] = gradients_.quantiser().scales_on_host(0).to_real(nodes[finished.id_of(place)].totals);
  return totals;
}

}  // namespace hedgerow::inline v1
