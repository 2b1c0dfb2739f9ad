#include "support/backend.hpp"
#include "support/tables.hpp"

namespace ordering_test {

using Ordering = OnBackend;

/// Row r keeps r of its items.
struct SortLowest {
  hr::MatrixView<int> rows;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    hr::detail::nth_element(&rows(row, 0), rows.columns, row);
    hr::detail::shell_sort(&rows(row, 0), row);
  }
};

TEST_F(Ordering, TheLowestComeFirstAndNoneIsLost) {
  Random random(3);
  for (const Index count : {1, 2, 3, 4, 17, 150}) {
    for (const int values : {1, 3, 1000000}) {
      std::vector<int> items((count + 1) * count);
      for (int& item : items) item = random.below(values);
      auto there = upload(items);
      context().for_each(count + 1, SortLowest{hr::row_major(there.data(), count + 1, count, Tested::memory)});
      std::vector<int> found = download(there.span());
      for (Index row = 0; row <= count; ++row) {
        std::sort(items.begin() + row * count, items.begin() + (row + 1) * count);
        std::sort(found.begin() + row * count + row, found.begin() + (row + 1) * count);
      }
      EXPECT_EQ(found, items);
    }
  }
}

}  // namespace ordering_test
