#include "support/backend.hpp"
#include "support/tables.hpp"

namespace targets_test {

using TargetColumns = OnBackend;
using Floats = std::vector<float>;

TEST_F(TargetColumns, JoinBatchesFromEitherMemoryAndOfEitherWidth) {
  const Floats x = {1, 2}, pairs = {1, 2, 3, 4};
  const std::vector<std::int32_t> narrow = {9, 4};
  const auto wide = upload(std::vector<Index>{4, Index{1} << 60});
  hr::Dataset data;
  data.batches = [&](const auto& visit) {
    const hr::IdView there(wide.data(), 2, Tested::memory);
    visit(hr::Batch{x, hr::row_major(pairs.data(), 2, 2), {}, x, {}, narrow, narrow});
    visit(hr::Batch{});
    visit(hr::Batch{x, hr::column_major(pairs.data(), 2, 2), {}, x, {}, there, there});
  };
  const hr::detail::CheckedData checked(context(), data);
  const hr::Targets targets = checked.targets();
  EXPECT_EQ(download(std::span(targets.labels.data, 8)), (Floats{1, 3, 1, 2, 2, 4, 3, 4}));
  EXPECT_EQ(download(targets.upper_labels), (Floats{1, 2, 1, 2}));
  EXPECT_EQ(download(targets.group_starts), (std::vector<Index>{0, 1, 3, 4}));
  EXPECT_EQ(download(targets.row_ids), (std::vector<Index>{9, 4, 4, Index{1} << 60}));
}

TEST_F(TargetColumns, ThatDoNotFitTheRowsAreRefused) {
  const Floats x = {1, 2, 3}, six = {1, 2, 3, missing, 5, 6};
  const auto check = [&](const hr::Dataset& data) { const hr::detail::CheckedData checked(context(), data); };
  EXPECT_REFUSED(check({x, hr::row_major(six.data(), 3, 2)}), "row 1", "target 1", "finite label");
  EXPECT_REFUSED(check({x, x, hr::row_major(six.data(), 3, 2)}), "3 by 2 weights");
  EXPECT_REFUSED(check({.features = x, .labels = x, .base_margin = Floats{0, 0, infinite}}), "row 2",
                 "base_margin inf");
  EXPECT_REFUSED(check({.features = x, .labels = x, .groups = std::vector{7, 8, 7}}), "group 7", "row 0", "row 2");
  EXPECT_REFUSED(check({.features = x, .labels = x, .row_ids = std::vector{1, 2}}), "3 rows but 2 row_ids");
  hr::Dataset uneven;
  uneven.batches = [&](const auto& visit) {
    visit(hr::Batch{x, x});
    visit(hr::Batch{x, x, {}, {}, x});
  };
  EXPECT_REFUSED(check(uneven), "row 3", "base_margin");
}

}  // namespace targets_test
