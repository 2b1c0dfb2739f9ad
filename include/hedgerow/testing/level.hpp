// Checks of the stages that work on one level of a tree, against the reference stages and the laws of their concepts.
// Each raises a CheckFailure at the first fault. They run on one rank; `check_stages` covers several.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/testing/detail/sample_level.hpp>

namespace hedgerow::inline v1 {

/// Checks a stage `histograms` against the reference: `clear`, `add`, `subtract`, and the optional members that it has.
template <Backend BackendT, class Stage>
void check_histograms(DeviceContext<BackendT>& context, const Stage& stage) {
  BuildsHistograms<2> auto builder = make_stage(stage, StageSetup<BackendT>{Team<BackendT>(context)});
  HistogramBuilder<BackendT, 2, Loops::reference> reference(context);
  for (const bool sparse : {false, true}) {
    const detail::SampleLevel<BackendT> level(context, sparse);
    const auto values = level.quantiser.rows();
    Buffer<Totals<2>, BackendT> expected = level.reference_histograms(), found = level.reference_histograms();
    builder.clear(found.span());
    builder.add(level.page(), values, level.rows(), found.span());
    builder.merge_ranks(found.span());
    detail::expect_cells(level, "clear and add", found, expected);

    Buffer<Totals<2>, BackendT> doubled = level.reference_histograms();
    reference.add(level.page(), values, level.rows(), doubled.span());
    builder.add(level.page(), values, level.rows(), found.span());
    detail::expect_cells(level, "a second add", found, doubled);

    if constexpr (detail::BuildsWithoutClearing<decltype(builder)>) {
      builder.build(level.page(), values, level.rows(), found.span());
      detail::expect_cells(level, "build", found, expected);
    }

    const Buffer<std::int32_t, BackendT> parents(context, std::vector<std::int32_t>{2, -1, 0, 1});
    Buffer<Totals<2>, BackendT> derived(context, found.size());
    reference.subtract(doubled.span(), parents.span(), expected.span(), derived.span());
    builder.subtract(doubled.span(), parents.span(), expected.span(), found.span());
    detail::expect_cells(level, "subtract", found, derived);

    if constexpr (detail::BuildsListedFeatures<decltype(builder), 2>) {
      expected = level.reference_histograms(level.lists());
      found.reset(expected.size());
      builder.clear(found.span());
      builder.add(level.page(), values, level.rows(), found.span(), level.lists());
      detail::expect_cells(level, "add with lists of features", found, expected, true);
    }
  }
}

/// What an evaluator promises beyond the laws.
enum class SplitPromise {
  lawful,  ///< Nothing: it may choose any splits.
  best,    ///< That it finds the reference's.
};

/// Checks a stage `splits` against the laws of EvaluatesSplits, with all features, with a list of some, and with only
/// the categorical one.
template <Backend BackendT, class Stage>
void check_splits(DeviceContext<BackendT>& context, const Stage& stage, SplitPromise promise = SplitPromise::lawful) {
  const StageSetup<BackendT> setup{Team<BackendT>(context)};
  EvaluatesSplits<2> auto evaluator = make_stage(stage, setup);
  auto reference = ReferenceSplits{}.make(setup);
  // Variants 0 and 1 have all features, 2 and 3 a list, and 4 only the categorical one. The odd ones are sparse.
  for (const int variant : {0, 1, 2, 3, 4}) {
    const detail::SampleLevel<BackendT> level(context, variant % 2 == 1);
    const bool listed = variant >= 2;
    auto features = level.features.span().first(listed ? level.listed_features : 0);
    if (variant == 4) features = features.subspan(2, 1);
    const FeatureLists lists = listed ? FeatureLists{features.data(), detail::length(features), 0} : FeatureLists{};
    const SplitLimits limits{.lists = lists, .listed_cells = listed};
    const auto histograms = level.reference_histograms(lists);
    const detail::FoundSplits found(evaluator, level, histograms.span(), limits);
    const auto cells = detail::download(context, level.reference_histograms());
    const auto allowed = context.download(features);
    const LayoutView layout = level.page().layout;
    const std::string where = join("on ", level.table.name(), listed ? " with a list of features" : "");
    for (Index node = 0; node < level.size; ++node) {
      const auto set = std::span<const std::uint32_t>(found.sets).subspan(node * layout.set_words, layout.set_words);
      detail::expect_lawful(join(where, ", node ", node), level.host_nodes[node], found.splits[node], set,
                            level.bins.layout().features(), allowed, cells.data() + node * layout.cells);
    }
    if (promise == SplitPromise::lawful) continue;
    const detail::FoundSplits best(reference, level, histograms.span(), limits);
    for (Index node = 0; node < level.size; ++node) {
      const Split<2> ours = found.splits[node], theirs = best.splits[node];
      detail::expect(ours == theirs, where, ", node ", node, " splits at code ", ours.rule.code, " of feature ",
                     ours.rule.feature, " and gains ", ours.gain.to_double(), ", but the reference at code ",
                     theirs.rule.code, " of feature ", theirs.rule.feature, " and gains ", theirs.gain.to_double());
    }
    detail::expect(found.sets == best.sets, where, ", the sets of categories are not the reference's");
  }
}

/// Checks a stage `partition` against the reference, over two trees of random splits.
template <Backend BackendT, class Stage>
void check_partition(DeviceContext<BackendT>& context, const Stage& stage) {
  PartitionsRows auto partitioner = make_stage(stage, StageSetup<BackendT>{Team<BackendT>(context)});
  RowPartitioner<BackendT, Loops::reference> reference(context);
  for (const bool sparse : {false, true}) {
    const detail::SampleLevel<BackendT> level(context, sparse);
    const auto compare = [&](int depth, Index listed) {
      const std::string where = join("on ", level.table.name(), " at depth ", depth);
      for (Index node = 0; node < listed; ++node) {
        detail::expect(detail::rows_of_node(context, partitioner.rows(), node) ==
                           detail::rows_of_node(context, reference.rows(), node),
                       where, ", the rows of node ", node, " are not the reference's");
      }
      detail::expect(detail::ids_in(context, partitioner.positions()) == detail::ids_in(context, reference.positions()),
                     where, ", the positions are not the reference's");
    };
    partitioner.reset(level.table.rows());
    reference.reset(level.table.rows());
    compare(0, 1);
    std::vector<int> alive = {1};
    for (int depth = 1; depth <= 5; ++depth) {
      const Index size = detail::length(alive);
      const std::vector<Route> routes = detail::sample_routes(alive, RandomKey(depth), level.bins.layout().features());
      const Buffer<Route, BackendT> on_backend(context, routes);
      const Buffer<std::uint32_t, BackendT> sets(context, std::vector<std::uint32_t>(size, 0b10010110));
      const NextLevel next{2 * size, depth == 5 ? 0 : size * (1 + depth % 2)};
      partitioner.split(level.page(), on_backend.span(), next, sets.span());
      reference.split(level.page(), on_backend.span(), next, sets.span());
      compare(depth, next.listed);
      alive.resize(2 * size);
      for (Index node = 0; node < size; ++node) alive[node] = alive[size + node] = routes[node].rule.splits() ? 1 : 0;
    }
  }
}

}  // namespace hedgerow::inline v1
