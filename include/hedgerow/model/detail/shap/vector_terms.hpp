// The arithmetic of TreeSHAP for vector leaves, for every backend.
//
// In the terms of shap_pass.hpp, a leaf gives each feature of its path its value times a *coefficient*: the integral of
// r prod(f). That does not depend on the output, so it is found once for each row. A feature's values for all outputs
// are then a sum of coefficients times vectors. Pairs of features have coefficients likewise.
#pragma once

#include <cstdint>

#include <hedgerow/model/detail/shap/leaf_paths.hpp>

namespace hedgerow::inline v1::detail {

/// How many of a path's coefficients come before a feature's own. With `pairs`, each feature's own is followed by one
/// for its pair with each earlier feature.
HEDGEROW_HOST_DEVICE inline Index coefficients_before(Index feature, bool pairs) {
  return pairs ? feature * (feature + 1) / 2 : feature;
}

struct PathsView {
  const LeafPath* paths;
  const PathFeature* features;
  const PathCondition* conditions;
  const QuadraturePoint* points;
  const std::uint32_t* sets;
};

/// An item is a stretch of rows and one path.
template <Memory Place>
struct FindCoefficients {
  static constexpr bool vectorises = true;
  static constexpr int stretch = Place == Memory::host ? 32 : 1;

  PathsView of;
  const std::int32_t* firsts;  // for each path, the place of its first coefficient
  Index stretches;
  bool pairs;
  Lines<const Key> keys;  // with rows to fill the last stretch, as have the coefficients
  Lines<Real> coefficients;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const LeafPath path = of.paths[item / stretches];
    const Index row = item % stretches * stretch;
    const Lines<Real> own{coefficients[firsts[item / stretches]] + row, coefficients.stride};
    for (std::int32_t first = 0; first < path.points; first += Quad::points) {
      const QuadraturePoint* const points = of.points + path.first_point + first;
      AtPoints products;
      for (int p = 0; p < Quad::points; ++p) {
        for (int r = 0; r < stretch; ++r) products[p][r] = points[p].weight;
      }
      for (std::int32_t at = 0; at < path.features; ++at)
        multiply(products, path.first_feature + at, points, row, false);
      for (std::int32_t at = 0; at < path.features; ++at) {
        AtPoints terms, of_pair;
        copy(products, terms);
        multiply(terms, path.first_feature + at, points, row, true);
        integrate(terms, first > 0, own[coefficients_before(at, pairs)]);
        for (std::int32_t earlier = 0; pairs && earlier < at; ++earlier) {
          copy(terms, of_pair);
          multiply(of_pair, path.first_feature + earlier, points, row, true);
          integrate(of_pair, first > 0, own[coefficients_before(at, pairs) + 1 + earlier]);
        }
      }
    }
  }

 private:
  using AtPoints = Real[Quad::points][stretch];

  /// Multiplies the values by the f of feature `at`, or with `by_slope` by its r.
  HEDGEROW_HOST_DEVICE void multiply(AtPoints& values, Index at, const QuadraturePoint* points, Index row,
                                     bool by_slope) const {
    const PathFeature feature = of.features[at];
    std::int64_t meets[stretch];
    for (int r = 0; r < stretch; ++r) meets[r] = 1;
    for (std::int32_t nth = 0; nth < feature.conditions; ++nth) {
      const PathCondition test = of.conditions[feature.first_condition + nth];
      const Key* const own = keys[test.slot] + row;
      const std::int64_t right = test.left ? 0 : 1;
      if (test.categorical) {
        for (int r = 0; r < stretch; ++r)
          meets[r] &= right ^ std::int64_t{goes_left(own[r], test.bound, true, of.sets)};
      } else {
        for (int r = 0; r < stretch; ++r) meets[r] &= right ^ std::int64_t{own[r] < test.bound};
      }
    }
    for (int p = 0; p < Quad::points; ++p) {
      const Real t = points[p].place, unmet = feature.passing * (1 - t);
      if constexpr (stretch == 1) {  // one division in place of two
        const bool met = meets[0] != 0;
        values[p][0] *=
            !by_slope ? (met ? unmet + t : unmet) : (met ? 1 - feature.passing : -1) / (met ? unmet + t : 1 - t);
      } else {
        const Real if_met = by_slope ? (1 - feature.passing) / (unmet + t) : unmet + t;
        const Real if_not = by_slope ? -1 / (1 - t) : unmet;
        for (int r = 0; r < stretch; ++r) values[p][r] *= pick(meets[r] != 0, if_met, if_not);
      }
    }
  }

  HEDGEROW_HOST_DEVICE static void copy(const AtPoints& from, AtPoints& to) {
    for (int p = 0; p < Quad::points; ++p) {
      for (int r = 0; r < stretch; ++r) to[p][r] = from[p][r];
    }
  }

  HEDGEROW_HOST_DEVICE static void integrate(const AtPoints& terms, bool adds, Real* out) {
    for (int r = 0; r < stretch; ++r)
      out[r] = (adds ? out[r] : 0) + ((terms[0][r] + terms[1][r]) + (terms[2][r] + terms[3][r]));
  }
};

/// A coefficient, and the vector that it multiplies.
struct alignas(8) VectorTerm {
  std::int32_t coefficient, vector;
};

/// Consecutive terms that add to one of ShapView's cells.
struct CellTerms {
  Index cell;
  std::int32_t begin, end;
};

/// An item is some rows, some outputs and one cell, whose terms it adds in order.
template <Memory Place>
struct AddVectorTerms {
  static constexpr bool vectorises = true;
  static constexpr int rows = Place == Memory::host ? 32 : 4, width = Place == Memory::host ? 4 : 8;

  struct alignas(16) Coefficients {
    Real of[rows];
  };

  const CellTerms* cells;
  const VectorTerm* terms;
  const Real* vectors;  // with `width` more than the last needs
  Lines<const Real> coefficients;
  Index stretches, outputs, output_cells;
  Lines<Real> sums;  // each output's cells in turn

  HEDGEROW_HOST_DEVICE Index parts() const { return divide_up(outputs, width); }

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index row = item % stretches * rows, first = item / stretches % parts() * width;
    const CellTerms cell = cells[item / stretches / parts()];
    Real totals[width][rows];
    for (std::int32_t at = cell.begin; at < cell.end; ++at) {
      const VectorTerm term = terms[at];
      const Coefficients by = *reinterpret_cast<const Coefficients*>(coefficients[term.coefficient] + row);
      for (int k = 0; k < width; ++k) {
        const Real value = vectors[term.vector + first + k];
        for (int r = 0; r < rows; ++r) totals[k][r] += by.of[r] * value;
      }
    }
    for (int k = 0; k < width; ++k) {
      for (int r = 0; r < (first + k < outputs ? rows : 0); ++r)
        sums[(first + k) * output_cells + cell.cell][row + r] += totals[k][r];
    }
  }
};

}  // namespace hedgerow::inline v1::detail
