// One level of a tree on a sample table, and the comparisons that the checks of its stages make.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/testing/detail/sample_table.hpp>
#include <hedgerow/tree/grower.hpp>

namespace hedgerow::inline v1::detail {

/// A sample table's rows as a level of four nodes, of which the last is padding.
template <Backend BackendT>
struct SampleLevel {
  static constexpr Index size = 4, listed_features = 4;

  SampleLevel(DeviceContext<BackendT>& context, bool sparse)
      : table(SampleTable::of(sparse)),
        bins(context, SampleTable::cuts(), table.view()),
        quantiser(context),
        list(context),
        segments(context),
        nodes(context),
        features(context, std::vector<std::int32_t>{0, 1, 3, 7, 2, 3, 4, 5, 0, 6, 9, 11, 1, 2, 3, 4}) {
    quantiser.quantise(Buffer(context, table.gradients).span());
    const std::vector<Quantised<2>> values = context.download(quantiser.rows());
    std::vector<std::uint32_t> rows;
    std::vector<Segment> ranges;
    for (Index node = 0; node < size; ++node) {
      const auto begin = static_cast<std::uint32_t>(rows.size());
      Node<2>& own = host_nodes.emplace_back(Node<2>{{}, static_cast<std::uint64_t>(size + node), 2});
      for (Index row = table.rows() - 1; row >= 0; --row) {
        if (RandomKey(row).below(size - 1) != node) continue;
        rows.push_back(static_cast<std::uint32_t>(row));
        own.totals = own.totals + Totals<2>{{values[row][0], values[row][1]}};
      }
      ranges.push_back({begin, static_cast<std::uint32_t>(rows.size()) - begin});
    }
    list = Buffer(context, rows);
    segments = Buffer(context, ranges);
    nodes = Buffer(context, host_nodes);
  }

  PageView page() const { return bins.pages()[0].view(); }
  NodeRows rows() const { return {list.data(), segments.span()}; }
  FeatureLists lists() const { return {features.data(), listed_features, listed_features}; }

  Buffer<Totals<2>, BackendT> reference_histograms(const FeatureLists& within = {}) const {
    Buffer<Totals<2>, BackendT> cells(bins.context(), size * histogram_cells(page().layout, within));
    HistogramBuilder<BackendT, 2, Loops::reference>(bins.context())
        .build(page(), quantiser.rows(), rows(), cells.span(), within);
    return cells;
  }

  SampleTable table;
  BinnedMatrix<BackendT> bins;
  Quantiser<BackendT> quantiser;
  Buffer<std::uint32_t, BackendT> list;
  Buffer<Segment, BackendT> segments;
  std::vector<Node<2>> host_nodes;
  Buffer<Node<2>, BackendT> nodes;
  Buffer<std::int32_t, BackendT> features;
};

/// Compares all cells but those of the missing values.
template <Backend BackendT>
void expect_cells(const SampleLevel<BackendT>& level, const char* call, const Buffer<Totals<2>, BackendT>& found,
                  const Buffer<Totals<2>, BackendT>& expected, bool listed = false) {
  DeviceContext<BackendT>& context = level.bins.context();
  const auto ours = download(context, found), theirs = download(context, expected);
  const auto lists = download(context, level.features);
  const Index cells = found.size() / level.size, slots = listed ? level.listed_features : SampleTable::features;
  for (Index item = 0; item < level.size * slots; ++item) {
    const Index node = item / slots, slot = item % slots, feature = listed ? lists[item] : slot;
    const FeatureBins bins = level.bins.layout().features()[feature];
    const Index first = node * cells + (listed ? slot * level.page().layout.most_codes : bins.first_cell);
    for (Index at = first + 1; at < first + bins.codes; ++at) {
      expect(ours[at] == theirs[at], "after ", call, " on ", level.table.name(), ", node ", node, " has the sums ",
             ours[at][0], " and ", ours[at][1], " for code ", at - first, " of feature ", feature,
             ", where the reference has ", theirs[at][0], " and ", theirs[at][1]);
    }
  }
}

struct FoundSplits {
  template <Backend BackendT, class Evaluator>
  FoundSplits(Evaluator& evaluator, const SampleLevel<BackendT>& level, std::span<const Totals<2>> histograms,
              const SplitLimits& limits) {
    DeviceContext<BackendT>& context = level.bins.context();
    const LayoutView layout = level.page().layout;
    // What was there before must not show.
    Buffer<Split<2>, BackendT> written(context, std::vector<Split<2>>(level.size, Split<2>{{{1, 1}}, 1, SplitRule{0}}));
    Buffer<std::uint32_t, BackendT> words(context, std::vector<std::uint32_t>(level.size * layout.set_words, ~0U));
    evaluator.evaluate(layout, level.quantiser.scales(), level.nodes.span(), histograms, written.span(), words.span(),
                       limits);
    splits = context.download(written.span());
    sets = context.download(words.span());
  }

  std::vector<Split<2>> splits;
  std::vector<std::uint32_t> sets;
};

/// `allowed` are the node's features, or empty for all. `cells` are those of all features.
inline void expect_lawful(const std::string& place, const Node<2>& node, const Split<2>& split,
                          std::span<const std::uint32_t> set, std::span<const FeatureBins> features,
                          std::span<const std::int32_t> allowed, const Totals<2>* cells) {
  const SplitRule rule = split.rule;
  if (!rule.splits() || rule.kind == SplitKind::threshold)
    expect(std::count(set.begin(), set.end(), 0U) == length(set), place,
           " has no split among categories, but its set is not zero");
  if (!rule.splits()) return;
  expect(node.totals[1] > 0, place, " is padding, but has a split");
  expect(fits_feature(rule, features), place, " has a rule that feature ", rule.feature, " cannot have");
  expect(allowed.empty() || std::count(allowed.begin(), allowed.end(), rule.feature) > 0, place, " splits on feature ",
         rule.feature, ", which is not in its list");
  expect(split.gain >= 0, place, " has the gain ", split.gain.to_double());
  Totals<2> left = rule.missing_left ? node.totals : Totals<2>{};
  for (int code = 1; code < features[rule.feature].codes; ++code) {
    const Totals<2> cell = cells[features[rule.feature].first_cell + code];
    if (rule.sends_left(code, set.data()) != rule.missing_left) left = rule.missing_left ? left - cell : left + cell;
  }
  expect(left == split.left, place, " has the left sums ", split.left[0], " and ", split.left[1],
         ", but its rule sends ", left[0], " and ", left[1], " there");
}

/// For a level with these nodes that are not padding. Some stay leaves, and children are placed as a grower places
/// them.
inline std::vector<Route> sample_routes(const std::vector<int>& alive, RandomKey random,
                                        std::span<const FeatureBins> features) {
  const auto size = static_cast<std::int32_t>(alive.size());
  std::vector<Route> routes(size);
  for (std::int32_t node = 0; node < size; ++node) {
    const RandomKey draw = random[node];
    if (alive[node] == 0 || (size > 2 && draw[0].below(5) == 0)) continue;
    const auto feature = static_cast<std::int32_t>(draw[1].below(5));
    const SplitRule rule{feature, static_cast<std::uint16_t>(draw[2].below(features[feature].codes - 1)),
                         draw[3].below(2) == 0,
                         features[feature].categorical ? SplitKind::lowest : SplitKind::threshold};
    routes[node] = draw[4].below(2) == 0 ? Route{rule, node, size + node} : Route{rule, size + node, node};
  }
  return routes;
}

struct ReadPosition {
  Positions positions;
  std::uint32_t* ids;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const { ids[row] = positions[row]; }
};

template <Backend BackendT>
std::vector<std::uint32_t> ids_in(DeviceContext<BackendT>& context, const Positions& positions) {
  Buffer<std::uint32_t, BackendT> ids(context, positions.rows);
  context.for_each(ids.size(), ReadPosition{positions, ids.data()});
  return context.download(ids.span());
}

/// In order.
template <Backend BackendT>
std::vector<std::uint32_t> rows_of_node(DeviceContext<BackendT>& context, const NodeRows& rows, Index node) {
  expect(node < length(rows.segments), "rows() has no segment for node ", node, ", which is to be listed");
  const Segment segment = context.download(rows.segments.data() + node);
  std::vector<std::uint32_t> found(segment.count);
  for (std::uint32_t at = 0; at < segment.count; ++at) found[at] = segment.begin + at;
  if (rows.list != nullptr)
    found = context.download(std::span<const std::uint32_t>(rows.list + segment.begin, segment.count));
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace hedgerow::inline v1::detail
