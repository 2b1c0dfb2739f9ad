// The gradients on which a tree with vector leaves chooses its splits: those of all outputs, or a few projections.
//
// Either way they are quantised as one long column, with one pair of scales. Gains are added up in real units, so an
// output needs no finer scale than the others have.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include <hedgerow/tree/detail/rounding.hpp>
#include <hedgerow/tree/detail/sampling/feature_sampler.hpp>

namespace hedgerow::inline v1::detail {

/// A projection adds up the outputs' gradients with random signs, and with random sizes from 1 to 2, without which two
/// outputs that are alike would often cancel. It is scaled so that on average its square is their mean square, and its
/// Hessian is their mean. An item is some projections of some rows.
template <Memory Place>
struct ProjectGradients {
  static constexpr bool vectorises = true;
  static constexpr int at_once = 8, stretch = Place == Memory::host ? 128 : 1;

  const GradientPair* gradients;
  Index rows, outputs, projections;
  RandomKey random;
  GradientPair* projected;

  HEDGEROW_HOST_DEVICE Index stretches() const { return divide_up(rows, stretch); }

  /// The lowest byte gives the sign and seven bits of the fraction. The factor's square is about 7 / 3 on average.
  HEDGEROW_HOST_DEVICE static double factor_of(std::uint64_t bits) {
    return std::bit_cast<double>(bits_of(1) | (bits & 0x80) << 56 | (bits & 0x7f) << 45);
  }

  Index items() const { return stretches() * divide_up(projections, at_once); }

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index first = item / stretches() * at_once, first_row = item % stretches() * stretch;
    const int count = stretch == 1 ? 1 : static_cast<int>(min<Index>(stretch, rows - first_row));
    const auto wanted = static_cast<int>(min<Index>(at_once, projections - first));
    Real sums[at_once][stretch], hessians[stretch];
    Real negative[stretch];  // -1 for a row that has a negative Hessian in any output
    const RandomKey of_outputs = random[first];
    for (Index output = 0; output < outputs; ++output) {
      const GradientPair* pairs = gradients + output * rows + first_row;
      const std::uint64_t draws = of_outputs[output].bits();
      for (int at = 0; at < count; ++at) {
        hessians[at] += pairs[at].hessian;
        negative[at] = pick(pairs[at].hessian < 0, -1, negative[at]);
      }
      for (int j = 0; j < at_once; ++j) {
        const double factor = factor_of(draws >> 8 * j);  // its product with a float is exact, and so may fuse
        for (int at = 0; at < (j < wanted ? count : 0); ++at) sums[j][at] += factor * pairs[at].gradient;
      }
    }
    const Real share = 1 / Real(static_cast<double>(outputs)), root = sqrt(share * 3 / 7);
    for (int j = 0; j < at_once; ++j) {
      for (int at = 0; at < (j < wanted ? count : 0); ++at) {
        const Real hessian = pick(negative[at] < 0, -1, hessians[at] * share);  // so that the quantiser refuses it
        projected[(first + j) * rows + first_row + at] = {(sums[j][at] * root).to_float(), hessian.to_float()};
      }
    }
  }
};

/// The root mean squares of a row's gradients and of its Hessians.
struct PoolGradients {
  const GradientPair* gradients;
  Index rows, outputs;
  GradientPair* pooled;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    Real squares[2];
    for (Index output = 0; output < outputs; ++output) {
      const GradientPair pair = gradients[output * rows + row];
      squares[0] += Real(pair.gradient) * pair.gradient;
      squares[1] += Real(pair.hessian) * pair.hessian;
    }
    const auto count = static_cast<double>(outputs);
    pooled[row] = {sqrt(squares[0] / count).to_float(), sqrt(squares[1] / count).to_float()};
  }
};

struct RepeatWeights {
  std::span<const float> weights;
  float* repeated;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, length(weights)); !at.done(); at.advance()) repeated[at.item] = weights[at.column];
  }
};

template <Backend BackendT>
class SearchedGradients {
 public:
  SearchedGradients(DeviceContext<BackendT>& context, const Parameters& parameters)
      : context_(&context),
        ratio_(parameters.multi_projection_ratio),
        samples_by_size_(parameters.sampling_method == SamplingMethod::gradient_based) {}

  int planes_for(int outputs) const { return static_cast<int>(sample_size(ratio_, outputs)); }

  /// A pair for each row, by which it is sampled.
  std::span<const GradientPair> for_sampling(std::span<const GradientPair> gradients, int outputs) {
    const Index rows = length(gradients) / outputs;
    if (outputs == 1 || !samples_by_size_) return gradients.first(rows);
    pairs_.reset(rows);
    context_->for_each(rows, PoolGradients{gradients.data(), rows, outputs, pairs_.data()},
                       divide_up(Tuning::simple_items_per_task, outputs));
    return pairs_.span();
  }

  /// Takes each output's gradients in turn, and gives each plane's. The result lasts until the next call.
  WeightedGradients for_search(WeightedGradients given, int outputs, RandomKey random) {
    const Index rows = length(given.gradients) / outputs, planes = planes_for(outputs);
    if (planes < outputs) {
      pairs_.reset(planes * rows);
      const ProjectGradients<BackendT::memory> project{given.gradients.data(), rows, outputs, planes, random,
                                                       pairs_.data()};
      context_->for_each(project.items(), project, 4);
      given.gradients = pairs_.span();
    }
    if (planes > 1 && !given.weights.empty()) {
      weights_.reset(planes * rows);
      context_->for_each_share(weights_.size(), RepeatWeights{given.weights, weights_.data()});
      given.weights = weights_.span();
    }
    return given;
  }

 private:
  DeviceContext<BackendT>* context_;
  double ratio_;
  bool samples_by_size_;
  Buffer<GradientPair, BackendT> pairs_{*context_};
  Buffer<float, BackendT> weights_{*context_};
};

}  // namespace hedgerow::inline v1::detail
