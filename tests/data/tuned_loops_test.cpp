// The tuned loops of sketching and binning against the plain ones.
#include "data/varied_table.hpp"

namespace tuned_loops_test {

/// Both copies of a dense page.
template <class BackendT>
std::vector<std::uint8_t> bytes_of(hr::DeviceContext<BackendT>& context, const hr::BinnedMatrix<BackendT>& matrix) {
  using Bytes = std::span<const std::uint8_t>;
  const hr::PageView page = matrix.pages()[0].view();
  std::vector<std::uint8_t> bytes = context.download(Bytes(page.by_row, page.rows * page.layout.row_bytes));
  for (const hr::FeatureBins& feature : matrix.layout().features()) {
    if (page.by_column == nullptr) break;
    const hr::detail::CodeColumn column = page.column(feature);
    std::ranges::copy(context.download(Bytes(column.first, page.rows * column.stride)), std::back_inserter(bytes));
  }
  return bytes;
}

hr::Cuts every_nth_cut(const hr::Cuts& fine, Index step) {
  hr::Cuts coarse;
  for (Index feature = 0; feature < fine.features(); ++feature) {
    std::vector<float> cuts;
    for (Index bin = step; bin < hr::detail::length(fine[feature]); bin += step) cuts.push_back(fine[feature][bin]);
    coarse.add_feature(cuts);
  }
  return coarse;
}

struct Binned {
  hr::Cuts cuts;
  std::vector<std::vector<std::uint8_t>> pages;  // by those cuts, and then coarsened
};

template <class BackendT>
Binned bin(const typename BackendT::Options& options, const Table& table, int max_bin) {
  hr::DeviceContext<BackendT> context(options);
  Binned binned{sketch_of(context, table.view(), table.w, max_bin), {}};
  const hr::BinnedMatrix<BackendT> fine(context, binned.cuts, table.view());
  binned.pages.push_back(bytes_of(context, fine));
  hr::BinnedMatrix<BackendT> coarse(context, fine.layout(), hr::PageShape{});
  for (const Index step : {Index{2}, Index{17}, Index{18}}) {  // the last keeps the padding of the one before
    const hr::Cuts cuts = every_nth_cut(binned.cuts, step);
    coarse.coarsen(fine, cuts);
    binned.pages.push_back(bytes_of(context, coarse));
    EXPECT_TRUE(binned.pages.back() == bytes_of(context, hr::BinnedMatrix<BackendT>(context, cuts, table.view())));
  }
  return binned;
}

std::vector<Tested::Options> tunings() {
  std::vector<Tested::Options> all = lesser_options();
  all.push_back(test_options());
  return all;
}

struct Shape {
  Index rows, features;
  int max_bin;
  bool weighted;
};

using TunedBinning = OnBackend;

TEST_F(TunedBinning, GivesThePlainCutsAndPages) {
  const std::vector<Shape> shapes = {{1, 3, 256, false},      {700, 9, 256, true},     {200003, 1, 256, false},
                                     {150001, 3, 16, true},   {20011, 13, 256, false}, {9001, 37, 256, true},
                                     {4500, 300, 64, false},  {30011, 7, 1000, true},  {70001, 8, 4097, false},
                                     {70001, 2, 65536, true}, {6001, 32, 1000, false}, {6001, 33, 1000, false},
                                     {6001, 17, 4097, true}};
  for (const Shape& shape : shapes) {
    SCOPED_TRACE(hr::join(shape.rows, " by ", shape.features, ", max_bin=", shape.max_bin));
    const Table table = varied_table(shape.rows, shape.features, shape.weighted);
    const Binned expected = bin<Plain>(test_options(), table, shape.max_bin);
    for (const Tested::Options& options : tunings()) {
      const Binned found = bin<Tested>(options, table, shape.max_bin);
      EXPECT_TRUE(found.cuts == expected.cuts);
      EXPECT_TRUE(found.pages == expected.pages);
    }
  }
}

TEST_F(TunedBinning, ReadsDoublesByColumnInPlace) {
  const Table table = varied_table(9001, 11, false);
  std::vector<double> by_column(table.x.size());
  for (Index cell = 0; cell < std::ssize(by_column); ++cell) by_column[cell] = table.view()(cell % 9001, cell / 9001);
  const auto near = upload(by_column);
  const hr::InputView values = hr::column_major(near.data(), 9001, table.features, Tested::memory);

  const Binned expected = bin<Plain>(test_options(), table, 256);
  EXPECT_TRUE(sketch_of(context(), values, {}, 256) == expected.cuts);
  EXPECT_TRUE(bytes_of(context(), hr::BinnedMatrix<Tested>(context(), expected.cuts, values)) == expected.pages[0]);
}

TEST_F(TunedBinning, NamesTheFirstInfiniteValue) {
  Table table = varied_table(40000, 6, false);
  const hr::Cuts cuts = sketch_of(context(), table.view(), {}, 256);
  table.x[30001 * 6 + 4] = table.x[39999 * 6 + 1] = infinite;
  EXPECT_REFUSED(sketch_of(context(), table.view(), {}, 256), "feature 4", "row 30001");
  EXPECT_REFUSED(hr::BinnedMatrix<Tested>(context(), cuts, table.view()), "feature 4", "row 30001");
}

}  // namespace tuned_loops_test
