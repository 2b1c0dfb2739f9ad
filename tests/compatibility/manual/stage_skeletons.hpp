// The stages of docs/components.md. Each passes its work on to the shipped stage, or does the plainest thing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hedgerow/hedgerow.hpp>

namespace skeletons {

namespace hr = hedgerow;

template <class Backend>
struct MyBuilder {
  using Cell = hr::Totals<2>;
  hr::HistogramBuilder<Backend> shipped;

  void clear(std::span<Cell> histograms) { shipped.clear(histograms); }
  void add(const hr::PageView& page, std::span<const hr::Quantised<2>> values, const hr::NodeRows& rows,
           std::span<Cell> histograms) {
    shipped.add(page, values, rows, histograms);
  }
  void merge_ranks(std::span<Cell> histograms) { shipped.merge_ranks(histograms); }
  void subtract(std::span<const Cell> parent_histograms, std::span<const std::int32_t> parents,
                std::span<const Cell> built, std::span<Cell> derived) {
    shipped.subtract(parent_histograms, parents, built, derived);
  }
};

struct MyHistograms {
  template <class Backend>
  MyBuilder<Backend> make(const hr::StageSetup<Backend>& setup) const {
    return {hr::TunedHistograms{}.make(setup)};
  }
};

template <class Backend>
struct MyEvaluator {
  hr::SplitEvaluator<Backend> shipped;

  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, const hr::SplitLimits& limits) {
    shipped.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
  }
};

struct MySplits {
  template <class Backend>
  MyEvaluator<Backend> make(const hr::StageSetup<Backend>& setup) const {
    return {hr::BestSplits{}.make(setup)};
  }
};

template <class Backend>
struct MyPartitioner {
  hr::RowPartitioner<Backend> shipped;

  void reset(hr::Index rows) { shipped.reset(rows); }
  void split(const hr::PageView& page, std::span<const hr::Route> routes, hr::NextLevel next,
             std::span<const std::uint32_t> sets) {
    shipped.split(page, routes, next, sets);
  }
  hr::NodeRows rows() { return shipped.rows(); }
  hr::Positions positions() { return shipped.positions(); }
};

struct MyPartition {
  template <class Backend>
  MyPartitioner<Backend> make(const hr::StageSetup<Backend>& setup) const {
    return {hr::TunedPartition{}.make(setup)};
  }
};

struct HeaviestFirst {
  hr::Real priority(const hr::WaitingSplit& split) const { return split.cover; }
};

struct MyLeaves {
  template <class Backend>
  std::vector<double> leaf_values(const hr::Team<Backend>& team, const hr::Tree& tree, const hr::TreeRows& rows) const {
    return hr::QuantileLeaves{.alpha = 0.5}.leaf_values(team, tree, rows);
  }
};

template <class Backend>
struct MyGrower {
  hr::Grower<Backend> shipped;

  hr::Tree grow(const hr::BinnedMatrix<Backend>& bins, std::span<const hr::GradientPair> gradients,
                const hr::TreeOptions& options) {
    return shipped.grow(bins, gradients, options);
  }
  void add_leaf_values(std::span<float> margins) { shipped.add_leaf_values(margins); }
};

struct MyGrowth {
  template <class Backend>
  MyGrower<Backend> make(const hr::StageSetup<Backend>& setup) const {
    return {hr::Grower<Backend>(setup)};
  }
};

}  // namespace skeletons
