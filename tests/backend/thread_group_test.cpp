// The cut rule and the search among categories on groups of several lanes, as a GPU runs them, for machines that have
// none.
#include <barrier>
#include <thread>

#include "data/varied_table.hpp"
#include "support/levels.hpp"

namespace thread_group_test {

struct Grouped : hr::Cpu {
  explicit Grouped(const Options& options) : hr::Cpu(options) {}
};

struct FiveThreads {
  static constexpr bool is_single = false;
  static constexpr int size = 5;

  struct Shared {
    std::barrier<> barrier{size};
    std::array<const void*, size> values = {};
  };

  Shared* shared;
  Index number;

  static int lanes() { return size; }
  Index lane() const { return number; }
  void wait() const { shared->barrier.arrive_and_wait(); }
  bool any(bool holds) const { return scan(static_cast<int>(holds), hr::detail::Plus{}).total > 0; }
  void set_bits(std::uint32_t& word, std::uint32_t bits) const { std::atomic_ref(word) |= bits; }
  void add(std::int64_t& sum, std::int64_t value) const { std::atomic_ref(sum) += value; }
  Index* own_memory() const { return nullptr; }

  template <class ValueT, class Combine>
  hr::detail::Scanned<ValueT> scan(const ValueT& mine, Combine combine) const {
    shared->values[number] = &mine;
    wait();
    hr::detail::Scanned<ValueT> scanned{};
    for (Index lane = 0; lane < size; ++lane) {
      if (lane == number) scanned.before = scanned.total;
      scanned.total = combine(scanned.total, *static_cast<const ValueT*>(shared->values[lane]));
    }
    wait();
    return scanned;
  }
};

}  // namespace thread_group_test

template <>
struct hedgerow::detail::GroupLoop<thread_group_test::Grouped> {
  static Index most_own_room(DeviceContext<thread_group_test::Grouped>&) { return 0; }

  template <class Job>
  static void run(DeviceContext<thread_group_test::Grouped>&, Index count, const Job& job, GroupShape = {}) {
    for (Index item = 0; item < count; ++item) {
      thread_group_test::FiveThreads::Shared shared;
      std::array<std::jthread, thread_group_test::FiveThreads::size> threads;
      for (Index lane = 0; lane < length(threads); ++lane) {
        threads[lane] = std::jthread([&, lane] { job(thread_group_test::FiveThreads{&shared, lane}, item); });
      }
    }
  }
};

namespace thread_group_test {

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
