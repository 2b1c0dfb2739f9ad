// An uplift tree, whose leaves predict the difference that a treatment makes. Its histograms have four channels.
#include <cstdio>
#include <vector>

#include "instances.hpp"
#include "table.hpp"

enum Channel { treated_outcome, treated_rows, control_outcome, all_rows };

struct ByTreatment {
  static constexpr int channels = 4;
  static constexpr int weight = all_rows;

  const int* treated;  // in backend memory

  HEDGEROW_HOST_DEVICE hr::Sums<4> operator()(hr::Index row, hr::GradientPair pair) const {
    const hr::Real outcome = -pair.gradient, share = treated[row];  // squared error's gradient, at a margin of 0
    return {{share * outcome, share, (1 - share) * outcome, 1}};
  }
};

struct UpliftGain {
  HEDGEROW_HOST_DEVICE static hr::Real controls(const hr::Sums<4>& sums) { return sums[all_rows] - sums[treated_rows]; }

  HEDGEROW_HOST_DEVICE hr::Real leaf_value(const hr::Sums<4>& sums, const hr::NodeInfo&) const {
    return sums[treated_outcome] / hr::max(sums[treated_rows], 1) - sums[control_outcome] / hr::max(controls(sums), 1);
  }

  HEDGEROW_HOST_DEVICE hr::Real score(const hr::Sums<4>& sums, const hr::NodeInfo& node) const {
    return sums[all_rows] * leaf_value(sums, node) * leaf_value(sums, node);
  }

  HEDGEROW_HOST_DEVICE hr::Real gain(const hr::Candidate<4>& split, const hr::NodeInfo& node) const {
    return score(split.left, node) + score(split.right, node) - split.parent_score;
  }

  /// Each side needs enough rows of both kinds to compare.
  HEDGEROW_HOST_DEVICE bool admits(const hr::Candidate<4>& split, hr::Real, const hr::NodeInfo&) const {
    return hr::min(hr::min(split.left[treated_rows], controls(split.left)),
                   hr::min(split.right[treated_rows], controls(split.right))) >= 1000;
  }
};

int main() {
  // The first feature moves every outcome. Treatment adds 2, but only where the second is above a half.
  std::vector<int> flags;
  const Table table(0, 20000, [&](const float* row, hr::RandomKey random) {
    flags.push_back(random.uniform() < 0.5 ? 1 : 0);
    return hr::Real(3) * row[0] + (row[1] > 0.5F ? 2 * flags.back() : 0);
  });

  hr::DeviceContext<Backend> context;
  const hr::Buffer treated(context, flags);
  const hr::Parts parts{.statistic = ByTreatment{treated.data()}, .criterion = UpliftGain{}};
  hr::Trainer trainer{context, hr::SquaredError{}, {.max_depth = 1, .eta = 1, .base_score = {0}}, parts};
  const std::vector<hr::TreeNode> nodes = trainer.fit(table.dataset(), 1).trees[0].nodes;
  std::printf("feature %d below %.2f: uplift %.2f, else %.2f\n", nodes[0].feature, nodes[0].threshold, nodes[1].value,
              nodes[2].value);
}

//> feature 1 below 0.50: uplift 0.01, else 2.00
