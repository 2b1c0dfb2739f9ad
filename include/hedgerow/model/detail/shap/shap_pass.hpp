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
/// factor. A *twig* is a split whose children are both leaves. Its terms are just the sum of slope times factor, and
/// the sum of the factors.
struct alignas(16) ShapStep {
  static constexpr int failed_above = 2, terms_of_twig = 2, terms_of_branch = 4;

  std::uint32_t bound;
  std::int32_t slot;
  std::int32_t column;   // the feature's place among those that the forest uses
  std::uint32_t terms;   // where they begin among the pass's
  std::int32_t earlier;  // the depth of the last split above on the same feature, or -1
  std::int32_t closes;   // how many of the splits above end with this one
  std::uint32_t passed;  // the terms, at that split, of a row that follows it this way
  std::uint8_t leaves;   // how many of its children are leaves
  bool left_is_first, categorical;

  int cases() const { return earlier < 0 ? 2 : 3; }

  /// 0 if a row with this key goes to the first child, else 1. `by_set` is `categorical`, or a constant equal to it.
  HEDGEROW_HOST_DEVICE int child_for(Key key, bool by_set, const std::uint32_t* sets) const {
    return int{left_is_first} ^ int { goes_left(key, bound, by_set, sets) };
  }
};

/// One tree at four of its points.
struct ShapPass {
  Quad weights;
  Index first_step, steps, first_term, terms;
};

struct alignas(8) ShapMark {
  std::uint32_t slope;  // where that of the child in hand is. Those of a split's children are at 2n and 2n + 1.
  std::int32_t column;
};

/// A row's state at a split on the way down.
struct ShapLevel {
  Quad waiting;  // the second child's prod(f), and once it is its turn, the first child's sum
  ShapMark mark;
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

/// Terms are used in twos, from an even place.
using TwoTerms = std::array<Quad, 2>;

/// Where a walker keeps its stack and finds its terms, and how it adds to its sums. A backend may have a better way.
struct ReferenceShapMemory {
  struct Level {
    ShapLevel* rows;

    HEDGEROW_HOST_DEVICE const Quad& waiting(int row) const { return rows[row].waiting; }
    HEDGEROW_HOST_DEVICE void set_waiting(int row, const Quad& value) const { rows[row].waiting = value; }
    HEDGEROW_HOST_DEVICE ShapMark& mark(int row) const { return rows[row].mark; }
  };

  Lines<ShapLevel> stack;
  const Quad* pass_terms;

  HEDGEROW_HOST_DEVICE Level level(int depth) const { return {stack[depth]}; }

  /// Two terms of the step in hand, two of any step so far, and one of any step so far.
  HEDGEROW_HOST_DEVICE const Quad* own_terms(std::uint32_t at) const { return pass_terms + at; }
  HEDGEROW_HOST_DEVICE const Quad* terms(std::uint32_t at) const { return pass_terms + at; }
  HEDGEROW_HOST_DEVICE const Quad& term(std::uint32_t at) const { return pass_terms[at]; }

  HEDGEROW_HOST_DEVICE static void add(Real& sum, Real amount) { sum += amount; }
};

/// Takes some rows through a pass together, so that they share the cost of finding each step.
template <int Rows, bool Pairs, class MemoryT>
class ShapWalker {
 public:
  HEDGEROW_HOST_DEVICE ShapWalker(const ShapView& view, const ShapPass& pass, const MemoryT& where, Lines<Real> sums)
      : memory(where), view_(view), sums_(sums) {
    for (Quad& value : values_) value = pass.weights;
  }

  /// Takes the pass's next step. `followed` has 0 for each row that goes to the first child, and 1 for the others.
  HEDGEROW_HOST_DEVICE void take(const ShapStep& step, int (&followed)[Rows]) {
    if (step.earlier >= 0) mark_failures(step, followed);
    if (step.leaves < 2) return descend(step, followed);
    add_twig(step, followed);
    for (int closes = step.closes; closes > 0; --closes) ascend();
    if (depth_ > 0) turn_to_second_child();
  }

  MemoryT memory;

 private:
  using Level = typename MemoryT::Level;

  HEDGEROW_HOST_DEVICE void mark_failures(const ShapStep& step, int (&followed)[Rows]) const {
    const Level earlier = memory.level(step.earlier);
    for (int r = 0; r < Rows; ++r) {  // without a branch, which would be mispredicted
      const int failed = int{earlier.mark(r).slope - step.passed > 1};
      followed[r] = min(followed[r] + failed * ShapStep::failed_above, +ShapStep::failed_above);
    }
  }

  HEDGEROW_HOST_DEVICE void descend(const ShapStep& step, const int (&followed)[Rows]) {
    const Level level = memory.level(depth_++);
    for (int r = 0; r < Rows; ++r) {
      const std::uint32_t own = step.terms + followed[r] * ShapStep::terms_of_branch;
      const Quad value = values_[r];
      const auto factors = memory.own_terms(own + 2);
      values_[r] = value * factors[0];
      level.set_waiting(r, value * factors[1]);
      level.mark(r) = {own + step.leaves, step.column};
    }
  }

  HEDGEROW_HOST_DEVICE void add_twig(const ShapStep& step, const int (&followed)[Rows]) {
    credit(step.column, [&](int r) {
      const Quad value = values_[r];
      const auto terms = memory.own_terms(step.terms + followed[r] * ShapStep::terms_of_twig);
      values_[r] = value * terms[1];
      return value * terms[0];
    });
  }

  HEDGEROW_HOST_DEVICE void ascend() {
    const Level level = memory.level(--depth_);
    credit(level.mark(0).column, [&](int r) {
      const Quad first = level.waiting(r), second = values_[r];
      const auto slopes = memory.terms(level.mark(r).slope - 1);
      values_[r] = first + second;
      return first * slopes[0] + second * slopes[1];
    });
  }

  HEDGEROW_HOST_DEVICE void turn_to_second_child() {
    const Level level = memory.level(depth_ - 1);
    for (int r = 0; r < Rows; ++r) {
      const Quad second = level.waiting(r);
      level.set_waiting(r, values_[r]);
      values_[r] = second;
      ++level.mark(r).slope;
    }
  }

  /// Credits the column with `amount_of(row)`, and its pair with each split above with that times the split's slope.
  template <class Amount>
  HEDGEROW_HOST_DEVICE void credit(std::int32_t column, const Amount& amount_of) {
    [[maybe_unused]] Quad amounts[Rows];
    Real* sums = sums_[column];
    for (int r = 0; r < Rows; ++r) {
      const Quad amount = amount_of(r);
      MemoryT::add(sums[r], amount.sum());
      if constexpr (Pairs) amounts[r] = amount;
    }
    if constexpr (Pairs) {
      for (int above = 0; above < depth_; ++above) {
        const Level level = memory.level(above);
        sums = sums_[view_.pair_cell(column, level.mark(0).column)];
        for (int r = 0; r < Rows; ++r) MemoryT::add(sums[r], (amounts[r] * memory.term(level.mark(r).slope)).sum());
      }
    }
  }

  ShapView view_;
  Lines<Real> sums_;
  int depth_ = 0;
  Quad values_[Rows] = {};  // prod(f) on the way down, and the leaves' sum on the way up
};

}  // namespace hedgerow::inline v1::detail
