// The arithmetic of exact TreeSHAP, for every backend.
//
// On the way to a leaf of value v, let z be the share of the cover that passes a feature's conditions, and o be 1 if
// the row meets them all, else 0. With f = z (1 - t) + o t for each feature and r = (o - z) / f, the leaf gives a
// feature the integral over t from 0 to 1 of r v prod(f), and a pair half that of r r' v prod(f). Those are polynomials
// in t, so a few points give their integrals exactly, from products of positive numbers, which lose no accuracy at any
// depth.
//
// Leaves share the work. Going down an edge multiplies prod(f) by a factor and adds a slope to one feature's r. Coming
// back up, that feature is credited with the slope times the sum of v prod(f) over the leaves below. Factors and slopes
// depend on the row only through which child it follows, so they are tabled.
#pragma once

#include <array>
#include <cstdint>

#include <hedgerow/core/detail/real_pair.hpp>
#include <hedgerow/model/detail/predict/conditions.hpp>

namespace hedgerow::inline v1::detail {

/// A function of t at four points.
struct Quad {
  static constexpr int points = 4;
  RealPair low, high;

  static Quad of(const std::array<Real, points>& at) { return {{at[0], at[1]}, {at[2], at[3]}}; }

  HEDGEROW_HOST_DEVICE Quad operator*(const Quad& other) const { return {low * other.low, high * other.high}; }
  HEDGEROW_HOST_DEVICE Quad operator+(const Quad& other) const { return {low + other.low, high + other.high}; }
  HEDGEROW_HOST_DEVICE Real sum() const {
    const RealPair halves = low + high;
    return halves[0] + halves[1];
  }
};

/// A split, in depth-first order. If one child is a leaf, it is the first, and its value is part of its factor.
///
/// It has terms for a row that follows its first child, for one that follows its second, and if the feature was tested
/// above, for one that failed there. They are the children's two slopes, the factor of the next split, and the other
/// factor. Where both children are leaves they are just the sum of slope times factor, and the sum of the factors.
struct alignas(16) ShapStep {
  static constexpr int failed_above = 2, terms_of_twig = 2, terms_of_branch = 4;

  std::uint32_t bound;
  std::int32_t slot;
  std::int32_t column;   // the feature's place among those that the forest uses
  std::uint32_t terms;   // where they begin among the pass's
  std::int32_t earlier;  // the depth of the last split above on the same feature, or -1
  std::int32_t closes;   // how many of the splits above end with this one
  std::uint8_t earlier_child, leaves;
  bool left_is_first, categorical;
};

/// One tree at four of its points.
struct ShapPass {
  Quad weights;
  Index first_step, steps, first_term;
};

/// A row's state at a split on the way down.
struct ShapLevel {
  Quad waiting;         // the second child's prod(f), and once it is its turn, the first child's sum
  std::uint32_t slope;  // where that of the child in hand is
  std::int32_t followed, column;
};

/// Some rows' arrays, interleaved: `lines[at][row]`.
template <class ValueT>
struct Lines {
  ValueT* data;
  Index stride;

  HEDGEROW_HOST_DEVICE ValueT* operator[](Index at) const { return data + at * stride; }
  HEDGEROW_HOST_DEVICE Lines from_row(Index row) const { return Lines{data + row, stride}; }
};

struct ShapView {
  const ShapStep* steps;
  const Quad* terms;
  const std::uint32_t* sets;
  std::int32_t columns;

  /// A row has a sum for each column, and then one for each pair. A column's with itself is written but never read.
  HEDGEROW_HOST_DEVICE Index pair_cell(std::int32_t a, std::int32_t b) const {
    const std::uint64_t high = max(a, b);
    return static_cast<Index>(high * (high + 1) / 2) + columns + min(a, b);
  }
  HEDGEROW_HOST_DEVICE Index cells(bool pairs) const { return pairs ? pair_cell(columns, 0) : columns; }
};

/// Where a walker keeps its stack, and how it adds to its sums. A backend may have a better way.
struct LocalStack : Lines<ShapLevel> {
  HEDGEROW_HOST_DEVICE static void add(Real& sum, Real amount) { sum += amount; }
};

/// Takes some rows through a pass together, so that they share the cost of finding each step.
template <int Rows, bool Pairs, class Stack>
class ShapWalker {
 public:
  HEDGEROW_HOST_DEVICE ShapWalker(const ShapView& view, Lines<const Key> keys, Stack stack, Lines<Real> sums)
      : view_(view), keys_(keys), stack_(stack), sums_(sums) {}

  HEDGEROW_HOST_DEVICE void add(const ShapPass& pass) {
    terms_ = view_.terms + pass.first_term;
    for (Quad& value : values_) value = pass.weights;
    for (const ShapStep *next = view_.steps + pass.first_step, *end = next + pass.steps; next != end; ++next) {
      const ShapStep step = *next;
      find_followed(step);
      if (step.leaves < 2) {
        descend(step);
        continue;
      }
      add_twig(step);
      for (int closes = step.closes; closes > 0; --closes) ascend();
      if (depth_ > 0) turn_to_second_child();
    }
  }

 private:
  HEDGEROW_HOST_DEVICE void find_followed(const ShapStep& step) {
    const Key* keys = keys_[step.slot];
    const int first_is_left = step.left_is_first ? 1 : 0;
    if (step.categorical) {
      for (int r = 0; r < Rows; ++r)
        followed_[r] = first_is_left ^ int { goes_left(keys[r], step.bound, true, view_.sets) };
    } else {
      for (int r = 0; r < Rows; ++r)
        followed_[r] = first_is_left ^ int { goes_left(keys[r], step.bound, false, nullptr) };
    }
    if (step.earlier < 0) return;
    const ShapLevel* earlier = stack_[step.earlier];
    for (int r = 0; r < Rows; ++r) {  // without a branch, which would be mispredicted
      const int failed = int{earlier[r].followed != step.earlier_child};
      followed_[r] = min(followed_[r] + failed * ShapStep::failed_above, +ShapStep::failed_above);
    }
  }

  HEDGEROW_HOST_DEVICE void descend(const ShapStep& step) {
    ShapLevel* level = stack_[depth_++];
    level[0].column = step.column;
    for (int r = 0; r < Rows; ++r) {
      const std::uint32_t own = step.terms + followed_[r] * ShapStep::terms_of_branch;
      const Quad value = values_[r], *terms = terms_ + own;
      values_[r] = value * terms[2];
      level[r].waiting = value * terms[3];
      level[r].slope = own + step.leaves;
      level[r].followed = followed_[r];
    }
  }

  HEDGEROW_HOST_DEVICE void add_twig(const ShapStep& step) {
    credit(step.column, [&](int r) {
      const Quad value = values_[r], *terms = terms_ + (step.terms + followed_[r] * ShapStep::terms_of_twig);
      values_[r] = value * terms[1];
      return value * terms[0];
    });
  }

  HEDGEROW_HOST_DEVICE void ascend() {
    const ShapLevel* level = stack_[--depth_];
    credit(level[0].column, [&](int r) {
      const Quad first = level[r].waiting, second = values_[r], *slope = terms_ + level[r].slope;
      values_[r] = first + second;
      return first * *(slope - 1) + second * *slope;
    });
  }

  HEDGEROW_HOST_DEVICE void turn_to_second_child() {
    ShapLevel* level = stack_[depth_ - 1];
    for (int r = 0; r < Rows; ++r) {
      const Quad second = level[r].waiting;
      level[r].waiting = values_[r];
      values_[r] = second;
      ++level[r].slope;
    }
  }

  /// Credits the column with `amount_of(row)`, and its pair with each split above with that times the split's slope.
  template <class Amount>
  HEDGEROW_HOST_DEVICE void credit(std::int32_t column, const Amount& amount_of) {
    [[maybe_unused]] Quad amounts[Rows];
    Real* sums = sums_[column];
    for (int r = 0; r < Rows; ++r) {
      const Quad amount = amount_of(r);
      Stack::add(sums[r], amount.sum());
      if constexpr (Pairs) amounts[r] = amount;
    }
    if constexpr (Pairs) {
      for (int above = 0; above < depth_; ++above) {
        const ShapLevel* level = stack_[above];
        sums = sums_[view_.pair_cell(column, level[0].column)];
        for (int r = 0; r < Rows; ++r) Stack::add(sums[r], (amounts[r] * terms_[level[r].slope]).sum());
      }
    }
  }

  ShapView view_;
  Lines<const Key> keys_;
  Stack stack_;
  Lines<Real> sums_;
  const Quad* terms_ = nullptr;
  int depth_ = 0;
  Quad values_[Rows] = {};  // prod(f) on the way down, and the leaves' sum on the way up
  int followed_[Rows] = {};
};

}  // namespace hedgerow::inline v1::detail
