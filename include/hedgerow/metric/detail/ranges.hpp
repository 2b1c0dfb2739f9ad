// The ranges of the parameters that objectives and metrics share.
#pragma once

#include <algorithm>
#include <limits>
#include <string_view>
#include <vector>

#include <hedgerow/core/detail/typed_values.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1::detail {

/// The least normal float. A parameter must fit a float, since XGBoost reads it from a model file into one.
inline constexpr float least_float = std::numeric_limits<float>::min();

inline void check_positive(std::string_view name, double value) {
  require(value >= least_float && value <= largest_float, name, "=", value,
          " is out of range: use a finite number above 0");
}

inline void check_not_negative(std::string_view name, double value) {
  require(value == 0 || (value >= least_float && value <= largest_float), name, "=", value,
          " is out of range: use a finite number of 0 or more");
}

inline void check_variance_power(double power) {
  require(power >= 1 && power < 2, "tweedie_variance_power=", power,
          " is out of range: use at least 1 and less than 2. For 2, use reg:gamma");
}

inline void check_alphas(std::string_view name, const std::vector<double>& alphas) {
  require(!alphas.empty(), name, " is needed: give a number from 0 to 1, or a list such as [0.1,0.5,0.9]");
  require(std::all_of(alphas.begin(), alphas.end(), [](double alpha) { return alpha >= 0 && alpha <= 1; }), name, "=",
          list_text(alphas), " is out of range: use numbers from 0 to 1");
  require(std::is_sorted(alphas.begin(), alphas.end()), name, "=", list_text(alphas),
          " is out of order: list the lowest first");
}

}  // namespace hedgerow::inline v1::detail
