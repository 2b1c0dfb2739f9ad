// The skeletons of docs/components.md. Each is the plainest policy of its kind, so the shipped ones must agree with it.
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace skeletons_test {

struct MyLoss {
  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    return {(margin - label).to_float(), 1};
  }
};

struct MyObjective {
  struct Row {
    hr::Round round;
    hr::MatrixView<hr::GradientPair> out;
    HEDGEROW_HOST_DEVICE void operator()(hr::Index row) const {
      out(row, 0) = MyLoss{}.gradient(round.margins(row, 0), round.targets.labels(row, 0));
    }
  };

  std::string_view name() const { return "reg:squarederror"; }
  int outputs(hr::Index /*label_columns*/) const { return 1; }

  template <class B>
  void check(hr::DeviceContext<B>&, const hr::Targets& targets) const {
    if (targets.labels.columns != 1) throw hr::InputError("give one column of labels");
  }

  template <class B>
  std::vector<float> base_score(const hr::Team<B>&, const hr::Targets&) const {
    return {0};
  }

  template <class B>
  void gradients(const hr::Team<B>& team, const hr::Round& round, hr::MatrixView<hr::GradientPair> out) const {
    team.context().for_each(out.rows, Row{round, out});
  }
};

struct MyMetric {
  struct Error {
    hr::Evaluation rows;
    HEDGEROW_HOST_DEVICE hr::Real operator()(hr::Index row) const {
      return rows.targets.weight(row) * hr::abs(hr::Real(rows.predictions(row, 0)) - rows.targets.labels(row, 0));
    }
  };

  std::string_view name() const { return "total-error"; }

  template <class B>
  hr::Real evaluate(const hr::Team<B>& team, const hr::Evaluation& rows) const {
    return team.sum(rows.targets.rows(), Error{rows});
  }
};

struct MyStatistic {
  static constexpr int channels = 2;
  static constexpr int weight = 1;

  HEDGEROW_HOST_DEVICE hr::Sums<2> operator()(hr::Index /*row*/, hr::GradientPair pair) const {
    return {{pair.gradient, pair.hessian}};
  }
};

struct MyGain {
  HEDGEROW_HOST_DEVICE hr::Real leaf_value(const hr::Sums<2>& sums, const hr::NodeInfo& node) const {
    return -sums[0] / (sums[1] + node.regularisation.lambda);
  }
  HEDGEROW_HOST_DEVICE hr::Real score(const hr::Sums<2>& sums, const hr::NodeInfo& node) const {
    return -sums[0] * leaf_value(sums, node);
  }
  HEDGEROW_HOST_DEVICE hr::Real gain(const hr::Candidate<2>& split, const hr::NodeInfo& node) const {
    return score(split.left, node) + score(split.right, node) - split.parent_score;
  }
  HEDGEROW_HOST_DEVICE bool admits(const hr::Candidate<2>&, hr::Real gain, const hr::NodeInfo& node) const {
    return gain >= node.regularisation.gamma;
  }
};

struct MyBinning {
  template <class B>
  struct Bins {
    hr::BinnedMatrix<B> matrix;
    const hr::BinnedMatrix<B>& for_round(hr::MatrixView<const hr::GradientPair>) const { return matrix; }
    const hr::BinLayout<B>& layout() const { return matrix.layout(); }
  };

  template <class B>
  Bins<B> prepare(const hr::TrainingRows<B>& rows, const hr::Parameters& parameters) const {
    return {rows.bin(rows.sketch(parameters.max_bin))};
  }
};

struct MyCollective {
  hr::CollectiveTraits traits() const { return {.memory = hr::Memory::host}; }
  int rank() const { return 0; }
  int size() const { return 1; }
  void all_reduce(std::span<std::int64_t> /*numbers*/, hr::Reduction /*how*/) {}
  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) { std::ranges::copy(mine, all.begin()); }
  void broadcast(std::span<std::byte> /*bytes*/, int /*root*/) {}
  void abort(std::string_view /*reason*/) {}
};

class Skeletons : public OnBackend {};

TEST_F(Skeletons, TrainAsTheShippedPoliciesDo) {
  Context& context = this->context();
  const Table table = Table::random({});
  const hr::Parameters parameters{.max_depth = 3, .base_score = {0}};
  const hr::Forest expected = hr::HistTrainer{context, hr::SquaredError{}, parameters}.fit(table.dataset(), 3);

  hr::Trainer trainer{
      context, MyLoss{}, parameters,
      hr::Parts{
          .binning = MyBinning{}, .statistic = MyStatistic{}, .criterion = MyGain{}, .collective = MyCollective{}}};
  trainer.set_metrics({MyMetric{}, hr::MeanAbsoluteError{}});

  std::vector<hr::Score> scores;
  const auto keep = [&](const hr::Progress& progress) {
    scores.assign(progress.scores.begin(), progress.scores.end());
  };
  const hr::Forest forest = trainer.fit(table.dataset(), 3, {.score_training = true, .on_round = keep});
  EXPECT_THAT(hr::Predictor(context, forest).predict(table.view()),
              testing::Pointwise(testing::FloatNear(1e-5F), hr::Predictor(context, expected).predict(table.view())));
  EXPECT_DOUBLE_EQ(scores.at(0).value / static_cast<double>(table.rows()), scores.at(1).value);
  EXPECT_EQ(hr::HistTrainer(context, MyObjective{}, parameters).fit(table.dataset(), 3), expected);
}

/// The gain of the best split of all the rows.
hr::Real by_hand(Context& context, const hr::Features& features,
                 const hr::Buffer<hr::GradientPair, Tested>& gradients) {
  using Backend = Tested;

  hr::QuantileSketch sketch(context, features.columns());
  while (sketch.needs_pass()) sketch.push(features);
  const hr::EllpackPage page(context, hr::BinLayout(context, sketch.cuts()), features);
  const hr::LayoutView layout = page.view().layout;

  hr::Quantiser quantiser(context);
  quantiser.quantise(gradients.span());

  hr::RowPartitioner partitioner(context);
  partitioner.reset(page.rows());

  hr::Buffer<hr::Totals<2>, Backend> histogram(context, layout.cells);
  hr::HistogramBuilder(context).build(page.view(), quantiser.rows(), partitioner.rows(), histogram.span());

  const hr::Buffer root(context, std::vector{hr::Node<2>{context.download(quantiser.total())}});
  hr::Buffer<hr::Split<2>, Backend> split(context, 1);
  hr::SplitEvaluator(context).evaluate(layout, quantiser.scales(), root.span(), histogram.span(), split.span());

  return context.download(split.span())[0].gain;
}

TEST_F(Skeletons, TheComponentsFindTheGrowersFirstSplit) {
  const Table table = Table::random({});
  std::vector<hr::GradientPair> pairs(table.y.size());
  for (std::size_t row = 0; row < pairs.size(); ++row) pairs[row] = {-table.y[row], 1};
  hr::HistTrainer trainer{context(), hr::SquaredError{}, {.base_score = {0}}};
  EXPECT_EQ(by_hand(context(), table.view(), upload(pairs)).to_float(),
            trainer.fit(table.dataset(), 1).trees[0].nodes[0].gain);
}

}  // namespace skeletons_test
