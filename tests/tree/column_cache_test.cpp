#include "support/backend.hpp"
#include "support/binned.hpp"

namespace column_cache_test {

struct CodesDiffer {
  hr::PageView plain, cached;

  HEDGEROW_HOST_DEVICE int operator()(Index row) const {
    int differences = 0;
    for (const hr::FeatureBins& bins : plain.layout.features)
      differences += plain.code(row, bins) != cached.code(row, bins) ? 1 : 0;
    return differences;
  }
};

hr::Tree stump_on(int feature) {
  return hr::Tree{
      .nodes = {hr::TreeNode{.left = 1, .right = 2, .feature = feature, .cover = 5}, hr::TreeNode{}, hr::TreeNode{}}};
}

class ColumnCaches : public OnBackend {
 protected:
  static CodedTable long_rows() {
    std::vector<int> bins(60, 200);
    bins[4] = bins[9] = 1000;
    return {140001, bins};
  }
};

TEST_F(ColumnCaches, HoldTheColumnsThatAreReadMostWhileThereIsRoom) {
  const CodedTable coded = long_rows();
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view()),
      others(context(), coded.cuts, coded.table.view());
  const hr::PageView page = bins.pages()[0].view();
  hr::detail::ColumnCache<Tested> cache(context());
  constexpr Index state_bytes = 62 * 5 / 4 - 5;  // which leaves five of each row
  const auto cached = [&](const hr::PageView& of) {
    return cache.add_columns(of, bins.layout().features(), state_bytes);
  };
  EXPECT_EQ(cached(page).by_column, nullptr);
  for (const int feature : {1, 4, 2, 9, 3, 5}) cache.note_splits(stump_on(feature));
  EXPECT_EQ(cached(page).by_column, nullptr) << "one pass does not repay a copy";

  for (const int feature : {1, 4, 9, 3, 5}) cache.note_splits(stump_on(feature));
  const hr::PageView with_columns = cached(page);
  const auto places = download(std::span(with_columns.column_places, page.layout.row_bytes));
  std::vector<int> found;
  for (const int feature : {1, 4, 2, 9, 3, 5}) found.push_back(places[bins.layout().features()[feature].offset]);
  EXPECT_EQ(found, (std::vector{0, 2, -1, -1, 4, -1}));
  EXPECT_EQ(context().reduce(page.rows, CodesDiffer{page, with_columns}, hr::detail::Plus{}, 0), 0);
  EXPECT_EQ(cached(others.pages()[0].view()).by_column, nullptr) << "another page begins anew";
}

TEST_F(ColumnCaches, BeginAnewWhenAPageIsCutAgain) {
  const CodedTable coded = long_rows();
  const hr::BinnedMatrix fine(context(), coded.cuts, coded.table.view());
  hr::BinnedMatrix coarse(context(), fine.layout(), hr::PageShape{});
  hr::detail::ColumnCache<Tested> cache(context());
  const auto has_columns = [&] {
    return cache.add_columns(coarse.pages()[0].view(), coarse.layout().features(), 0).by_column != nullptr;
  };
  coarse.coarsen(fine, coded.cuts);
  EXPECT_FALSE(has_columns());
  for (int pass = 0; pass < 2; ++pass) cache.note_splits(stump_on(1));
  EXPECT_TRUE(has_columns());
  coarse.coarsen(fine, coded.cuts);
  EXPECT_FALSE(has_columns());
}

#ifdef TESTED_ON_DEVICE
TEST_F(ColumnCaches, ChangeNoModel) {
  CodedTable coded = long_rows();
  for (Index row = 0; row < coded.table.rows(); ++row)
    coded.table.y[row] =
        static_cast<float>(coded.code(row, 0) / 50 + coded.code(row, 9) / 300 * (coded.code(row, 2) / 90));
  hr::DeviceContext<hr::Cpu> cpu;
  const hr::Dataset data = coded.table.dataset();
  const hr::Parameters parameters{.max_bin = 1024};
  EXPECT_EQ(bits_of(hr::HistTrainer(context(), hr::SquaredError{}, parameters).fit(data, 8)),
            bits_of(hr::HistTrainer(cpu, hr::SquaredError{}, parameters).fit(data, 8)));
  // Its Hessians change, so every round has other codes.
  EXPECT_EQ(bits_of(hr::ApproxTrainer(context(), hr::Poisson{}).fit(data, 8)),
            bits_of(hr::ApproxTrainer(cpu, hr::Poisson{}).fit(data, 8)));
}
#endif

}  // namespace column_cache_test
