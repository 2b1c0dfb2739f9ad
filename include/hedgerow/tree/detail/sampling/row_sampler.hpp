// Which rows a tree is grown on.
#pragma once

#include <bit>
#include <span>

#include <hedgerow/core/random.hpp>
#include <hedgerow/data/targets.hpp>
#include <hedgerow/tree/parameters.hpp>
#include <hedgerow/tree/quantiser.hpp>

namespace hedgerow::inline v1::detail {

/// Zero for a sound weight. Any other stays in the sample, so that the quantiser refuses it.
HEDGEROW_HOST_DEVICE inline float fault_in(float weight) { return weight >= 0 ? 0 : weight; }

struct SampleUniformly {
  Targets rows;
  RandomKey random;
  double share;
  float* out;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    out[row] = rows.weight(row) * (random[rows.id(row)].uniform() < share ? 1.0F : 0.0F) + fault_in(rows.weight(row));
  }
};

/// How much a row can change a split: the regularised gradient of minimal variance sampling, with XGBoost's constant.
struct Influence {
  Targets rows;
  const GradientPair* gradients;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const {
    const Real gradient = gradients[row].gradient, hessian = gradients[row].hessian, weight = rows.weight(row);
    return weight > 0 ? weight * sqrt(gradient * gradient + 0.1 * hessian * hessian) : 0;
  }
};

struct InfluenceBits {
  Influence influence;
  HEDGEROW_HOST_DEVICE Totals<1> operator()(Index row) const {
    return {{static_cast<std::int64_t>(bits_of(abs(influence(row))))}};
  }
};

/// The chances of the rows that might be left out, in `units`; the number of the others; and the number that count.
struct SumChances {
  static constexpr double units = 1 << 24;

  Influence influence;
  Real threshold;

  HEDGEROW_HOST_DEVICE Totals<3> operator()(Index row) const {
    const Real chance = influence(row) / threshold;
    const int counts = influence.rows.weight(row) > 0 ? 1 : 0;
    if (chance > 1) return {{0, 1, counts}};
    return {{FixedPoint().round_weight(chance * units), 0, counts}};
  }
};

struct SampleByInfluence {
  Influence influence;
  RandomKey random;
  Real threshold;
  float* out;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Real chance = min(influence(row) / threshold, 1);
    const bool taken = random[influence.rows.id(row)].uniform() < chance;
    out[row] = taken ? min(influence.rows.weight(row) / chance, largest_float).to_float()
                     : fault_in(influence.rows.weight(row));
  }
};

/// Gives each row the weight that it has in a tree, which is zero unless it is in the sample.
template <Backend BackendT>
class RowSampler {
 public:
  RowSampler(const Team<BackendT>& team, const Parameters& parameters)
      : team_(team), share_(parameters.subsample), method_(parameters.sampling_method), weights_(team.context()) {}

  /// Collective. The result is empty if every row is taken as it is. Of `trees` that grow together, each has its own
  /// part of one array.
  std::span<const float> draw(std::span<const float> weights, std::span<const Index> ids,
                              std::span<const GradientPair> gradients, RandomKey random, Index tree = 0,
                              Index trees = 1) {
    if (share_ == 1) return {};
    rows_ = length(gradients);
    weights_.reset(trees * rows_);
    const std::span<float> out = weights_.span().subspan(tree * rows_, rows_);
    const Targets rows =
        Targets{.weights = weights, .row_ids = ids, .first_row = sum_of_lower_ranks(team_, length(gradients))};
    const Influence influence{rows, gradients.data()};
    if (method_ == SamplingMethod::uniform) {
      team_.context().for_each(rows_, SampleUniformly{rows, random, share_, out.data()});
    } else {
      team_.context().for_each(rows_, SampleByInfluence{influence, random, find_threshold(influence), out.data()});
    }
    return out;
  }

  /// The last samples of all those trees.
  std::span<const float> samples() const { return weights_.span(); }

 private:
  /// A row's chance is its influence over the threshold, and the chances should add up to the share of the rows. That
  /// sum is concave in 1 / threshold, so Newton's steps approach from one side. Each is a sum of integers.
  Real find_threshold(const Influence& influence) {
    const auto largest = over_ranks<1>(InfluenceBits{influence}, MaximumOfEach{}, Reduction::max);
    Real threshold = std::bit_cast<double>(largest[0]);
    team_.on_all([&] { check_gradient(threshold, 0); });
    if (threshold == 0) return 1;
    for (int step = 0; step < 64; ++step) {
      const Totals<3> sums = over_ranks<3>(SumChances{influence, threshold}, Plus{}, Reduction::sum);
      const Real wanted = Real(share_) * static_cast<double>(sums[2]), open = wanted - static_cast<double>(sums[1]);
      const Real expected = static_cast<double>(sums[0]) / SumChances::units;
      if (expected == 0 || open <= 0) break;
      threshold *= expected / open;
      if (abs(open - expected) < wanted / 128) break;  // the step just taken leaves far less
    }
    return threshold;
  }

  template <int ChannelCount, class Map, class Combine>
  Totals<ChannelCount> over_ranks(const Map& map, Combine combine, Reduction how) {
    Totals<ChannelCount> result = team_.context().reduce(rows_, map, combine, Totals<ChannelCount>{});
    team_.all_reduce(result.values, how, Memory::host);
    return result;
  }

  Team<BackendT> team_;
  double share_;
  SamplingMethod method_;
  Index rows_ = 0;
  Buffer<float, BackendT> weights_;
};

}  // namespace hedgerow::inline v1::detail
