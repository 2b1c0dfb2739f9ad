// Gradient-based sampling: a row's chance is its influence over a threshold, at which the chances add up to the share.
#pragma once

#include <bit>
#include <concepts>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/core/random.hpp>
#include <hedgerow/data/targets.hpp>
#include <hedgerow/tree/detail/rounding.hpp>

namespace hedgerow::inline v1::detail {

/// Zero for a sound weight. Any other stays in the sample, so that the quantiser refuses it.
HEDGEROW_HOST_DEVICE inline float fault_in(float weight) { return weight >= 0 ? 0 : weight; }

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

/// The sum of the chances is concave in 1 / threshold, so Newton's steps approach from one side.
class ThresholdSearch {
 public:
  static constexpr int most_steps = 64;

  /// Takes the greatest of the InfluenceBits.
  HEDGEROW_HOST_DEVICE ThresholdSearch(double share, const Totals<1>& largest)
      : share_(share),
        threshold_(largest[0] == 0 ? 1 : std::bit_cast<double>(largest[0])),
        steps_left_(largest[0] != 0 && is_finite(threshold_) ? most_steps : 0) {}

  HEDGEROW_HOST_DEVICE Real threshold() const { return threshold_; }
  HEDGEROW_HOST_DEVICE bool done() const { return steps_left_ == 0; }

  /// Takes the total of the SumChances at the threshold so far.
  HEDGEROW_HOST_DEVICE void step(const Totals<3>& sums) {
    const Real wanted = Real(share_) * static_cast<double>(sums[2]), open = wanted - static_cast<double>(sums[1]);
    const Real expected = static_cast<double>(sums[0]) / SumChances::units;
    const bool is_stuck = expected == 0 || open <= 0;
    if (!is_stuck) threshold_ *= expected / open;
    const bool is_near = abs(open - expected) < wanted / 128;  // the step just taken leaves far less
    steps_left_ = is_stuck || is_near ? 0 : steps_left_ - 1;
  }

 private:
  double share_;
  Real threshold_;
  int steps_left_;
};

struct SampleByInfluence {
  Influence influence;
  RandomKey random;
  float* out;
  Real threshold = 0;

  /// If a gradient is not finite, neither is the threshold. All rows then stay, for the quantiser to refuse.
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Real chance = is_finite(threshold) ? min(influence(row) / threshold, 1) : 1;
    const float weight = influence.rows.weight(row);
    const bool taken = weight > 0 && random[influence.rows.id(row)].uniform() < chance;
    out[row] = taken ? min(weight / chance, largest_float).to_float() : fault_in(weight);
  }
};

template <class BackendT>
class ReferenceInfluenceLoop {
 public:
  explicit ReferenceInfluenceLoop(const Team<BackendT>& team) : team_(team) {}

  /// Collective. Finds the threshold, and draws with it.
  void run(Index rows, double share, SampleByInfluence sample) {
    ThresholdSearch search(share,
                           over_ranks<1>(rows, InfluenceBits{sample.influence}, MaximumOfEach{}, Reduction::max));
    while (!search.done())
      search.step(over_ranks<3>(rows, SumChances{sample.influence, search.threshold()}, Plus{}, Reduction::sum));
    sample.threshold = search.threshold();
    team_.context().for_each(rows, sample);
  }

 protected:
  const Team<BackendT>& team() const { return team_; }

 private:
  template <int ChannelCount, class Map, class Combine>
  Totals<ChannelCount> over_ranks(Index rows, const Map& map, Combine combine, Reduction how) {
    Totals<ChannelCount> result = team_.context().reduce(rows, map, combine, Totals<ChannelCount>{});
    team_.all_reduce(result.values, how, Memory::host);
    return result;
  }

  Team<BackendT> team_;
};

template <class BackendT>
class port::InfluenceLoop : public ReferenceInfluenceLoop<BackendT> {
 public:
  using ReferenceInfluenceLoop<BackendT>::ReferenceInfluenceLoop;
};

}  // namespace hedgerow::inline v1::detail
