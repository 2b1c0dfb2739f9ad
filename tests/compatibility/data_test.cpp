#include "support.hpp"

namespace compatibility {

static_assert(Sketch<QuantileSketch<Cpu>> && Page<EllpackPage<Cpu>>);

TEST(Data, FormsOfFeatures) {
  const int offsets[] = {0, 1}, indices[] = {0};
  const SparseView sparse{.rows = 1,
                          .columns = 1,
                          .offsets = IndexView(offsets),
                          .indices = IndexView(indices, false),
                          .values = row_major(x.data(), 1, 1),
                          .by_column = false,
                          .trusted = true};
  EXPECT_EQ(Features(sparse).sparse()->offsets[1], csr(1, 1, offsets, indices, x.data(), 1).rows);
  EXPECT_TRUE(csc(1, 1, offsets, indices, x.data(), 1).by_column);

  const ColumnView column{.data = x.data(), .element = Element::float32, .validity = nullptr, .offset = 0, .stride = 1};
  const Features columnar = ColumnarView{.rows = 8, .columns = {column, column_of(y.data())}, .memory = Memory::host};
  EXPECT_TRUE(columnar.rows() == 8 && columnar.columns() == 2 && columnar.memory() == Memory::host);
  EXPECT_TRUE(columnar.columnar() != nullptr && columnar.dense() == nullptr);
  EXPECT_EQ(column_of(indices).element, Element::int32);
  [[maybe_unused]] const Element others[] = {Element::bit,    Element::int8,   Element::uint8,
                                             Element::int16,  Element::int64,  Element::uint16,
                                             Element::uint32, Element::uint64, Element::float64};
  const IdView ids(indices, 1);
  EXPECT_TRUE(ids.ids[0] == 0 && ids.rows == 1 && ids.memory == Memory::host);
  EXPECT_EQ((Schema{.features = 1, .feature_names = {"a"}, .categories = Categories{{"b", "c"}}}.levels()[0]), 2);
}

TEST(Data, SketchAndPages) {
  DeviceContext<Cpu> context;
  QuantileSketch sketch(context, 1,
                        SketchOptions{.max_bin = 16,
                                      .levels = {0},
                                      .feature_names = {"a"},
                                      .verify = true,
                                      .counters_per_bin = 16,
                                      .counters_per_pass = 1 << 20});
  while (sketch.needs_pass()) sketch.push(x);
  EXPECT_EQ(sketch.quantile(0, 1), 7);
  const Cuts& fine = sketch.cuts();
  EXPECT_TRUE(fine.features() == 1 && fine.total_bins() == 8 && !fine.categorical(0) && fine[0][1] == 1);
  static_assert(Cuts::most_bins >= 65535 && Cuts::most_features > 1 << 20 && EllpackPage<Cpu>::most_rows > 1 << 20);

  const BinLayout layout(context, fine, {"a"});
  EllpackPage page(context, layout, PageShape{.rows = PageShape::of(x).rows, .entries = {}});
  EXPECT_EQ(page.room(), page.rows());
  page.append(x);
  page.keep_columns_within(64);
  const PageView view = page.view();
  const FeatureBins bins = layout.features()[0];
  const LayoutView& shape = layout.view();
  EXPECT_TRUE(bins.first_cell == 0 && bins.codes == 9 && !bins.categorical && layout.describe(0) == "feature 'a'");
  EXPECT_TRUE(shape.cells == 9 && shape.most_codes == 9 && shape.set_words == 0 && view.rows == 8);
  EXPECT_EQ(view.code(2, bins), static_cast<int>(shape.code_of(2, view.layout.features[0])));
  EXPECT_EQ(shape.threshold_after(3, bins), view(3, 0));

  Cuts coarse, named;
  coarse.add_feature(Floats{4});
  named.add_categories(8);
  BinnedMatrix matrix(context, BinLayout(context, named), PageShape{8});
  matrix.append(x);
  matrix.keep_columns_within(64);
  matrix.coarsen(BinnedMatrix(context, fine, x), coarse);
  EXPECT_TRUE(matrix.rows() == 8 && matrix.pages().size() == 1 && matrix.layout().view().cells == 3);
}

}  // namespace compatibility
