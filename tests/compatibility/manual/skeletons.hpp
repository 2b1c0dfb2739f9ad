// The plainest policy of each kind, as the manual shows them.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include <hedgerow/hedgerow.hpp>

namespace skeletons {

namespace hr = hedgerow;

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

  template <class Backend>
  void check(hr::DeviceContext<Backend>&, const hr::Targets& targets) const {
    if (targets.labels.columns != 1) throw hr::InputError("give one column of labels");
  }

  template <class Backend>
  std::vector<float> base_score(const hr::Team<Backend>&, const hr::Targets&) const {
    return {0};
  }

  template <class Backend>
  void gradients(const hr::Team<Backend>& team, const hr::Round& round, hr::MatrixView<hr::GradientPair> out) const {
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

  template <class Backend>
  hr::Real evaluate(const hr::Team<Backend>& team, const hr::Evaluation& rows) const {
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
  template <class Backend>
  struct Bins {
    hr::BinnedMatrix<Backend> matrix;
    const hr::BinnedMatrix<Backend>& for_round(hr::MatrixView<const hr::GradientPair>) const { return matrix; }
    const hr::BinLayout<Backend>& layout() const { return matrix.layout(); }
  };

  template <class Backend>
  Bins<Backend> prepare(const hr::TrainingRows<Backend>& rows, const hr::Parameters& parameters) const {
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

struct MyDropout {
  std::vector<hr::Index> choose(std::span<const double> weights, hr::RandomKey /*random*/) const {
    if (weights.empty()) return {};
    return {std::ranges::max_element(weights) - weights.begin()};
  }
  hr::Reweighting reweigh(hr::Index /*dropped*/, double eta) const { return {1 / (1 + eta), 1 / (1 + eta)}; }
};

}  // namespace skeletons
