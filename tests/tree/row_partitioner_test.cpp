#include "support/backend.hpp"
#include "support/binned.hpp"
#include "support/forms.hpp"

namespace row_partitioner_test {

template <class BackendT>
std::vector<std::uint32_t> ids_in(hr::DeviceContext<BackendT>& context, hr::Positions positions) {
  std::vector<std::uint8_t> bytes = context.download(std::span(positions.bytes, positions.rows * positions.width));
  positions.bytes = bytes.data();
  std::vector<std::uint32_t> ids(positions.rows);
  for (Index row = 0; row < positions.rows; ++row) ids[row] = positions[row];
  return ids;
}

/// Grows a random tree with the partitioner and with a loop on the host, and compares them at every level.
template <class BackendT>
class Comparison {
 public:
  hr::EllpackPage<BackendT>& page() { return page_; }

  Comparison(hr::DeviceContext<BackendT>& context, const CodedTable& coded)
      : context_(context),
        coded_(coded),
        page_(context, hr::BinLayout(context, coded.cuts), Compressed<>(coded.table).view()),
        partitioner_(context) {}

  void grow(int levels, bool list_last, bool sampled) {
    weights_.resize(sampled ? page_.rows() : 0);
    for (float& weight : weights_) weight = static_cast<float>(random_.below(3));
    partitioner_.reset(page_.rows(), hr::Buffer(context_, weights_).span());
    positions_.assign(page_.rows(), 0);
    first_id_ = 0;
    if (sampled) compare_lists(1);
    for (Index size = 1; levels-- > 0;) {
      hr::NextLevel next;
      const std::vector<hr::Route> routes = random_routes(size, next);
      if (levels == 0 && !list_last) next.listed = 0;
      sets_.resize(size * page_.view().layout.set_words);
      for (std::uint32_t& word : sets_) word = static_cast<std::uint32_t>(random_.bits());
      partitioner_.split(page_.view(), hr::Buffer(context_, routes).span(), next, hr::Buffer(context_, sets_).span());
      move_on_host(routes);
      compare_lists(next.listed);
      if (levels % 3 == 0) {
        ASSERT_EQ(ids_in(context_, partitioner_.positions()), positions_);
      }
      size = next.size;
    }
  }

 private:
  std::vector<hr::Route> random_routes(Index size, hr::NextLevel& next) {
    std::vector<hr::Route> routes(size);
    const auto pairs = static_cast<std::int32_t>(size);  // so the nodes that do not split leave padding
    for (std::int32_t pair = 0; hr::Route & route : routes) {
      if (size > 2 && random_.below(8) == 0) continue;
      const int feature = random_.below(coded_.table.features);
      const auto code = static_cast<std::uint16_t>(random_.below(hr::detail::length(coded_.cuts[feature])));
      route = {{feature, code, random_.below(2) == 0}, pair, pairs + pair};
      if (coded_.cuts.categorical(feature) && random_.below(4) > 0) route.rule.kind = hr::SplitKind::lowest;
      if (route.rule.kind == hr::SplitKind::threshold && random_.below(8) == 0) route.rule.code = 4000;
      if (random_.below(2) == 0) std::swap(route.left, route.right);
      ++pair;
    }
    next = {.size = 2 * size, .listed = random_.below(2) == 0 ? size : 2 * size};
    return routes;
  }

  void move_on_host(const std::vector<hr::Route>& routes) {
    const auto next_id = static_cast<std::uint32_t>(first_id_ + routes.size());
    for (Index row = 0; row < page_.rows(); ++row) {
      if (positions_[row] < first_id_) continue;
      const auto& [rule, left, right] = routes[positions_[row] - first_id_];
      if (!rule.splits()) continue;
      const int code = coded_.code(row, rule.feature);
      const Index bit = (positions_[row] - first_id_) * page_.view().layout.set_words * 32 + code - 1;
      const auto present_left = [&] {
        return rule.kind == hr::SplitKind::threshold ? code <= rule.code : (sets_[bit / 32] >> bit % 32 & 1) == 0;
      };
      positions_[row] = next_id + ((code == 0 ? rule.missing_left : present_left()) ? left : right);
    }
    first_id_ = next_id;
  }

  void compare_lists(Index listed) {
    std::vector<std::vector<std::uint32_t>> expected(listed), found;
    for (std::uint32_t row = 0; row < positions_.size(); ++row) {
      if (!weights_.empty() && weights_[row] == 0) continue;
      if (positions_[row] >= first_id_ && positions_[row] < first_id_ + listed)
        expected[positions_[row] - first_id_].push_back(row);
    }
    const hr::NodeRows rows = partitioner_.rows();
    const auto list = context_.download(std::span(rows.list, page_.rows()));
    for (const hr::Segment& segment : context_.download(rows.segments)) {
      found.emplace_back(list.begin() + segment.begin, list.begin() + segment.begin + segment.count);
      std::ranges::sort(found.back());
    }
    ASSERT_EQ(found, expected);
  }

  hr::DeviceContext<BackendT>& context_;
  const CodedTable& coded_;
  hr::EllpackPage<BackendT> page_;
  hr::RowPartitioner<BackendT> partitioner_;
  Random random_{9};
  std::vector<std::uint32_t> positions_, sets_;
  std::vector<float> weights_;
  std::uint32_t first_id_ = 0;
};

using Partitions = OnBackend;

TEST_F(Partitions, TunedAndPlainLoopsEqualTheDefinition) {
  hr::DeviceContext<Plain> plain(test_options());
  std::vector<CodedTable> tables;
  for (const auto& bins : row_shapes()) tables.emplace_back(9001, bins);
  tables.emplace_back(9001, std::vector{5, 100, 300, 9}, std::vector{1, 2});
  tables.emplace_back(9001, std::vector(70, 40), std::vector{0, 10, 20, 30, 40, 50, 60});
  tables.back().table = thinned(tables.back().table, 9);
  tables.emplace_back(201, std::vector(2100, 300), std::vector{7, 2099});  // of very long rows
  for (const CodedTable& coded : tables) {
    Comparison tuned(context(), coded);
    Comparison reference(plain, coded);
    for (const auto& [levels, list_last] : std::vector<std::pair<int, bool>>{{13, false}, {1, false}, {4, true}}) {
      for (const bool sampled : {true, false}) {
        tuned.grow(levels, list_last, sampled);
        reference.grow(levels, list_last, sampled);
      }
    }
  }
}

TEST_F(Partitions, HoldForMoreIdsThanTwoBytesAndMoreTilesThanBlocks) {
  const CodedTable shallow(2000003, {255, 9}), deep(5002, {255, 100, 30});
  Comparison(context(), shallow).grow(6, true, false);
  for (const Tested::Options& options : lesser_options()) {
    Context lesser(options);
    Comparison(lesser, deep).grow(18, true, true);
  }
}

TEST_F(Partitions, OfAWidePageMayReadAColumnCopy) {
  for (const auto& bins : {row_shapes()[3], row_shapes()[5]}) {
    const CodedTable coded(3001, bins);
    Comparison comparison(context(), coded);
    comparison.page().keep_columns_within(33);
    EXPECT_EQ(comparison.page().view().by_column, nullptr);
    comparison.page().keep_columns_within(96);
    EXPECT_NE(comparison.page().view().by_column, nullptr);
    comparison.grow(7, true, false);
  }
}

TEST_F(Partitions, OfASparsePageMayReadAnIndex) {
  for (const int bins : {3, 300, 4000}) {
    CodedTable coded(40003, std::vector(70, bins), std::vector{0, 10, 69});
    coded.table = thinned(coded.table, 9);
    Comparison comparison(context(), coded);
    comparison.page().keep_columns_within(32);
    const hr::PageView page = comparison.page().view();
    ASSERT_TRUE(page.sparse());
    EXPECT_EQ(page.index_ends != nullptr, (std::same_as<Tested, hr::Cpu>) && bins < 4000);
    comparison.grow(9, true, bins == 3);
  }
}

TEST_F(Partitions, StartInTheRootAndRefuseALevelOfAnotherShape) {
  const CodedTable coded(5, {3});
  const hr::EllpackPage page(context(), hr::BinLayout(context(), coded.cuts), coded.table.view());
  const auto routes = upload(std::vector<hr::Route>(2));
  hr::RowPartitioner partitioner(context());
  EXPECT_REFUSED(partitioner.split(page.view(), routes.span(), {}), "reset");
  partitioner.reset(5);
  EXPECT_EQ(ids_in(context(), partitioner.positions()), std::vector<std::uint32_t>(5, 0));
  EXPECT_REFUSED(partitioner.split(page.view(), routes.span(), {}), "2 routes");
  EXPECT_REFUSED(partitioner.split(page.view(), routes.span().first(1), {.size = 3}), "3 nodes");
}

}  // namespace row_partitioner_test
