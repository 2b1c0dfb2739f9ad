#include "support/backend.hpp"
#include "support/binned.hpp"
#include "support/forms.hpp"

namespace ellpack_page_test {

/// Both copies of each code, side by side.
struct ReadCodes {
  hr::PageView page;
  int* codes;
  HEDGEROW_HOST_DEVICE void operator()(Index cell) const {
    const Index features = hr::detail::length(page.layout.features);
    const hr::FeatureBins bins = page.layout.features[cell % features];
    codes[2 * cell] = page.sparse() ? page.code(cell / features, bins) : page.in_rows(bins)[cell / features];
    codes[2 * cell + 1] = page.code(cell / features, bins);
  }
};

class Pages : public OnBackend {
 protected:
  std::vector<int> codes_of(const hr::EllpackPage<Tested>& page) {
    const Index cells = page.rows() * hr::detail::length(page.view().layout.features);
    hr::Buffer<int, Tested> pairs(context(), 2 * cells);
    context().for_each(cells, ReadCodes{page.view(), pairs.data()});
    const std::vector<int> both = download(pairs.span());
    std::vector<int> codes;
    for (Index cell = 0; cell < cells; ++cell) {
      EXPECT_EQ(both[2 * cell], both[2 * cell + 1]);
      codes.push_back(both[2 * cell]);
    }
    return codes;
  }
};

TEST_F(Pages, HoldEveryCodeAtEveryWidth) {
  for (const auto& bins : row_shapes()) {
    const CodedTable coded(777, bins);
    std::vector<int> expected;
    expected.reserve(coded.table.x.size());
    for (Index cell = 0; cell < 777 * coded.table.features; ++cell) {
      expected.push_back(coded.code(cell / coded.table.features, cell % coded.table.features));
    }
    const hr::BinLayout layout(context(), coded.cuts);
    EXPECT_EQ(codes_of({context(), layout, coded.table.view()}), expected);

    hr::EllpackPage batched(context(), layout, hr::PageShape{777});
    batched.append(coded.table.view().slice(0, 500));
    batched.append(Compressed<>(rows_of(coded.table, 500, 277)).view());
    EXPECT_EQ(codes_of(batched), expected);
  }
}

TEST_F(Pages, TakeTheSmallerLayoutForSparseRows) {
  for (const int one_in : {1, 12}) {
    CodedTable coded(500, row_shapes()[5]);
    coded.table = thinned(coded.table, one_in);
    const std::vector<int> expected = codes_of({context(), hr::BinLayout(context(), coded.cuts), coded.table.view()});
    const hr::BinnedMatrix matrix(context(), coded.cuts, Compressed<>(coded.table).view(), 200);
    ASSERT_EQ(matrix.pages().size(), 3U);
    std::vector<int> found;
    for (const auto& page : matrix.pages()) {
      EXPECT_EQ(page.view().sparse(), one_in > 1);
      std::ranges::copy(codes_of(page), std::back_inserter(found));
    }
    EXPECT_EQ(found, expected);
  }
}

TEST_F(Pages, AValueOnACutBelongsToTheBinAbove) {
  hr::Cuts cuts;
  cuts.add_feature(std::vector<float>{0, 1e-40F, 2});
  const std::vector<float> values = {
      std::numeric_limits<float>::lowest(), -3e38F, -1e-45F, -0.0F, 0, 1e-40F, 1.9999999F, 2, 3e38F, missing};
  EXPECT_EQ(codes_of({context(), hr::BinLayout(context(), cuts), values}), (std::vector{1, 1, 1, 2, 2, 3, 3, 4, 4, 0}));
}

TEST_F(Pages, OneWideFeatureDoesNotWidenTheOthers) {
  std::vector<int> bins(31, 255);
  bins[7] = 65535;
  const hr::BinLayout layout(context(), CodedTable(0, bins).cuts);
  EXPECT_EQ(layout.view().row_bytes, 32);
  EXPECT_EQ(layout.view().cells, 30 * 256 + 65536);
}

TEST_F(Pages, RefuseWhatDoesNotFit) {
  const CodedTable coded(10, {4, 4});
  hr::EllpackPage page(context(), hr::BinLayout(context(), coded.cuts), hr::PageShape{10});
  page.append(coded.table.view().slice(0, 1));
  EXPECT_REFUSED(page.view(), "only 1 of its 10");
  EXPECT_REFUSED(page.append(coded.table.view()), "10 rows from row 1");
  EXPECT_REFUSED(page.append(std::vector{1.0}), "1 features", "have 2");

  hr::Cuts cuts;
  for (const auto& bad : std::vector<std::vector<float>>{{2, 1}, {1, 1}, {missing}, {infinite}}) {
    EXPECT_REFUSED(cuts.add_feature(bad), "finite and ascending");
  }
  EXPECT_EQ(cuts, hr::Cuts{});
}

}  // namespace ellpack_page_test
