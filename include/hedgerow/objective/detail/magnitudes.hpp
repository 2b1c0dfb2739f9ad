// Rough quantiles of a magnitude over all ranks' rows, from one pass.
#pragma once

#include <cstdint>
#include <vector>

#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

/// Each octave from 2^-63 up has a cell, and the first cell takes all that is less.
inline constexpr int octaves = 128;

template <class BackendT, class Term>
struct WeighOctaves {
  Targets targets;
  Term term;
  Real units;  // of a weight of 1
  std::int64_t* copies;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    std::int64_t weights[octaves] = {};
    for (Index row = share.begin; row < share.end; row += share.step) {
      if (!(targets.weight(row) > 0)) continue;
      const int octave = max(0, min(exponent_of(term(row)) + octaves / 2, octaves - 1));
      weights[octave] += static_cast<std::int64_t>((targets.weight(row) * units).to_double());
    }
    std::int64_t* copy = copies + share.begin % exact_sum_copies * octaves;
    for (int octave = 0; octave < octaves; ++octave) {
      if (weights[octave] != 0) BackendT::atomic_add(copy + octave, weights[octave]);
    }
  }
};

class Magnitudes {
 public:
  /// Of `term(row)`, given the weight of all the rows. Collective. Blocks.
  template <Backend BackendT, class Term>
  Magnitudes(const Team<BackendT>& team, const Targets& targets, Real total_weight, const Term& term) {
    Buffer<std::int64_t, BackendT> copies(team.context(), exact_sum_copies * octaves);
    team.context().fill(copies.span(), 0);
    team.context().for_each_share(targets.rows(),
                                  WeighOctaves<BackendT, Term>{targets, term, 0x1p60 / total_weight, copies.data()});
    const std::vector<std::int64_t> found = team.context().download(copies.span());
    for (std::size_t at = 0; at < found.size(); ++at) weights_[at % octaves] += found[at];
    team.all_reduce(weights_, Reduction::sum, Memory::host);
  }

  /// Within a factor of 2, taking each octave's weight to be spread evenly. It is 0 in the first cell.
  Real quantile(double share) const {
    Real wanted = share * Real(0x1p60);
    for (int octave = 0; octave < octaves; ++octave) {
      const Real weight = static_cast<double>(weights_[octave]);
      if (wanted < weight) return octave == 0 ? 0 : power_of_two(octave - octaves / 2) * (1 + wanted / weight);
      wanted -= weight;
    }
    return power_of_two(octaves / 2);
  }

 private:
  std::int64_t weights_[octaves] = {};
};

}  // namespace hedgerow::inline v1::detail
