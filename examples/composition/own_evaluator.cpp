// A split evaluator of one's own: a numeric feature may split only at its median, so the trees are balanced.
#include <cstdio>

#include <hedgerow/testing/level.hpp>

#include "instances.hpp"
#include "table.hpp"

using Search = hr::SplitSearch<hr::GradientAndHessian, hr::NewtonGain>;

struct SplitAtMedian {
  Search search;
  std::span<hr::Split<2>> splits;
  std::span<std::uint32_t> sets;

  HEDGEROW_HOST_DEVICE void operator()(hr::Index node) const {
    hr::Split<2> best;
    for (hr::Index slot = 0; slot < search.slots(); ++slot) {
      const hr::Index feature = search.feature_in(node, slot);
      if (feature < 0) continue;
      const hr::FeatureBins bins = search.layout.features[feature];
      const hr::Totals<2>* cells = search.cells_of(node, slot);
      const hr::Totals<2> present = search.sum(cells, 0, bins.codes);
      auto tracker = search.tracker(node, feature);  // which knows the criterion and the constraints
      if (bins.categorical) {
        for (int code = 1; code < bins.codes; ++code) tracker.consider_category(code, cells[code], present);
      } else {
        hr::Totals<2> below;
        int code = 0;
        while (2 * below[1] < present[1]) below = below + cells[++code];  // channel 1 is the Hessian
        tracker.consider_threshold(code, below, present);
      }
      if (hr::better(tracker.best(), best)) best = tracker.best();
    }
    splits[node] = best;
    search.write_set(node, best, sets);
  }
};

template <class BackendT>
struct MedianEvaluator {
  hr::StageSetup<BackendT> setup;

  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, const hr::SplitLimits& limits) const {
    const Search search(setup.criterion, setup.regularisation(), layout, scales, nodes, histograms, limits);
    setup.context().for_each(std::ssize(nodes), SplitAtMedian{search, splits, sets}, 1);
  }
};

struct MedianSplits {
  template <class BackendT>
  MedianEvaluator<BackendT> make(const hr::StageSetup<BackendT>& setup) const {
    return {setup};
  }
};

int main() {
  hr::DeviceContext<Backend> context;
  hr::check_splits(context, MedianSplits{});

  hr::Trainer trainer{
      context, hr::SquaredError{}, {.max_depth = 2}, hr::Parts{.stages = hr::Stages{.splits = MedianSplits{}}}};
  const hr::Tree tree = trainer.fit(Table(0, 4000).dataset(), 1).trees[0];
  std::printf("the last leaf has %.0f%% of the rows\n", tree.nodes.back().cover / 40);
}

//> the last leaf has 25% of the rows
