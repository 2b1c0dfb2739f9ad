// Policies and a backend written outside the library. None of them names `detail`.
#include <map>
#include <set>

#include "compatibility/manual/minimal_backend.hpp"
#include "support/one_model.hpp"

namespace composition_test {

/// A smooth absolute error.
struct PseudoHuber {
  explicit PseudoHuber(double width) : slope(width) {}
  hr::Real slope;

  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    const hr::Real error = margin - label, root = hr::sqrt(1 + error * error / (slope * slope));
    return {(error / root).to_float(), (1 / root).to_float()};
  }
};

/// Each feature has a price, and the root's right child may not split.
struct PricedGain : hr::NewtonGain {
  const float* prices = nullptr;

  HEDGEROW_HOST_DEVICE hr::Real gain(const hr::Candidate<2>& candidate, const hr::NodeInfo& node) const {
    return node.depth == 1 && node.path == 3 ? 0 : NewtonGain::gain(candidate, node) - prices[candidate.feature];
  }
};

/// The gradient and Hessian of the treated rows, and of all.
struct ByTreatment {
  static constexpr int channels = 4;
  static constexpr int weight = 3;
  const std::uint8_t* treated = nullptr;

  HEDGEROW_HOST_DEVICE hr::Sums<4> operator()(Index row, hr::GradientPair pair) const {
    const hr::Real share = treated[row];
    return {{share * pair.gradient, share * pair.hessian, pair.gradient, pair.hessian}};
  }
};

/// A leaf predicts the difference that treatment makes, and splits look for where that difference changes.
struct UpliftGain {
  HEDGEROW_HOST_DEVICE hr::Real leaf_value(const hr::Sums<4>& sums, const hr::NodeInfo&) const {
    return (sums[2] - sums[0]) / (sums[3] - sums[1] + 1) - sums[0] / (sums[1] + 1);
  }
  HEDGEROW_HOST_DEVICE hr::Real score(const hr::Sums<4>& sums, const hr::NodeInfo& node) const {
    return sums[3] * leaf_value(sums, node) * leaf_value(sums, node);
  }
  HEDGEROW_HOST_DEVICE hr::Real gain(const hr::Candidate<4>& candidate, const hr::NodeInfo& node) const {
    return score(candidate.left, node) + score(candidate.right, node) - candidate.parent_score;
  }
  HEDGEROW_HOST_DEVICE bool admits(const hr::Candidate<4>& candidate, hr::Real, const hr::NodeInfo&) const {
    return hr::min(candidate.left[3], candidate.right[3]) >= 300;
  }
};

struct Focal : hr::Logistic {
  std::string_view name() const { return "focal"; }
};

struct Named : PseudoHuber {
  explicit Named(std::string_view own) : PseudoHuber(1), own_name(own) {}
  std::string_view name() const { return own_name; }
  std::string_view own_name;
};

class Composition : public Everywhere {
 protected:
  /// Beside the CPU, it also runs on the minimal backend.
  template <class Fit, class BackendT = Tested>
  hr::Forest fit_everywhere(const Table& table, Fit fit) {
    hr::Forest forest = Everywhere::fit_everywhere(table, fit);
    if constexpr (std::same_as<BackendT, hr::Cpu>) {
      hr::DeviceContext<MinimalBackend> minimal;
      EXPECT_EQ(bits_of(fit(minimal, table, hr::AnyCollective{})), bits_of(forest));
    }
    return forest;
  }
};

TEST_F(Composition, AnOwnObjective) {
  Table table = Table::random({});
  const std::vector<float> clean = table.y;
  for (Index row = 0; row < table.rows(); row += 20) table.y[row] = 1000;
  const hr::Forest forest =
      fit_everywhere(table, [](auto& where, const Table& rows, const hr::AnyCollective& collective) {
        const hr::Parameters parameters{.max_depth = 4, .min_child_weight = 10};
        return hr::Trainer{where, PseudoHuber(0.5), parameters, hr::Parts{.collective = collective}}.fit(rows.dataset(),
                                                                                                         20);
      });
  double error = 0;
  for (std::size_t row = 0; const float prediction : hr::Predictor(context(), forest).predict(table.view())) {
    error += std::abs(prediction - clean[row++]) / 2000;
  }
  EXPECT_LT(error, 0.6) << "squared error would follow the outliers, to about 50";
}

TEST_F(Composition, AnObjectiveMayHaveANameOfItsOwn) {
  const Table table = Table::random({.classes = 2});
  const hr::Forest forest = hr::HistTrainer(context(), Named("smooth")).fit(table.dataset(), 2);
  EXPECT_TRUE(forest.objective == "reg:squarederror" && forest.attributes.at("objective_name") == "smooth");
  EXPECT_EQ(hr::HistTrainer(context(), Named("smooth")).fit(table.dataset(), 1, {.from = &forest}).rounds(), 3);
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::SquaredError{}).fit(table.dataset(), 1, {.from = &forest}),
                 "its objective is smooth");
  EXPECT_REFUSED(hr::HistTrainer(context(), Named("binary:logistc")), "did you mean binary:logistic");

  const hr::Forest focal = hr::HistTrainer(context(), Focal{}).fit(table.dataset(), 2);
  EXPECT_TRUE(focal.objective == "binary:logistic" && focal.attributes.at("objective_name") == "focal");
  EXPECT_EQ(focal.trees, hr::HistTrainer(context(), hr::Logistic{}).fit(table.dataset(), 2).trees);
}

TEST_F(Composition, ADatasetKeepsTheTemporariesThatItIsGiven) {
  const Table table = Table::random({.features = 1, .weighted = true});
  std::vector<Index> ids(table.rows());
  std::iota(ids.begin(), ids.end(), 0);
  const auto copy = [](auto items) { return items; };
  std::optional<hr::Dataset> first(
      hr::Dataset{.features = copy(table.x), .labels = copy(table.y), .row_ids = copy(ids)});
  first->weights = copy(table.w);
  const hr::Dataset data = *first;
  first.reset();
  const std::vector<std::vector<float>> litter(8, std::vector<float>(table.rows(), missing));  // over any freed memory
  hr::HistTrainer trainer(context(), hr::SquaredError{}, {.subsample = 0.5});
  EXPECT_EQ(trainer.fit(data, 2), trainer.fit(table.dataset(), 2));
  EXPECT_EQ(table.dataset().labels.data(), table.y.data()) << "a container that has a name is not copied";
}

TEST_F(Composition, EachStageIsTimed) {
  const Table table = Table::random({});
  std::map<std::string, double> seconds;
  const auto keep = [&](const hr::Progress& progress) {
    for (const hr::StageTime& time : progress.stage_times) {
      EXPECT_GE(time.seconds, seconds[std::string(time.stage)]);
      seconds[std::string(time.stage)] = time.seconds;
    }
  };
  const hr::Parameters never_fused{.extra_trees = true};
  hr::HistTrainer(context(), hr::SquaredError{}, never_fused)
      .fit(table.dataset(), 20, {.score_training = true, .on_round = keep});
  for (const char* stage : {"gradients", "quantising", "histograms", "splits", "partition", "leaves", "scoring"})
    EXPECT_GT(seconds[stage], 0) << stage;
}

TEST_F(Composition, AnOwnCriterionWithState) {
  const hr::Forest forest =
      fit_everywhere(Table::random({}), [](auto& where, const Table& rows, const hr::AnyCollective& collective) {
        const hr::Buffer prices(where, std::vector<float>{1e9, 0, 2, 1e9, 0.5, 1e9});
        const hr::Parts parts{.criterion = PricedGain{{}, prices.data()}, .collective = collective};
        return hr::Trainer{where, hr::SquaredError{}, {}, parts}.fit(rows.dataset(), 5);
      });
  std::set<int> used;
  for (const hr::Tree& tree : forest.trees) {
    EXPECT_TRUE(tree.nodes.at(2).is_leaf());
    for (const hr::TreeNode& node : tree.nodes) {
      if (!node.is_leaf()) used.insert(node.feature);
    }
  }
  EXPECT_EQ(used, (std::set{1, 2, 4}));
}

TEST_F(Composition, AnOwnStatisticOfFourChannels) {
  // A row is treated if the lowest bit of its first feature is set. That adds 4 to its label where feature 4 is high.
  const auto is_treated = [](const Table& rows, Index row) {
    return (std::bit_cast<int>(rows.view()(row, 0)) & 1) != 0;
  };
  Table table = Table::random({.rows = 6000});
  for (Index row = 0; row < table.rows(); ++row)
    table.y[row] += is_treated(table, row) && table.view()(row, 4) > 0 ? 4.0F : 0.0F;

  const hr::Forest forest =
      fit_everywhere(table, [&](auto& where, const Table& rows, const hr::AnyCollective& collective) {
        std::vector<std::uint8_t> flags(rows.rows());
        for (Index row = 0; row < rows.rows(); ++row) flags[row] = is_treated(rows, row) ? 1 : 0;
        const hr::Buffer treated(where, flags);
        const hr::Parts parts{
            .statistic = ByTreatment{treated.data()}, .criterion = UpliftGain{}, .collective = collective};
        return hr::Trainer{where, hr::SquaredError{}, hr::Parameters{.max_depth = 4, .eta = 1}, parts}.fit(
            rows.dataset(), 2);
      });
  const auto& nodes = forest.trees[0].nodes;
  EXPECT_EQ(nodes[0].feature, 4);
  EXPECT_NEAR(nodes[0].threshold, 0, 0.05);
  EXPECT_NEAR(nodes[0].cover, 6000, 1e-3);
  EXPECT_NEAR(nodes[1].base_weight, 0, 0.2);
  EXPECT_NEAR(nodes[2].base_weight, 4, 0.2);
}

}  // namespace composition_test
