#include "support/backend.hpp"
#include "support/forms.hpp"

namespace features_test {

struct CopyCell {
  hr::detail::RowBatch batch;
  float* cells;
  HEDGEROW_HOST_DEVICE void operator()(Index cell) const {
    cells[cell] = batch(cell / batch.columns, cell % batch.columns);
  }
};

class Forms : public OnBackend {
 protected:
  /// Row by row, as every component reads them.
  std::vector<std::uint32_t> read(const hr::Features& features) {
    hr::Buffer<float, Tested> cells(context(), features.rows() * features.columns());
    hr::detail::for_each_batch(context(), features, [&](Index first, const hr::detail::RowBatch& batch) {
      context().for_each(batch.rows * batch.columns, CopyCell{batch, cells.data() + first * batch.columns});
    });
    std::vector<float> found = download(cells.span());
    for (float& value : found) value = hr::is_nan(value) ? missing : value;
    return bits_of(found);
  }

  template <class IndexT, class ValueT>
  void expect_reads_as(const Table& table, const Compressed<IndexT, ValueT>& compressed) {
    EXPECT_EQ(read(compressed.view()), bits_of(table.x));
    EXPECT_EQ(compressed.on(context(), [&](const hr::SparseView& view) { return read(view); }), bits_of(table.x));
  }
};

TEST_F(Forms, SparseViewsReadAsTheirDenseTable) {
  const Table table = thinned(Table::random({.rows = 300, .features = 40}), 6);
  for (const bool by_column : {false, true}) {
    for (const bool untidy : {false, true}) {
      expect_reads_as(table, Compressed<std::int32_t, float>(table, {by_column, untidy}));
      expect_reads_as(table, Compressed<std::int64_t, double>(table, {by_column, untidy}));
    }
    const Table blank{2, std::vector(6, missing), {0, 0, 0}};
    expect_reads_as(blank, Compressed<>(blank, {by_column}));
  }
}

TEST_F(Forms, ASliceOfCsrMayStartAtAnyOffset) {
  const std::vector<std::int32_t> offsets = {0, 1, 3, 4}, indices = {0, 1, 0, 1};
  const std::vector<float> values = {9, 1, 2, 3};
  EXPECT_EQ(read(hr::csr(2, 2, offsets.data() + 1, indices.data(), values.data(), 4)), bits_of({2, 1, missing, 3}));
}

TEST_F(Forms, ADamagedSparseViewIsRefusedFromEitherMemory) {
  const auto expect_refused = [&](const std::vector<std::int32_t>& offsets, const std::vector<std::int32_t>& indices,
                                  bool by_column, std::string_view place, std::string_view fault) {
    Compressed<> damaged(Table{3, std::vector(9, 1.0F), {0, 0, 0}}, {by_column});
    damaged.offsets = offsets;
    damaged.indices = indices;
    damaged.values.resize(indices.size());
    EXPECT_REFUSED(read(damaged.view()), place, fault);
    EXPECT_REFUSED(damaged.on(context(), [&](const hr::SparseView& view) { return read(view); }), place, fault);
  };
  expect_refused({0, 2, 1, 3}, {0, 1, 2}, false, "row 1", "offsets");
  expect_refused({0, 1, 2, 4}, {0, 1, 2}, true, "column 2", "offsets");
  expect_refused({-1, 1, 2, 3}, {0, 1, 2}, false, "row 0", "offsets");
  expect_refused({0, 1, 2, 3}, {0, 3, 2}, false, "row 1", "index outside");
  expect_refused({0, 1, 2, 3}, {0, 1, -1}, true, "column 2", "index outside");
  expect_refused({0, 0, 3, 3}, {2, 0, 2}, false, "row 1 and column 2", "two entries");
  expect_refused({0, 0, 3, 3}, {0, 2, 2}, true, "row 2 and column 1", "two entries");
}

TEST_F(Forms, ColumnsOfEveryTypeHonourTheirValidityAndOffset) {
  std::vector<hr::Buffer<std::byte, Tested>> copies;
  std::vector<std::vector<std::byte>> originals;
  hr::ColumnarView on_host{2}, on_backend{2, {}, Tested::memory};
  const std::vector<std::uint8_t> validity = {0, 0b01};  // of the places 8 and 9, only the first is present
  const auto near_validity = upload(validity);
  const auto add = [&](auto first, bool nullable) {
    std::vector<decltype(first)> values(10, 1);
    values[8] = first;
    const auto bytes = std::as_bytes(std::span(values));
    copies.push_back(upload(originals.emplace_back(bytes.begin(), bytes.end())));
    on_host.columns.push_back(hr::column_of(values.data(), nullable ? validity.data() : nullptr, 8));
    on_host.columns.back().data = originals.back().data();
    on_backend.columns.push_back(
        {copies.back().data(), on_host.columns.back().element, nullable ? near_validity.data() : nullptr, 8});
  };
  add(std::int8_t{-128}, true);
  add(std::uint8_t{255}, false);
  add(std::int16_t{-300}, true);
  add(std::uint16_t{65535}, false);
  add(std::int32_t{-70000}, true);
  add(std::uint32_t{1U << 31}, false);
  add(std::int64_t{INT64_MIN}, true);
  add(std::uint64_t{UINT64_MAX}, false);
  add(0.5F, true);
  add(0.1, false);
  on_host.columns.push_back({validity.data(), hr::Element::bit, nullptr, 8});
  on_backend.columns.push_back({near_validity.data(), hr::Element::bit, nullptr, 8});

  const auto expected =
      bits_of({-128,    255, -300,    65535, -70000,  0x1p31F, -0x1p63F, 0x1p64F, 0.5F,    0.1F, 1,  //
               missing, 1,   missing, 1,     missing, 1,       missing,  1,       missing, 1,    0});
  EXPECT_EQ(read(on_host), expected);
  EXPECT_EQ(read(on_backend), expected);
  on_host.columns[3].data = nullptr;
  EXPECT_REFUSED(read(on_host), "column 3", "null");
}

TEST_F(Forms, ColumnsMayHaveAnyStride) {
  const std::vector<std::int16_t> matrix = {1, 2, 3, 4, 5, 6};
  const std::uint8_t validity = 0b101;
  const hr::ColumnarView view{3,
                              {{matrix.data() + 1, hr::Element::int16, &validity, 0, 2},
                               {matrix.data() + 5, hr::Element::int16, nullptr, 1, -1},
                               {matrix.data(), hr::Element::int16, nullptr, 0, 0}}};
  EXPECT_EQ(read(view), bits_of({2, 5, 1, missing, 4, 1, 6, 3, 1}));
  EXPECT_REFUSED(read(hr::ColumnarView{1, {{&validity, hr::Element::bit, nullptr, 1, -1}}}), "negative stride");
}

}  // namespace features_test
