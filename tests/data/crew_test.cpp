// The cut rule on crews of several lanes, as a GPU runs it, for machines that have none.
#include <barrier>
#include <thread>

#include "data/varied_table.hpp"

namespace crew_test {

struct Crewed : hr::Cpu {
  explicit Crewed(const Options& options) : hr::Cpu(options) {}
};

struct ThreadCrew {
  static constexpr Index lanes = 5;

  struct Shared {
    std::barrier<> barrier{lanes};
    std::array<Index, lanes> numbers = {};
  };

  Shared* shared;
  Index number;

  Index lane() const { return number; }
  void wait() const { shared->barrier.arrive_and_wait(); }

  template <class Combine>
  hr::detail::Scanned scan(Index mine, Combine combine) const {
    shared->numbers[number] = mine;
    wait();
    const auto first = shared->numbers.begin();
    const hr::detail::Scanned scanned{std::accumulate(first, first + number, Index{0}, combine),
                                      std::accumulate(first, first + lanes, Index{0}, combine)};
    wait();
    return scanned;
  }
};

}  // namespace crew_test

template <>
struct hedgerow::detail::CrewLoop<crew_test::Crewed> {
  template <class Job>
  static void run(DeviceContext<crew_test::Crewed>&, Index count, const Job& job) {
    for (Index item = 0; item < count; ++item) {
      crew_test::ThreadCrew::Shared shared;
      std::array<std::jthread, crew_test::ThreadCrew::lanes> threads;
      for (Index lane = 0; lane < length(threads); ++lane) {
        threads[lane] = std::jthread([&, lane] { job(crew_test::ThreadCrew{&shared, lane}, item); });
      }
    }
  }
};

namespace crew_test {

TEST(Crews, OfSeveralLanesGiveTheCutsOfOne) {
  Context solo(test_options());
  hr::DeviceContext<Crewed> crewed(test_options());
  for (const Index rows : {Index{3}, Index{900}, Index{9000}}) {  // fewer cells than lanes, sorted, and counted
    for (const int max_bin : {4, 256}) {
      const Table table = varied_table(rows, 8, max_bin == 256);
      EXPECT_EQ(sketch_of(crewed, table.view(), table.w, max_bin), sketch_of(solo, table.view(), table.w, max_bin));
    }
  }
}

}  // namespace crew_test
