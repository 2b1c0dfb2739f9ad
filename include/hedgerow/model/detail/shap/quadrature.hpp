// Gauss-Legendre quadrature on [0, 1]: a sum over n points that is the exact integral of a polynomial of degree 2n - 1.
#pragma once

#include <map>
#include <numbers>
#include <utility>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/real.hpp>

namespace hedgerow::inline v1::detail {

struct QuadraturePoint {
  Real place, weight;
};

/// The points are the roots of Legendre's polynomial. No library function has a part in them, so they have the same
/// bits everywhere.
inline HostArray<QuadraturePoint> gauss_legendre(int count) {
  const auto cosine = [](Real angle) {
    Real sum = 1;
    for (int k = 30; k > 0; k -= 2) sum = 1 - sum * angle * angle / (k * (k - 1));
    return sum;
  };
  HostArray<QuadraturePoint> points;
  for (int root = 0; root < count; ++root) {
    Real x = cosine(Real(std::numbers::pi) * (root + 0.75) / (count + 0.5)), slope = 0;
    for (int step = 0; step < 6; ++step) {  // Newton's method doubles the digits of a guess that has two
      Real value = x, lower = 1;
      for (int n = 2; n <= count; ++n) lower = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * lower) / n);
      slope = count * (lower - x * value) / ((1 - x) * (1 + x));
      x -= value / slope;
    }
    points.push_back({(1 - x) / 2, 1 / ((1 - x) * (1 + x) * slope * slope)});
  }
  return points;
}

/// The rules that have been asked for, one after another.
class QuadratureRules {
 public:
  /// For a path of d features, as a multiple of `step`. The degree is below d, so d / 2 points are exact. With n the
  /// error is about exp(-2 n^2 / d) of a leaf's value, so on the very longest paths fewer leave no trace in a double.
  static Index points_for(Index features, Index step) {
    const auto enough = static_cast<Index>(5 * sqrt(static_cast<double>(features)).to_double()) + 1;
    return round_up(min(divide_up(features, 2), enough), step);
  }

  /// Where the rule of so many points begins.
  Index first_point(Index count) {
    const auto [known, added] = first_points_.insert({count, length(points_)});
    if (added) {
      for (const QuadraturePoint point : gauss_legendre(static_cast<int>(count))) points_.push_back(point);
    }
    return known->second;
  }

  const HostArray<QuadraturePoint>& points() const { return points_; }

 private:
  HostArray<QuadraturePoint> points_;
  std::map<Index, Index> first_points_;
};

}  // namespace hedgerow::inline v1::detail
