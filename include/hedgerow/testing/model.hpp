// Checks of whole growers, trainers and predictors. Each raises a CheckFailure at the first fault.
#pragma once

#include <algorithm>
#include <future>
#include <type_traits>
#include <vector>

#include <hedgerow/collective/threads.hpp>
#include <hedgerow/model/prediction.hpp>
#include <hedgerow/testing/detail/sample_table.hpp>
#include <hedgerow/train/trainer.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Two trees on the table's own gradients. It checks that the grower gives each row the leaf that the row reaches.
template <Backend BackendT, class StagesT>
std::vector<Tree> grow_sample(const StageSetup<BackendT>& setup, const StagesT& stages, const SampleTable& table,
                              Index page_rows = 1 << 20) {
  DeviceContext<BackendT>& context = setup.context();
  auto grower = make_grower(setup, stages);
  const BinnedMatrix<BackendT> bins(context, SampleTable::cuts(), table.view(), page_rows);
  const Buffer<GradientPair, BackendT> gradients(context, table.gradients);
  const Buffer<float, BackendT> weights(context, table.weights), labels(context, table.labels);
  const Buffer<Index, BackendT> ids(context, table.ids);
  const std::vector<float> zeros(table.rows());
  Buffer<float, BackendT> margins(context, zeros), expected(context, zeros);
  std::vector<Tree> trees;
  for (Index round = 0; round < 2; ++round) {
    const TreeOptions options{.weights = weights.span(),
                              .row_ids = ids.span(),
                              .round = round,
                              .labels = row_major(labels.data(), labels.size(), 1, BackendT::memory),
                              .margins = margins.span(),
                              .quantile = 0.5};
    trees.push_back(grower.grow(bins, gradients.span(), options));
    grower.add_leaf_values(margins.span());
    apply_tree(context, trees.back(), bins, expected.span());
  }
  const bool astray = context.download(margins.span()) != context.download(expected.span());
  expect(!on_any_rank(setup.team, astray), "on ", table.name(),
         ", add_leaf_values does not give each row the leaf that it reaches");
  return trees;
}

template <Backend BackendT, class StagesT>
std::vector<Tree> grow_on_ranks(const Parameters& parameters, const StagesT& stages, bool sparse,
                                const typename BackendT::Options& options) {
  constexpr int ranks = 3;
  std::vector<std::future<std::vector<Tree>>> running;
  for (const ThreadRank& rank : ThreadRank::group(ranks)) {
    running.push_back(std::async(std::launch::async, [&, rank] {
      DeviceContext<BackendT> context(options);
      const StageSetup<BackendT> setup{Team<BackendT>(context, rank), parameters};
      const SampleTable share = SampleTable::of(sparse, rank.rank() - 1, ranks - 1);  // the first has no rows
      std::vector<Tree> trees;
      setup.team.abort_on_error([&] { trees = grow_sample(setup, stages, share); });
      return trees;
    }));
  }
  std::vector<Tree> first = running[0].get();
  for (int rank = 1; rank < ranks; ++rank)
    expect(running[rank].get() == first, "ranks 0 and ", rank, " grow different trees");
  return first;
}

/// The leaf that a row of the table reaches, as the model's format defines it.
inline std::int32_t leaf_reached(const Tree& tree, const SampleTable& table, Index row) {
  std::int32_t at = 0;
  while (!tree.nodes[at].is_leaf()) {
    const TreeNode& split = tree.nodes[at];
    const float value = table.dense[row * SampleTable::features + split.feature];
    bool left = is_missing(value) ? split.missing_left : value < split.threshold;
    if (split.is_categorical() && !is_missing(value)) {
      const std::vector<std::int32_t>& set = tree.category_sets[split.categories];
      left = std::count(set.begin(), set.end(), static_cast<std::int32_t>(value)) == 0;
    }
    at = left ? split.left : split.right;
  }
  return at;
}

}  // namespace detail

/// Checks that any Stages keep the promise of one model. Their trees must not depend on the order of the rows, the size
/// of the pages, the histogram budget or the number of ranks. It samples rows and features unless `parameters` says
/// otherwise. Each rank is a thread with a context of its own, made from `options`.
template <Backend BackendT, class StagesT>
void check_stages(DeviceContext<BackendT>& context, const StagesT& stages,
                  const Parameters& parameters = Parameters{.max_depth = 4, .subsample = 0.8, .colsample_bytree = 0.8},
                  const typename BackendT::Options& options = {}) {
  const StageSetup<BackendT> setup{Team<BackendT>(context), parameters};
  StageSetup<BackendT> frugal = setup;
  frugal.parameters.histogram_budget = 1;
  for (const bool sparse : {false, true}) {
    const detail::SampleTable table = detail::SampleTable::of(sparse);
    const std::vector<Tree> trees = detail::grow_sample(setup, stages, table);
    const auto same = [&](const std::vector<Tree>& others, const char* change) {
      detail::expect(others == trees, "on ", table.name(), ", the trees change ", change);
    };
    same(detail::grow_sample(setup, stages, table), "from one run to the next");
    same(detail::grow_sample(setup, stages, table.reversed()), "with the order of the rows");
    same(detail::grow_sample(setup, stages, table, 700), "with the size of the pages");
    same(detail::grow_sample(frugal, stages, table), "with histogram_budget");
    same(detail::grow_on_ranks<BackendT>(parameters, stages, sparse, options), "with the number of ranks");
  }
}

/// Checks that a trainer on one rank, whose objective takes labels of 0 and 1, gives one forest: from `fit` or in
/// steps, at once or continued, and whatever the order and form of the rows.
template <Trains TrainerT>
void check_trainer(TrainerT& trainer) {
  constexpr Index rounds = 4;
  detail::SampleTable table = detail::SampleTable::of(true);
  const Forest forest = trainer.fit(table.dataset(), rounds, FitOptions{});
  detail::expect(forest.rounds() == rounds, "a fit of ", rounds, " rounds gave ", forest.rounds());

  trainer.start(table.dataset(), FitOptions{});
  for (Index round = 0; round < rounds && !trainer.stopped(); ++round) trainer.step();
  detail::expect(trainer.forest() == forest, "start and step give another forest than fit");

  const Forest first_half = trainer.fit(table.dataset(), rounds / 2, FitOptions{});
  detail::expect(trainer.fit(table.dataset(), rounds / 2, FitOptions{.from = &first_half}) == forest,
                 "a continued fit gives another forest than one long one");
  detail::expect(trainer.fit(table.reversed().dataset(), rounds, FitOptions{}) == forest,
                 "the forest changes with the order of the rows");
  table.sparse = false;
  detail::expect(trainer.fit(table.dataset(), rounds, FitOptions{}) == forest,
                 "dense rows give another forest than sparse ones");
}

/// Checks the margins and the leaves that `make(forest)` predicts, for dense and sparse rows in host memory.
template <class Make>
  requires Predicts<std::remove_cvref_t<std::invoke_result_t<Make, const Forest&>>>
void check_predictor(Make make) {
  DeviceContext<Cpu> context(Cpu::Options{.threads = 1});
  for (const bool sparse : {false, true}) {
    const detail::SampleTable table = detail::SampleTable::of(sparse);
    const Forest forest{.features = detail::SampleTable::features,
                        .base_score = {0.5},
                        .trees = detail::grow_sample(StageSetup<Cpu>{Team<Cpu>(context)}, Stages<>{}, table),
                        .round_ends = {1, 2},
                        .categories = table.categories};
    const auto& predictor = make(forest);
    const PredictOptions margin{.output = Output::margin}, leaf{.output = Output::leaf};
    detail::expect(predictor.columns(margin) == 1 && predictor.columns(leaf) == 2,
                   "it has the wrong number of columns");
    std::vector<float> margins(table.rows()), leaves(2 * table.rows());
    predictor.predict(table.view(), row_major(margins.data(), table.rows(), 1), margin);
    predictor.predict(table.view(), row_major(leaves.data(), table.rows(), 2), leaf);
    for (Index row = 0; row < table.rows(); ++row) {
      float sum = forest.base_score[0];
      for (Index tree = 0; tree < 2; ++tree) {
        const std::int32_t reached = detail::leaf_reached(forest.trees[tree], table, row);
        detail::expect(leaves[2 * row + tree] == static_cast<float>(reached), "on ", table.name(), ", row ", row,
                       " reaches node ", reached, " of tree ", tree, ", and not node ", leaves[2 * row + tree]);
        sum += forest.trees[tree].nodes[reached].value;
      }
      detail::expect(margins[row] == sum, "on ", table.name(), ", row ", row, " has the margin ", sum, ", and not ",
                     margins[row]);
    }
  }
}

}  // namespace hedgerow::inline v1
