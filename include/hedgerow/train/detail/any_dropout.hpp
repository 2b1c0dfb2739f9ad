// A trainer's dropout, whatever its type.
#pragma once

#include <concepts>
#include <functional>
#include <span>
#include <vector>

#include <hedgerow/core/messages.hpp>
#include <hedgerow/train/dropout.hpp>

namespace hedgerow::inline v1::detail {

struct AnyDropout {
  /// It is empty for DropoutByParameters.
  template <Dropout DropoutT>
  static AnyDropout of(const DropoutT& policy) {
    AnyDropout any;
    if constexpr (!std::same_as<DropoutT, DropoutByParameters>) {
      any.choose = [policy](std::span<const double> weights, RandomKey random) {
        return policy.choose(weights, random);
      };
      any.reweigh = [policy](Index dropped, double eta) { return policy.reweigh(dropped, eta); };
    }
    return any;
  }

  explicit operator bool() const { return static_cast<bool>(choose); }

  /// This one, or if it is empty the one that the parameters describe.
  AnyDropout or_of(const Parameters& p) const {
    if (p.rate_drop == 0 && !p.one_drop) return *this;
    require(!*this,
            "rate_drop and one_drop choose the dropout, but the Parts give another: leave out one or the other");
    return of(Dart{p.rate_drop, p.one_drop, p.skip_drop, p.sample_type, p.normalize_type});
  }

  std::function<std::vector<Index>(std::span<const double>, RandomKey)> choose;
  std::function<Reweighting(Index, double)> reweigh;
};

}  // namespace hedgerow::inline v1::detail
