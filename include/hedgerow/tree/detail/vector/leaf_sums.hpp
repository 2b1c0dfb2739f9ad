// Each output's gradient and Hessian in each node of a finished tree, over all ranks.
//
// They do not come from the histograms, which may hold only projections, and whose one scale may be too coarse for an
// output of small values. Here each output has its own, as fine as 64-bit sums allow.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include <hedgerow/backend/detail/group/with_scratch.hpp>
#include <hedgerow/tree/detail/rounding.hpp>
#include <hedgerow/tree/stages/leaves.hpp>

namespace hedgerow::inline v1::detail {

/// An item is one of so many parts of an output's rows.
struct OutputParts {
  TreeRows rows;  // with each output's gradients in turn
  Index parts;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE Share rows_of(const ThreadGroup& group, Index item) const {
    const Index part = item % parts;
    return {rows.count() * part / parts + group.lane(), rows.count() * (part + 1) / parts, ThreadGroup::lanes()};
  }

  HEDGEROW_HOST_DEVICE Sums<2> weighted(Index item, Index row) const {
    const GradientPair pair = rows.gradients[item / parts * rows.count() + row];
    if (rows.weights.empty()) return {{pair.gradient, pair.hessian}};
    const Real weight = rows.weights[row];
    return {{pick(weight > 0, weight * pair.gradient, 0), pick(weight > 0, weight * pair.hessian, 0)}};
  }
};

/// Finds the bits of each output's largest magnitudes. They are negated, since backends have an atomic minimum.
template <class BackendT>
struct FindLargest {
  static constexpr bool vectorises = true;

  OutputParts of;
  Totals<2>* negated;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item, Index*) const {
    const OutputParts local = of;
    const Share mine = of.rows_of(group, item);
    std::int64_t gradient = 0, hessian = 0;
    for (Index row = mine.begin; row < mine.end; row += ThreadGroup::lanes()) {
      const Sums<2> values = local.weighted(item, row);
      gradient = max(gradient, static_cast<std::int64_t>(bits_of(abs(values[0]))));
      hessian = max(hessian, static_cast<std::int64_t>(bits_of(abs(values[1]))));
    }
    const Totals<2> largest = group.scan(Totals<2>{{gradient, hessian}}, MaximumOfEach{}).total;
    for (int c = 0; c < 2 && group.lane() == 0; ++c) BackendT::atomic_min(&negated[item / of.parts][c], -largest[c]);
  }
};

/// The sums, for a functor to read.
struct LeafSumsView {
  Totals<2>* sums;  // for each output, those of each node
  const Totals<2>* negated_largest;
  Index nodes;
  int bits;  // that a row's value may take

  HEDGEROW_HOST_DEVICE Sums<2> scales(Index output) const {
    Sums<2> scales;
    for (int c = 0; c < 2; ++c) {
      const Real largest = std::bit_cast<double>(-negated_largest[output][c]);
      scales[c] = FixedPoint::fitting(0, largest).scale() * power_of_two(bits - 30);
    }
    return scales;
  }

  HEDGEROW_HOST_DEVICE Sums<2> operator()(Index node, Index output) const {
    Sums<2> real = scales(output);
    for (int c = 0; c < 2; ++c) real[c] = static_cast<double>(sums[output * nodes + node][c]) / real[c];
    return real;
  }
};

/// A group sums its part of an output's rows by leaf in scratch memory, and then adds those sums to the shared ones.
template <class BackendT>
struct SumLeaves {
  static constexpr bool vectorises = true;

  OutputParts of;
  LeafSumsView to;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item, Index* own_sums) const {
    for (Index at = group.lane(); at < 2 * to.nodes; at += ThreadGroup::lanes()) own_sums[at] = 0;
    group.wait();
    const OutputParts local = of;
    const Index output = item / of.parts;
    const Sums<2> scales = to.scales(output);
    const Share mine = of.rows_of(group, item);
    for (Index row = mine.begin; row < mine.end; row += ThreadGroup::lanes()) {
      const Sums<2> values = local.weighted(item, row);
      Index* const leaf = own_sums + Index{2} * local.rows.leaves[row];
      group.add(leaf[0], rounded(values[0] * scales[0]));
      group.add(leaf[1], max<std::int64_t>(rounded(values[1] * scales[1]), values[1] > 0 ? 1 : 0));
    }
    group.wait();
    for (Index at = group.lane(); at < 2 * to.nodes; at += ThreadGroup::lanes()) {
      if (own_sums[at] != 0)
        BackendT::atomic_add(&to.sums[output * to.nodes + at / 2][at % 2 == 0 ? 0 : 1], own_sums[at]);
    }
  }

  /// The nearest integer, for a magnitude below 2^51. Adding 1.5 * 2^52 leaves it in the low bits of the double.
  HEDGEROW_HOST_DEVICE static std::int64_t rounded(Real value) {
    return static_cast<std::int64_t>(bits_of(value + 0x1.8p52) - bits_of(0x1.8p52));
  }
};

/// An item is one output of one node. A leaf adds its sums to all the nodes above it.
template <class BackendT>
struct AddToAncestors {
  struct Link {
    std::int32_t parent = -1;
    bool is_leaf = false;
  };

  const Link* links;
  LeafSumsView of;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index node = item % of.nodes;
    if (!links[node].is_leaf) return;
    const Totals<2> own = of.sums[item];
    for (Index above = links[node].parent; above >= 0; above = links[above].parent) {
      for (int c = 0; c < 2; ++c) BackendT::atomic_add(&of.sums[item - node + above][c], own[c]);
    }
  }
};

template <Backend BackendT>
class LeafSums {
 public:
  explicit LeafSums(const Team<BackendT>& team) : team_(team) {}

  /// Collective. `weighted_rows` counts those of all ranks that have weight. The result lasts until the next call.
  LeafSumsView sum(const Tree& tree, const TreeRows& rows, Index outputs, Index weighted_rows) {
    DeviceContext<BackendT>& context = team_.context();
    const Index nodes = length(tree.nodes);
    upload_links(tree);
    largest_.reset(outputs);
    sums_.reset(outputs * nodes);
    fill(context, largest_, {});
    fill(context, sums_, {});

    // A part should have far more rows than the tree has nodes.
    const Index enough = BackendT::memory == Memory::host ? Tuning::enough_groups : 8 * Tuning::enough_groups;
    const Index most_parts = rows.count() / max(Tuning::simple_items_per_task, 16 * nodes) + 1;
    const OutputParts of{rows, min(most_parts, divide_up(enough, outputs))};
    for_each_with_scratch(context, outputs * of.parts, FindLargest<BackendT>{of, largest_.data()}, {}, 1, scratch_);
    team_.all_reduce(flatten(largest_.span()), Reduction::min, BackendT::memory);

    const int spare_bits = 62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(weighted_rows)));
    const LeafSumsView view{sums_.data(), largest_.data(), nodes, min(spare_bits, 50)};
    for_each_with_scratch(context, outputs * of.parts, SumLeaves<BackendT>{of, view}, {}, 2 * nodes, scratch_);
    team_.all_reduce(flatten(sums_.span()), Reduction::sum, BackendT::memory);
    context.for_each(sums_.size(), AddToAncestors<BackendT>{links_.data(), view});
    return view;
  }

 private:
  using Link = typename AddToAncestors<BackendT>::Link;

  void upload_links(const Tree& tree) {
    host_links_ = HostArray<Link>(tree.nodes.size());
    for (std::int32_t at = 0; at < length(tree.nodes); ++at) {
      const TreeNode& node = tree.nodes[at];
      host_links_[at].is_leaf = node.is_leaf();
      if (!node.is_leaf()) host_links_[node.left].parent = host_links_[node.right].parent = at;
    }
    links_.reset(length(host_links_));
    team_.context().copy(host_links_.data(), links_.size(), links_.data());
  }

  Team<BackendT> team_;
  HostArray<Link> host_links_;
  Buffer<Link, BackendT> links_{team_.context()};
  Buffer<Totals<2>, BackendT> largest_{team_.context()}, sums_{team_.context()};
  Buffer<Index, BackendT> scratch_{team_.context()};
};

}  // namespace hedgerow::inline v1::detail
