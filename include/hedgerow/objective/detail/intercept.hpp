// The constant margin at which a loss's gradients add up to zero, found from its derivatives alone.
#pragma once

#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/objective/detail/fitting.hpp>

namespace hedgerow::inline v1::detail {

struct DerivativeOf {
  enum Part { gradient, hessian, magnitude };

  MatrixView<GradientPair> pairs;
  Part part;

  HEDGEROW_HOST_DEVICE Real operator()(Index row) const {
    const GradientPair pair = pairs(row, 0);
    return part == hessian ? pair.hessian : part == gradient ? pair.gradient : abs(pair.gradient);
  }
};

/// One output's derivatives, summed over the rows of all ranks.
struct DerivativeSums {
  Real gradient, hessian, magnitude;

  /// Collective. Blocks.
  template <Backend BackendT>
  static DerivativeSums of(const Team<BackendT>& team, const Targets& targets, const MatrixView<GradientPair>& pairs) {
    return {weighted_sum(team, targets, DerivativeOf{pairs, DerivativeOf::gradient}),
            weighted_sum(team, targets, DerivativeOf{pairs, DerivativeOf::hessian}),
            weighted_sum(team, targets, DerivativeOf{pairs, DerivativeOf::magnitude})};
  }
};

/// Newton's method, kept safe. Until the gradient changes sign, a step may be only a few times the last, so that no
/// exponential overflows. After that, a step that would leave the bracket or gain little is a bisection.
class InterceptSearch {
 public:
  explicit InterceptSearch(float start = 0) : start_(start), margin_(start) {}

  bool done() const { return done_; }
  float margin() const { return margin_; }  ///< The next to try, or when done the result.

  /// Takes the sums at `margin`.
  void step(const DerivativeSums& sums) {
    const Real size = abs(sums.gradient);
    if (tries_++ == 0) first_size_ = size;
    const bool finite = is_finite(size);
    if (!finite && tries_ == 1) return end_at(start_);
    // The second test ends a slope that only nears zero, as it does for labels of one class.
    if (finite && (size <= sums.magnitude * 0x1p-22 ||
                   (!bracketed() && size <= first_size_ * 0x1p-20 && size >= last_size_ / 16)))
      return end_at(margin_);
    const bool too_high = finite ? sums.gradient > 0 : margin_ > start_;
    (too_high ? high_ : low_) = margin_;
    const bool trusted = finite && sums.hessian > 0 && size <= last_size_ * 0.75;
    const Real newton = trusted ? max(size / sums.hessian, abs(margin_) * 0x1p-23) : infinity;  // at least one float
    last_size_ = finite ? size : infinity;

    const Real length = bracketed() ? (newton < high_ - low_ ? newton : (high_ - low_) / 2) : min(newton, reach_);
    reach_ = max(reach_, 4 * length);
    const float next = (too_high ? margin_ - length : margin_ + length).to_float();
    if (next <= low_ || next >= high_) return end_at(finite ? margin_ : start_);  // floats are no finer
    if (tries_ == 100 || (!bracketed() && reach_ > 0x1p60)) return end_at(bracketed() && finite ? margin_ : start_);
    margin_ = next;
  }

 private:
  bool bracketed() const { return is_finite(high_ - low_); }

  void end_at(float margin) {
    margin_ = margin;
    done_ = true;
  }

  float start_, margin_;
  Real low_ = -infinity, high_ = infinity, reach_ = 1, first_size_ = 0, last_size_ = infinity;
  int tries_ = 0;
  bool done_ = false;
};

/// Searches for every output at once, from the given margins. `derive(margins)` gives the derivatives of rows that all
/// have those margins. Collective. Blocks.
template <Backend BackendT, class Derive>
std::vector<float> solve_intercepts(const Team<BackendT>& team, const Targets& targets, std::vector<float> margins,
                                    Derive derive) {
  HostArray<InterceptSearch> searches;
  for (const float margin : margins) searches.push_back(InterceptSearch(margin));
  for (bool open = true; open;) {
    const MatrixView<GradientPair> pairs = derive(margins);
    open = false;
    for (Index k = 0; k < length(margins); ++k) {
      if (!searches[k].done()) searches[k].step(DerivativeSums::of(team, targets, column_of(pairs, k)));
      margins[k] = searches[k].margin();
      open = open || !searches[k].done();
    }
  }
  return margins;
}

}  // namespace hedgerow::inline v1::detail
