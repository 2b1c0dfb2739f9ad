// The algorithms for groups of threads on groups of several lanes, as a GPU runs them, for machines that have none.
#include <barrier>
#include <numeric>
#include <thread>

#include <hedgerow/backend/group_primitives.hpp>

#include "data/varied_table.hpp"
#include "support/binned.hpp"
#include "support/forms.hpp"
#include "support/levels.hpp"

namespace thread_group_test {

struct FiveThreads {
  static constexpr bool is_single = false;
  static constexpr int size = 5;

  struct Shared {
    std::barrier<> barrier{size};
    std::array<const void*, size> values = {};
    std::vector<Index> memory;
  };

  Shared* shared;
  Index number;

  static int lanes() { return size; }
  Index lane() const { return number; }
  void wait() const { shared->barrier.arrive_and_wait(); }
  bool any(bool holds) const { return scan(static_cast<int>(holds), hr::detail::Plus{}).total > 0; }
  void set_bits(std::uint32_t& word, std::uint32_t bits) const { std::atomic_ref(word) |= bits; }
  void add(std::int64_t& sum, std::int64_t value) const { std::atomic_ref(sum) += value; }
  std::uint32_t count(std::uint32_t& counter) const { return std::atomic_ref(counter)++; }
  Index* own_memory() const { return shared->memory.data(); }

  template <class ValueT, class Combine>
  hr::Scanned<ValueT> scan(const ValueT& mine, Combine combine) const {
    shared->values[number] = &mine;
    wait();
    hr::Scanned<ValueT> scanned{};
    for (Index lane = 0; lane < size; ++lane) {
      if (lane == number) scanned.before = scanned.total;
      scanned.total = combine(scanned.total, *static_cast<const ValueT*>(shared->values[lane]));
    }
    wait();
    return scanned;
  }
};

struct Grouped : hr::Cpu {
  explicit Grouped(const Options& options) : hr::Cpu(options) {}

  static hr::GroupLimits group_limits() { return {.own_room = 2048, .at_once = 2}; }

  template <class Job>
  static void for_each_group(Index count, const Job& job, hr::GroupShape shape) {
    for (Index item = 0; item < count; ++item) {
      FiveThreads::Shared shared{.memory = std::vector<Index>(shape.own_room, -1)};
      std::array<std::jthread, FiveThreads::size> threads;
      for (Index lane = 0; lane < FiveThreads::size; ++lane)
        threads[lane] = std::jthread([&, lane] { job(FiveThreads{&shared, lane}, item); });
    }
  }
};

TEST(ThreadGroups, OfSeveralLanesScanAndSort) {
  Grouped backend({.threads = 1});
  for (const Index count : {Index{0}, Index{2}, Index{9001}}) {
    Random random(count);
    std::vector<std::uint32_t> keys(count), totals(count + 1), expected_totals(count + 1);
    for (std::uint32_t& key : keys) key = static_cast<std::uint32_t>(random.below(300) << 9);
    hr::scan_on_groups(backend, count, hr::detail::Load<std::uint32_t>{keys.data()}, totals.data());
    std::partial_sum(keys.begin(), keys.end(), expected_totals.begin() + 1);
    EXPECT_EQ(totals, expected_totals);

    std::vector<Index> places(count);
    std::iota(places.begin(), places.end(), 0);
    std::vector<Index> expected_places = places;
    std::ranges::sort(expected_places, {}, [&](Index place) { return std::pair{keys[place], place}; });
    hr::sort_on_groups(backend, std::span(keys), std::span(places));
    EXPECT_EQ(places, expected_places);
  }
}

TEST(ThreadGroups, OfSeveralLanesSumSearchAndPartitionAsOne) {
  Context single(test_options());
  hr::DeviceContext<Grouped> grouped({.threads = 1});
  const CodedTable dense(9000, {255, 3, 255, 255, 255, 400, 2000});
  CodedTable sparse(9000, std::vector(12, 100));
  sparse.table = thinned(sparse.table, 9);
  Random random(1);
  std::vector<hr::GradientPair> gradients(9000);
  for (hr::GradientPair& pair : gradients) pair = {random.between(-1, 1).to_float(), 1};
  const Compressed rows(sparse.table);
  for (const double share : {1.0, 0.3}) {
    const auto grow = [&](auto& context, const hr::Cuts& cuts, const hr::Features& features) {
      return hr::Grower(context, {.max_depth = 4, .colsample_bynode = share})
          .grow(hr::BinnedMatrix(context, cuts, features), gradients);
    };
    EXPECT_EQ(grow(grouped, dense.cuts, dense.table.view()), grow(single, dense.cuts, dense.table.view()));
    EXPECT_EQ(grow(grouped, sparse.cuts, rows.view()), grow(single, sparse.cuts, rows.view()));
  }
}

TEST(ThreadGroups, OfSeveralLanesGiveTheCutsOfOne) {
  Context single(test_options());
  hr::DeviceContext<Grouped> grouped(test_options());
  for (const Index rows : {Index{3}, Index{900}, Index{9000}}) {  // fewer cells than lanes, sorted, and counted
    for (const int max_bin : {4, 256}) {
      const Table table = varied_table(rows, 8, max_bin == 256);
      EXPECT_EQ(sketch_of(grouped, table.view(), table.w, max_bin), sketch_of(single, table.view(), table.w, max_bin));
    }
  }
}

TEST(ThreadGroups, OfSeveralLanesGrowTheVectorLeavesOfOne) {
  Context single(test_options());
  hr::DeviceContext<Grouped> grouped({.threads = 1});
  for (const int levels : {3, 45}) {
    const LevelTable table({.rows = 600, .levels = levels, .effect = 2, .missing_share = 0.1});
    hr::Cuts cuts;
    cuts.add_categories(levels);
    cuts.add_feature(std::vector{-1.0F, -0.5F, 0.0F, 0.2F, 0.4F, 1.0F, 2.0F});
    std::vector<hr::GradientPair> gradients(1200);
    for (std::size_t row = 0; row < 600; ++row) {
      gradients[row] = {table.table.y[row], 1};
      gradients[600 + row] = {std::abs(table.table.y[row]), 0.5F};
    }
    const auto grow = [&](auto& context) {
      const hr::Parameters parameters{
          .max_depth = 3, .min_data_in_leaf = 40, .multi_strategy = hr::MultiStrategy::multi_output_tree};
      return hr::Grower(context, parameters)
          .grow(hr::BinnedMatrix(context, cuts, table.table.view()), gradients, {.outputs = 2});
    };
    EXPECT_EQ(grow(grouped), grow(single)) << levels << " levels";
  }
}

TEST(ThreadGroups, OfSeveralLanesGrowTheTreesOfOne) {
  Context single(test_options());
  hr::DeviceContext<Grouped> grouped({.threads = 1});
  const std::vector<float> no_cuts;
  for (const int levels : {3, 6, 45, 300}) {
    const LevelTable table({.rows = 1500, .levels = levels, .effect = 3, .missing_share = 0.1});
    hr::Cuts cuts;
    cuts.add_categories(levels);
    cuts.add_feature(no_cuts);
    std::vector<hr::GradientPair> gradients;
    gradients.reserve(table.table.y.size());
    for (const float label : table.table.y) gradients.push_back({std::round(label), 1});  // so that categories tie
    for (const int limit : {1, 2, 3, 5, 21, 1000}) {
      const auto grow = [&](auto& context) {
        const hr::BinnedMatrix bins(context, cuts, table.table.view());
        return hr::Grower(context, {.max_depth = 3, .max_cat_threshold = limit}).grow(bins, gradients);
      };
      ASSERT_EQ(grow(grouped), grow(single)) << levels << " levels, at most " << limit;
    }
  }
}

}  // namespace thread_group_test
