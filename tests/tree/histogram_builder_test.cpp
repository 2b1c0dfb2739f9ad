#include "support/backend.hpp"
#include "support/binned.hpp"
#include "support/forms.hpp"

namespace histogram_builder_test {

template <int ChannelCount>
struct Problem {
  CodedTable coded;
  std::vector<hr::Quantised<ChannelCount>> values = {};
  std::vector<std::uint32_t> list = {};  // empty for the rows in order
  std::vector<hr::Segment> segments = {};
  bool sparse = false;
  std::vector<std::int32_t> features = {};  // empty for all, or a list of equal length for each node

  Index list_length() const { return std::ssize(features) / std::ssize(segments); }

  Index most_codes() const {
    Index most = 0;
    for (Index feature = 0; feature < coded.table.features; ++feature)
      most = std::max<Index>(most, std::ssize(coded.cuts[feature]) + 1);
    return most;
  }

  Index cells() const {
    return features.empty() ? coded.first_cell(coded.table.features) : list_length() * most_codes();
  }

  void list_features(Index count) {
    Random random(count);
    for (std::size_t node = 0; node < segments.size(); ++node) {
      std::vector<Index> drawn = random.permutation(coded.table.features);
      drawn.resize(count);
      std::ranges::sort(drawn);
      for (const Index feature : drawn) features.push_back(static_cast<std::int32_t>(feature));
    }
  }

  /// Nodes of very unequal sizes, some empty, with rows between them that belong to none.
  static Problem random(Index rows, const std::vector<int>& bins, int nodes, std::int32_t low, std::int32_t high) {
    Random random(rows + nodes);
    Problem problem{CodedTable(rows, bins)};
    problem.values.resize(rows);
    for (auto& value : problem.values) {
      for (int c = 0; c < ChannelCount; ++c)
        value[c] = static_cast<std::int32_t>(low + std::int64_t{random.below(1 + (std::int64_t{high} - low) / 2)} * 2);
    }
    if (nodes == 1) {
      problem.segments = {{0, static_cast<std::uint32_t>(rows)}};
      return problem;
    }
    for (const Index row : random.permutation(rows)) problem.list.push_back(static_cast<std::uint32_t>(row));
    for (auto end = static_cast<std::uint32_t>(rows); hr::detail::length(problem.segments) < nodes;) {
      const auto count =
          static_cast<std::uint32_t>(random.below(5) == 0 ? 0 : random.below(1 + 2 * end / std::min(nodes, 40)));
      problem.segments.push_back({end - count, count});
      end -= std::min(end, count + 1);
    }
    return problem;
  }

  std::vector<hr::Totals<ChannelCount>> by_definition() const {
    const Index cells = this->cells(), codes = most_codes();
    std::vector<hr::Totals<ChannelCount>> histograms(segments.size() * cells);
    for (Index node = 0; node < std::ssize(segments); ++node) {
      for (Index slot = 0; slot < (features.empty() ? coded.table.features : list_length()); ++slot) {
        const Index feature = features.empty() ? slot : features[node * list_length() + slot];
        const Index first = node * cells + (features.empty() ? coded.first_cell(feature) : slot * codes);
        for (Index place = segments[node].begin; place < segments[node].begin + segments[node].count; ++place) {
          const Index row = list.empty() ? place : list[place];
          if (sparse && coded.code(row, feature) == 0) continue;
          for (int c = 0; c < ChannelCount; ++c) histograms[first + coded.code(row, feature)][c] += values[row][c];
        }
      }
    }
    return histograms;
  }

  template <class BackendT>
  std::vector<hr::Totals<ChannelCount>> built_on(hr::DeviceContext<BackendT>& context) const {
    const hr::EllpackPage page(
        context, hr::BinLayout(context, coded.cuts),
        sparse ? hr::Features(Compressed<>(coded.table).view()) : hr::Features(coded.table.view()));
    EXPECT_EQ(page.view().sparse(), sparse);
    const hr::Buffer rows(context, list);
    const hr::Buffer nodes(context, segments);
    const hr::Buffer lists(context, features);
    const hr::Buffer quantised(context, values);
    hr::Buffer<hr::Totals<ChannelCount>, BackendT> histograms(context, nodes.size() * cells());
    hr::HistogramBuilder<BackendT, ChannelCount> builder(context);
    const hr::NodeRows of_nodes{rows.data(), nodes.span()};
    const hr::FeatureLists listed{lists.data(), list_length(), list_length()};
    builder.clear(histograms.span());
    builder.add(page.view(), quantised.span(), of_nodes, histograms.span(), listed);
    const auto added = context.download(histograms.span());
    // Neither what the histograms held nor the builder's earlier use may leave a trace.
    context.fill(histograms.span(), hr::Totals<ChannelCount>{{7}});
    builder.build(page.view(), quantised.span(), of_nodes, histograms.span(), listed);
    EXPECT_TRUE(context.download(histograms.span()) == added) << "build differs from clear and add";
    return added;
  }
};

class Histograms : public OnBackend {
 protected:
  template <int ChannelCount>
  void expect_all_agree(const Problem<ChannelCount>& problem) {
    hr::DeviceContext<Plain> plain(test_options());
    const auto expected = problem.by_definition();
    EXPECT_TRUE(problem.built_on(plain) == expected)
        << "the reference loop, on " << problem.coded.table.features << " features";
    EXPECT_TRUE(problem.built_on(context()) == expected)
        << "the tuned loop, on " << problem.coded.table.features << " features";
    for (const Tested::Options& options : lesser_options()) {
      Context lesser(options);
      EXPECT_TRUE(problem.built_on(lesser) == expected)
          << "a lesser device, on " << problem.coded.table.features << " features";
    }
  }

  static constexpr std::int32_t limit = hr::FixedPoint::limit;
};

TEST_F(Histograms, TunedAndPlainLoopsEqualTheDefinition) {
  for (const auto& bins : row_shapes()) {
    for (const int nodes : {1, 7}) expect_all_agree(Problem<2>::random(9001, bins, nodes, -65536, 65536));
  }
  expect_all_agree(Problem<2>::random(3000, {20, 20, 20}, 300, -65536, 65536));
  expect_all_agree(Problem<2>::random(200, std::vector(70, 20), 300, -65536, 65536));
  expect_all_agree(Problem<2>::random(1, {20}, 1, -65536, 65536));
}

TEST_F(Histograms, OfFeaturesWithFewCodesMayBeBuiltJointly) {
  std::vector<int> bins;  // every four with up to 9 codes each, as far as just too many joint codes
  for (int digits = 0; digits < 4096; ++digits) {
    const std::vector four{1 + digits % 8, 1 + digits / 8 % 8, 1 + digits / 64 % 8, 1 + digits / 512};
    if ((four[0] + 1) * (four[1] + 1) * (four[2] + 1) * (four[3] + 1) <= 270)
      bins.insert(bins.end(), four.begin(), four.end());
  }
  expect_all_agree(Problem<2>::random(500, bins, 1, -limit / 512, limit / 512));
  for (bins = {3, 3, 3, 3}; const int more : {16, 2, 1, 1}) {
    bins.push_back(more);
    expect_all_agree(Problem<2>::random(3000, bins, 3, -limit / 512, limit / 512));
  }
}

TEST_F(Histograms, OfASparsePageHoldItsStoredValues) {
  for (const int nodes : {1, 7}) {
    auto problem = Problem<3>::random(9001, std::vector(70, 9), nodes, -limit, limit);
    problem.coded.table = thinned(problem.coded.table, 9);
    problem.sparse = true;
    expect_all_agree(problem);
  }
}

TEST_F(Histograms, OfASparsePageMayNeedSeveralTilesOrTooMany) {
  for (const int bins : {200, 500, 4000}) {
    auto problem = Problem<2>::random(3000, std::vector(70, bins), 3, -limit / 16, limit / 16);
    problem.coded.table = thinned(problem.coded.table, 9);
    problem.sparse = true;
    expect_all_agree(problem);
  }
}

TEST_F(Histograms, HoldOnlyTheFeaturesThatANodeLists) {
  for (const auto& bins : {row_shapes()[3], row_shapes()[5]}) {
    for (const Index count : {1, 5, 34}) {
      auto problem = Problem<2>::random(9001, bins, 3, -limit / 16, limit / 16);
      problem.list_features(count);
      expect_all_agree(problem);
      problem.coded.table = thinned(problem.coded.table, 20);
      problem.sparse = true;
      expect_all_agree(problem);
    }
  }
}

TEST_F(Histograms, OfAPageLargerThanTheCacheCountEachRowOnce) {
  const Index rows = Tested::memory == hr::Memory::device ? 4000001 : 400001;
  for (const int nodes : {1, 2, 60, 130, 200})
    expect_all_agree(Problem<2>::random(rows, {255, 3}, nodes, -65536, 65536));
}

TEST_F(Histograms, NarrowCellsNeverOverflow) {
  for (const auto& [low, high] :
       std::vector<std::pair<int, int>>{{limit, limit}, {-limit, -limit}, {-limit, limit}, {0, 1 << 23}}) {
    for (const int features : {3, 20})
      expect_all_agree(Problem<2>::random(5000, std::vector(features, 3), 1, low, high));
    expect_all_agree(Problem<2>::random(5000, {300, 300}, 1, low, high));
  }
}

TEST_F(Histograms, AnyNumberOfChannels) {
  expect_all_agree(Problem<1>::random(5000, {255, 9, 300}, 3, -limit / 64, limit / 8));
  expect_all_agree(Problem<3>::random(5000, std::vector(40, 17), 3, -limit / 64, limit / 8));
  expect_all_agree(Problem<4>::random(5000, {255, 9, 300}, 3, -limit / 64, limit / 8));
}

TEST_F(Histograms, SubtractionGivesTheSiblingsOwn) {
  auto problem = Problem<2>::random(1000, {30, 300, 5}, 2, -limit, limit);
  const auto histograms_of = [&](const std::vector<hr::Segment>& segments) {
    problem.segments = segments;
    return problem.by_definition();
  };
  const auto parents = upload(histograms_of({{0, 400}, {400, 600}}));
  const auto built = upload(histograms_of({{400, 100}, {0, 0}, {390, 10}}));
  hr::Buffer<hr::Totals<2>, Tested> derived(context(), built.size());
  hr::HistogramBuilder(context()).subtract(parents.span(), upload<std::int32_t>({1, -1, 0}).span(), built.span(),
                                           derived.span());
  EXPECT_TRUE(download(derived.span()) == histograms_of({{500, 500}, {0, 0}, {0, 390}}));
}

}  // namespace histogram_builder_test
