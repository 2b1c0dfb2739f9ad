// A grower of one's own: it grows a tree on each of several samples of the features, and keeps the best.
#include <cstdio>

#include <hedgerow/testing/model.hpp>

#include "instances.hpp"
#include "table.hpp"

template <class BackendT, class Inner>
struct Contest {
  hr::DeviceContext<BackendT>& context;
  Inner inner;
  int entries;
  hr::Tree best = {};
  const hr::BinnedMatrix<BackendT>* last_bins = nullptr;

  hr::Tree grow(const hr::BinnedMatrix<BackendT>& bins, std::span<const hr::GradientPair> gradients,
                hr::TreeOptions options) {
    hr::Real most_gain = -1;
    options.tree *= entries;  // which keys the samples
    for (int entry = 0; entry < entries; ++entry, ++options.tree) {
      const hr::Tree tree = inner.grow(bins, gradients, options);
      hr::Real gain = 0;
      for (const hr::TreeNode& node : tree.nodes) gain += node.gain;
      if (gain <= most_gain) continue;
      most_gain = gain;
      best = tree;
    }
    last_bins = &bins;
    return best;
  }

  void add_leaf_values(std::span<float> margins) { hr::apply_tree(context, best, *last_bins, margins); }
};

struct BestOf {
  int entries;

  template <class BackendT, class StatisticT, class CriterionT, class StagesT>
  auto make(const hr::StageSetup<BackendT, StatisticT, CriterionT>& setup, const StagesT& stages) const {
    using Inner = hr::Grower<BackendT, StatisticT, CriterionT, StagesT>;
    return Contest<BackendT, Inner>{setup.context(), Inner(setup, stages), entries};
  }
};

int main() {
  hr::DeviceContext<Backend> context;
  hr::check_stages(context, hr::Stages{.grower = BestOf{2}});

  const Table table(0, 5000), test(5000, 1000);
  for (const int entries : {1, 5}) {
    const hr::Parts parts{.stages = hr::Stages{.grower = BestOf{entries}}};
    hr::Trainer trainer{context, hr::SquaredError{}, {.colsample_bytree = 0.7}, parts};
    const hr::Predictor predictor(context, trainer.fit(table.dataset(), 8));
    std::printf("the error of the best of %d: %.3f\n", entries, test.mean_error(predictor.predict(test.features())));
  }
}

//> the error of the best of 1: 0.034
//> the error of the best of 5: 0.014
