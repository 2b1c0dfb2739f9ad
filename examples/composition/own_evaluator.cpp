// A split evaluator of one's own: each node splits at the median of its best feature, so the trees are balanced.
#include <cstdio>

#include <hedgerow/testing/level.hpp>

#include "instances.hpp"
#include "table.hpp"

struct SplitAtMedian {
  hr::SplitSearch<hr::GradientAndHessian, hr::NewtonGain> search;
  hr::Split<2>* splits;

  HEDGEROW_HOST_DEVICE void operator()(hr::Index node) const {
    hr::Split<2> best;
    for (hr::Index slot = 0; slot < search.slots(); ++slot) {
      const hr::Index feature = search.feature_in(node, slot);
      if (feature < 0 || search.layout.features[feature].categorical) continue;
      const hr::Totals<2>* cells = search.cells_of(node, slot);
      const hr::Totals<2> present = search.sum(cells, 0, search.layout.features[feature].codes);
      hr::Totals<2> below;
      int code = 0;
      while (2 * below[1] < present[1]) below = below + cells[++code];
      auto tracker = search.tracker(node, feature);  // which knows the criterion and the constraints
      tracker.consider_threshold(code, below, present);
      if (hr::better(tracker.best(), best)) best = tracker.best();
    }
    splits[node] = best;
  }
};

struct MedianEvaluator {
  hr::StageSetup<Backend> setup;

  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, const hr::SplitLimits& limits) const {
    const SplitAtMedian work{{setup.criterion, setup.regularisation(), layout, scales, nodes, histograms, limits},
                             splits.data()};
    setup.context().for_each(std::ssize(nodes), work, 1);
    setup.context().fill(sets, 0);  // since no rule has categories
  }
};

struct MedianSplits {
  MedianEvaluator make(const hr::StageSetup<Backend>& setup) const { return {setup}; }
};

int main() {
  hr::DeviceContext<Backend> context;
  hr::check_splits(context, MedianSplits{});

  hr::Trainer trainer{
      context, hr::SquaredError{}, {.max_depth = 2}, hr::Parts{.stages = hr::Stages{.splits = MedianSplits{}}}};
  const hr::Forest forest = trainer.fit(Table(0, 4000).dataset(), 1);
  for (const hr::TreeNode& node : forest.trees[0].nodes) {
    if (node.is_leaf()) std::printf("a leaf has %.0f%% of the rows\n", node.cover / 40);
  }
}

//> a leaf has 25% of the rows
//> a leaf has 25% of the rows
//> a leaf has 25% of the rows
//> a leaf has 25% of the rows
