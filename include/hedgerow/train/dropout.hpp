// Dropout: fitting a round's trees without some of the earlier rounds, and then sharing out their part among them all.
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include <hedgerow/core/random.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1 {

/// What a round that dropped others does to the trees' weights.
struct Reweighting {
  double dropped = 1;  ///< Multiplies the weight of each tree that was dropped.
  double added = 1;    ///< The weight of each of the round's own trees.
};

// clang-format off
/// Says which earlier rounds a round's gradients leave out. It runs on the host, and must answer alike on every rank.
///
///     // `weights` has the mean weight of each earlier round's trees. Returns places in it, in ascending order.
///     // `random` is a function of the seed and of the round.
///     std::vector<Index> choose(std::span<const double> weights, RandomKey random) const;
///     // Is asked after a round that dropped so many, if any. The leaves include the learning rate `eta`.
///     Reweighting reweigh(Index dropped, double eta) const;
template <class DropoutT>
concept Dropout =
  std::copy_constructible<DropoutT> &&
  requires(const DropoutT d, std::span<const double> weights) { { d.choose(weights, RandomKey()) } -> std::same_as<std::vector<Index>>; } &&
  requires(const DropoutT d, Index dropped, double eta) { { d.reweigh(dropped, eta) } -> std::same_as<Reweighting>; };
// clang-format on

/// The Dropout of Rashmi and Gilad-Bachrach's DART. Its fields are the parameters of the same names.
struct Dart {
  double rate_drop = 0;
  bool one_drop = false;
  double skip_drop = 0;
  SampleType sample_type = SampleType::uniform;
  NormalizeType normalize_type = NormalizeType::tree;

  std::vector<Index> choose(std::span<const double> weights, RandomKey random) const {
    if (random[0].uniform() < skip_drop) return {};
    const Index rounds = detail::length(weights);
    const auto share = [&](Index round) { return sample_type == SampleType::weighted ? abs(Real(weights[round])) : 1; };
    Real total = 0;
    for (Index round = 0; round < rounds; ++round) total += share(round);

    std::vector<Index> dropped;
    for (Index round = 0; round < rounds; ++round) {
      if (random[1][round].uniform() * total < share(round) * rate_drop * static_cast<double>(rounds))
        dropped.push_back(round);
    }
    Real until_one = random[2].uniform() * total;
    for (Index round = 0; one_drop && dropped.empty() && round < rounds; ++round) {
      until_one -= share(round);
      if (until_one <= 0 || round == rounds - 1) dropped.push_back(round);
    }
    return dropped;
  }

  Reweighting reweigh(Index dropped, double eta) const {
    const double parts = normalize_type == NormalizeType::tree ? static_cast<double>(dropped) : 1;
    return {parts / (parts + eta), 1 / (parts + eta)};
  }
};

/// Stands for the Dart that the parameters describe, which by default is no dropout at all.
struct DropoutByParameters : Dart {};

}  // namespace hedgerow::inline v1
