// One tree from gradients, a level at a time.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/data/binned_matrix.hpp>
#include <hedgerow/tree/detail/growth/category_sets.hpp>
#include <hedgerow/tree/detail/growth/constraints.hpp>
#include <hedgerow/tree/detail/growth/finished_tree.hpp>
#include <hedgerow/tree/detail/growth/stage_calls.hpp>
#include <hedgerow/tree/detail/histogram/level_histograms.hpp>
#include <hedgerow/tree/detail/partition/page_partitioners.hpp>
#include <hedgerow/tree/detail/sampling/feature_sampler.hpp>
#include <hedgerow/tree/detail/sampling/tree_gradients.hpp>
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
/// moves the rows to the children. It obeys all the parameters but `max_bin`, `base_score`, `cat_encoding` and
/// `num_parallel_tree`, which are a trainer's.
template <Backend BackendT, Statistic StatisticT = GradientAndHessian,
          Criterion<StatisticT::channels> CriterionT = NewtonGain,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT = Stages<>>
class Grower {
  static constexpr int channels = StatisticT::channels;
  using Setup = StageSetup<BackendT, StatisticT, CriterionT>;
  using Evaluator = MadeBy<decltype(StagesT::splits), Setup>;
  using Histograms = detail::LevelHistograms<BackendT, channels, MadeBy<decltype(StagesT::histograms), Setup>>;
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

  /// Adds the last tree's leaves to the margins of all the rank's rows, whether or not they were sampled.
  void add_leaf_values(std::span<float> margins);

  /// For each of those rows, the place of its leaf in the last tree's `nodes`. It is in backend memory, and lasts until
  /// the next tree. Blocks.
  std::span<const std::int32_t> leaves();

  /// For each of the tree's `nodes`, the sums of the statistic over all ranks' sampled rows. Blocks.
  std::vector<Sums<StatisticT::channels>> node_totals() const;

  /// The memory that histograms take, which is the most that they have needed so far.
  Index histogram_bytes() const { return histograms_.bytes(); }

 private:
  DeviceContext<BackendT>& context() const { return setup_.context(); }
  const Parameters& parameters() const { return setup_.parameters; }
  auto begin(Stage stage) const { return options_.template begin<BackendT>(stage); }

  static Setup checked(Setup setup) {
    detail::check_criterion<CriterionT, channels>();
    detail::check_parameters(setup.parameters);
    detail::check_choices<StagesT>(setup.parameters);
    return setup;
  }

  detail::NodeValues<StatisticT, CriterionT> node_values() const {
    return {setup_.criterion, setup_.regularisation(), limits_.tree, *options_.eta, gradients_.quantiser().scales()};
  }

  void begin_tree(const AnyPages<BackendT>& pages, std::span<const GradientPair> gradients) {
    const auto scope = begin(Stage::quantising);
    if (features_ != detail::length(pages.layout().features())) prepare(pages.layout());
    const detail::TreeKeys random(parameters().seed, options_);
    gradients_.take(pages.rows(), gradients, options_, random.rows);
    Quantiser<BackendT, StatisticT>& quantiser = gradients_.quantiser();
    histograms_.begin_tree(pages, feature_sampler_.begin_tree(random.features), feature_sampler_.per_node());
    limits_ = SplitLimits{
        .directions = constraints_.directions(),
        .noise = histograms_.layout().categorical.empty() ? nullptr : quantiser.noise(),
        .tree = TreeInfo{options_.round, random.nodes},
        .sources = options_.sources,
        .fitted = detail::FittedNoise{options_.reliabilities, &quantiser.total()->values[StatisticT::weight]}};
    constraints_.begin_tree();
    leaf_limit_.begin_tree();
    category_sets_.begin_tree(histograms_.layout().set_words);
    partitioners_.reset(pages, gradients_.weights_with_zeros(), [&] { return make_stage(partition_stage_, setup_); });
    nodes_.plant_root(quantiser.total());
  }

  /// Builds the histograms of the level's nodes, as many at a time as the budget allows, and visits each batch.
  void for_each_batch(const AnyPages<BackendT>& pages, BatchVisitor<channels> visit) {
    const Quantiser<BackendT, StatisticT>& quantiser = gradients_.quantiser();
    const Index size = detail::length(nodes_.level()), words = histograms_.layout().set_words;
    for (Index first = 0; first < size; first += histograms_.batch_nodes()) {
      const Index count = detail::min(histograms_.batch_nodes(), size - first);
      NodeBatch<channels> batch{.layout = histograms_.layout(),
                                .scales = quantiser.scales(),
                                .nodes = nodes_.level().subspan(first, count),
                                .splits = nodes_.splits().subspan(first, count),
                                .sets = sets_.subspan(first * words, count * words),
                                .limits = limits_};
      {
        const auto scope = begin(Stage::histograms);
        const FeatureLists sampled = feature_sampler_.lists_for(batch.nodes);
        const detail::BatchRows<channels> rows{partitioners_.rows_of(first, count - histograms_.derived_nodes()),
                                               quantiser.rows(), quantiser.low_words()};
        batch.histograms = histograms_.build(pages, rows, count, sampled);
        if (!evaluator_derives) histograms_.derive();
        batch.limits.lists = constraints_.narrow(sampled, first, count);
        batch.limits.listed_cells = histograms_.listing();
      }
      const auto scope = begin(Stage::splits);
      visit(batch);
    }
  }

  void find_splits(const AnyPages<BackendT>& pages, int depth, [[maybe_unused]] bool last) {
    const Index size = detail::length(nodes_.level());
    sets_ = category_sets_.add_level(size);
    feature_sampler_.begin_level(depth);
    if constexpr (detail::SeesWholeLevels<Evaluator>) {
      const auto level = [&](BatchVisitor<channels> visit) { for_each_batch(pages, visit); };
      if (size > histograms_.batch_nodes()) return evaluator_.evaluate_level(LevelBatches<channels>(level));
    }
    for_each_batch(pages, [&](const NodeBatch<channels>& batch) {
      if constexpr (evaluator_derives) {
        if (histograms_.derived_nodes() > 0) return evaluator_.derive_and_evaluate(batch, histograms_.pending(!last));
      }
      detail::evaluate_batch(evaluator_, batch);
    });
  }

  /// Makes the level's splits, and moves its rows to the children.
  void expand(const AnyPages<BackendT>& pages, bool last) {
    const auto scope = begin(Stage::partition);
    const Index size = detail::length(nodes_.level());
    // A lone GPU assumes that every node of a small level splits. Other ranks would be sent that padding.
    const bool padded = BackendT::memory == Memory::device && setup_.team.alone() && !leaf_limit_.applies() &&
                        size <= detail::Tuning::most_padded_nodes;
    const Index pairs = padded ? size : count_splits();
    nodes_.expand(node_values(), pages.layout().view(), constraints_.directions(), pairs, padded);
    constraints_.descend(nodes_.routes(), 2 * pairs);
    histograms_.descend(size, nodes_.parents());
    const Index listed = last ? 0 : 2 * pairs - histograms_.derived_nodes();
    partitioners_.split(pages, nodes_.routes(), NextLevel{2 * pairs, listed, true}, sets_);
  }

  /// Settles which nodes split, and returns their number. Blocks.
  Index count_splits() {
    if (!leaf_limit_.applies()) return context().download(nodes_.count_splits());
    const Index size = detail::length(nodes_.level());
    const auto level = detail::download(context(), nodes_.level().data(), size);
    admitted_splits_ = detail::download(context(), nodes_.splits().data(), size);
    const Scales<channels>& scales = gradients_.quantiser().scales_on_host();
    const Index admitted = leaf_limit_.admit(
        level, admitted_splits_, detail::priorities_of<StatisticT>(order_, level, admitted_splits_, scales));
    context().copy(admitted_splits_.data(), size, nodes_.splits().data());
    nodes_.count_splits();
    return admitted;
  }

  void finish_tree(const BinLayout<BackendT>& layout) {
    const auto scope = begin(Stage::leaves);
    nodes_.end_tree(node_values());
    auto records = detail::download(context(), nodes_.records());
    auto sets = category_sets_.take(records);
    setup_.team.on_all([&] {
      finished_ = detail::FinishedTree(std::move(records), std::move(sets), leaf_limit_);
      detail::check_sets(finished_.tree, layout.features());
    });
    if (detail::changes_leaves(leaf_estimator_)) estimate_leaves();
    finished_.fill_light_leaves(parameters().monotone_constraints);
    setup_.team.on_all([&] { detail::check_values(finished_.tree); });
    if (const auto* corrected = finished_.corrected_records()) {
      context().copy(corrected->data(), detail::length(*corrected), nodes_.records().data());
      context().synchronize();
    }
  }

  void estimate_leaves() {
    const std::vector<double> values =
        leaf_estimator_.leaf_values(setup_.team, finished_.tree, gradients_.in_leaves(leaves()));
    if (values.empty()) return;
    const auto nodes = detail::download(context(), nodes_.all());
    setup_.team.on_all([&] {
      finished_.take_values(values, *options_.eta, [&](std::size_t place) { return nodes[finished_.id_of(place)]; });
    });
  }

  void require_tree() const { require(!finished_.tree.nodes.empty(), "there is no tree: call grow first"); }

  static constexpr bool evaluator_derives = detail::DerivesHistograms<Evaluator> && Histograms::subtracts_plainly;

  Setup setup_;
  Index features_ = 0;  // that it is prepared for

  // The stages.
  Histograms histograms_;
  Evaluator evaluator_;
  decltype(StagesT::partition) partition_stage_;
  detail::PagePartitioners<BackendT, MadeBy<decltype(StagesT::partition), Setup>> partitioners_{context()};
  MadeBy<decltype(StagesT::order), Setup> order_;
  MadeBy<decltype(StagesT::leaves), Setup> leaf_estimator_;

  // What narrows their work.
  detail::TreeGradients<BackendT, StatisticT> gradients_{setup_.team, setup_.parameters, setup_.statistic};
  detail::FeatureSampler<BackendT> feature_sampler_{context()};
  detail::Constraints<BackendT> constraints_{context()};
  detail::LeafLimit leaf_limit_{setup_.parameters.max_leaves};
  detail::HostArray<Split<channels>> admitted_splits_;  // kept while they are uploaded

  // The current tree.
  TreeOptions options_;
  SplitLimits limits_;
  detail::TreeNodes<BackendT, StatisticT, CriterionT> nodes_{context()};
  detail::CategorySets<BackendT> category_sets_{context()};
  std::span<std::uint32_t> sets_;  // the deepest level's
  detail::FinishedTree finished_;
  Buffer<std::int32_t, BackendT> leaves_{context()};  // empty until they are asked for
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
      histograms_(setup.team, setup.parameters.histogram_budget, make_stage(stages.histograms, setup)),
      evaluator_(make_stage(stages.splits, setup)),
      partition_stage_(stages.partition),
      order_(make_stage(stages.order, setup)),
      leaf_estimator_(make_stage(stages.leaves, setup)) {}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
void Grower<BackendT, StatisticT, CriterionT, StagesT>::prepare(const BinLayout<BackendT>& layout) {
  features_ = 0;
  detail::check_against_features(parameters(), layout);
  feature_sampler_ = detail::FeatureSampler<BackendT>(context(), parameters(), detail::length(layout.features()));
  constraints_ = detail::Constraints<BackendT>(context(), parameters(), detail::length(layout.features()));
  features_ = detail::length(layout.features());
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
Tree Grower<BackendT, StatisticT, CriterionT, StagesT>::grow(const AnyPages<BackendT>& pages,
                                                             std::span<const GradientPair> gradients,
                                                             const TreeOptions& options) {
  finished_ = detail::FinishedTree();
  leaves_.reset(0);
  options_ = options;
  options_.eta = options.eta.value_or(parameters().eta);
  detail::check_amount("eta", *options_.eta);

  begin_tree(pages, gradients);
  for (int depth = 0; !nodes_.level().empty(); ++depth) {
    const bool last = depth + 1 == parameters().max_depth;
    find_splits(pages, depth, last);
    expand(pages, last);
    if (last) break;
  }
  finish_tree(pages.layout());
  return Tree{.nodes = finished_.tree.nodes, .category_sets = std::move(finished_.tree.category_sets)};
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
void Grower<BackendT, StatisticT, CriterionT, StagesT>::add_leaf_values(std::span<float> margins) {
  require_tree();
  require(detail::length(margins) == partitioners_.rows(), "the tree has ", partitioners_.rows(), " rows, not ",
          margins.size());
  context().check_readable(margins.data(), "the margins");
  partitioners_.add_values(nodes_.records().data(), margins.data());
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
std::span<const std::int32_t> Grower<BackendT, StatisticT, CriterionT, StagesT>::leaves() {
  require_tree();
  if (leaves_.size() < partitioners_.rows()) {
    leaves_.reset(partitioners_.rows());
    const Buffer<std::int32_t, BackendT> places(context(), finished_.places_by_id());
    partitioners_.find_leaves(places.data(), leaves_.data());
  }
  return leaves_.span();
}

template <Backend BackendT, Statistic StatisticT, Criterion<StatisticT::channels> CriterionT,
          StagesOfGrower<BackendT, StatisticT, CriterionT> StagesT>
std::vector<Sums<StatisticT::channels>> Grower<BackendT, StatisticT, CriterionT, StagesT>::node_totals() const {
  require_tree();
  const auto nodes = detail::download(context(), nodes_.all());
  std::vector<Sums<channels>> totals(finished_.tree.nodes.size());
  for (std::size_t place = 0; place < totals.size(); ++place)
    totals[place] = gradients_.quantiser().scales_on_host().to_real(nodes[finished_.id_of(place)].totals);
  return totals;
}

}  // namespace hedgerow::inline v1
