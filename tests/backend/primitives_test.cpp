#include <cmath>

#include <hedgerow/backend/detail/transfer.hpp>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace primitives_test {

using Primitives = OnBackend;
constexpr Index sizes[] = {0, 1, 31, 257, 4097, 300001};

struct Residue {
  HEDGEROW_HOST_DEVICE std::int64_t operator()(Index item) const { return item % 7; }
};

struct Visit {
  std::uint32_t* visits;
  HEDGEROW_HOST_DEVICE void operator()(Index item) const { Tested::atomic_add(visits + item, 1U); }
};

struct Contend {
  std::int64_t* wide;
  std::uint32_t* narrow;
  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    Tested::atomic_add(wide, -(item << 20));
    Tested::atomic_min(wide + 1, 5 - item);
    Tested::atomic_min(narrow, static_cast<std::uint32_t>(item + 9));
    Tested::atomic_max(narrow + 1, static_cast<std::uint32_t>(item));
  }
};

TEST_F(Primitives, ForEachVisitsEveryItemOnce) {
  for (const Index size : sizes) {
    auto visits = upload(std::vector<std::uint32_t>(size));
    context().for_each(size, Visit{visits.data()});
    EXPECT_EQ(download(visits.span()), std::vector<std::uint32_t>(size, 1));
  }
}

TEST_F(Primitives, ReduceAndScanMatchALoop) {
  for (const Index size : sizes) {
    std::vector<std::int64_t> expected = {0};
    for (Index item = 0; item < size; ++item) expected.push_back(expected.back() + item % 7);
    hr::Buffer<std::int64_t, Tested> sums(context(), size + 1);
    context().exclusive_scan(size, Residue{}, sums.data());
    EXPECT_EQ(download(sums.span()), expected);
    EXPECT_EQ(context().reduce(size, Residue{}, hr::detail::Plus{}, std::int64_t{0}), expected.back());
  }
}

TEST_F(Primitives, AtomicsLoseNothing) {
  constexpr Index size = 100000;
  auto wide = upload<std::int64_t>({0, 0});
  auto narrow = upload<std::uint32_t>({~0U, 0});
  context().for_each(size, Contend{wide.data(), narrow.data()});
  EXPECT_EQ(download(wide.span()), (std::vector<std::int64_t>{-(size * (size - 1) / 2 << 20), 6 - size}));
  EXPECT_EQ(download(narrow.span()), (std::vector<std::uint32_t>{9, size - 1}));
}

struct ReadTerm {
  const double* terms;
  HEDGEROW_HOST_DEVICE hr::Real operator()(Index item) const { return terms[item]; }
};

TEST_F(Primitives, BothLoopsOfAnExactSumTakeTermsOfEveryMagnitude) {
  using namespace hr::detail;
  const auto expect_exact = [&](const std::vector<double>& terms) {
    hr::ExactSum expected;
    for (const double term : terms) expected.add(term);
    const auto near = upload(terms);
    const auto in_window = [&](SumCells<Tested> cells) {
      const SumShareInWindow<Tested, ReadTerm> sum{ReadTerm{near.data()}, cells, near.size()};
      context().for_each_share(sum.lanes(), sum);
    };
    const std::uint64_t bits = bits_of(expected.value());
    EXPECT_EQ(bits_of(collect_sums(context(), 1, in_window)[0].value()), bits);
    EXPECT_EQ(bits_of(exact_sum(context(), near.size(), ReadTerm{near.data()}).value()), bits);
  };
  Random random(1);
  std::vector<double> terms(400000);
  for (double& term : terms) term = std::ldexp(random.bell().to_double(), random.below(2090) - 1074);
  expect_exact(terms);
  for (int i = 0; i < 400000; ++i) terms.push_back(-terms[399999 - i]);
  terms.push_back(0x1p-1074);  // all that is left, if no digit is lost
  expect_exact(terms);
  expect_exact({0, -0.0, 0x1.fffffffffffffp1023, -0x1p1023});
  expect_exact({1, infinity});
  expect_exact({-infinity, 1});
  expect_exact({1, not_a_number});
}

TEST_F(Primitives, SortIsStable) {
  for (const Index size : {0, 1, 1000, 50000}) {
    Random random(size);
    std::vector<std::uint32_t> keys(size), places(size);
    for (std::uint32_t& key : keys) key = static_cast<std::uint32_t>(random.below(100)) * 40000001;
    std::iota(places.begin(), places.end(), 0);
    auto sorted = upload(keys), values = upload(places);
    context().sort(sorted.span(), values.span());
    std::ranges::sort(places, {}, [&](std::uint32_t place) { return std::pair(keys[place], place); });
    std::ranges::sort(keys);
    EXPECT_EQ(download(sorted.span()), keys);
    EXPECT_EQ(download(values.span()), places);
  }
}

TEST_F(Primitives, ABufferMovesAndExtendsWithItsContents) {
  auto first = upload<int>({1, 2, 3});
  auto second = std::move(first);
  second.extend(1000);
  EXPECT_EQ(download(second.span().first(3)), (std::vector{1, 2, 3}));
  const int* memory = second.data();
  second.reset(10);
  EXPECT_EQ(second.data(), memory);
  EXPECT_REFUSED(second.reset(-1), "-1");
  EXPECT_REFUSED(second.extend(-1), "-1");
  EXPECT_REFUSED(second.reset(INT64_MAX), "cannot hold");
}

TEST_F(Primitives, EveryLayoutOfAViewPacksAlikeFromEitherMemory) {
  const std::vector<float> expected = {1, 2, 3, 4, 5, 6};
  const auto check = [&]<class ValueT>(const std::vector<ValueT>& cells, Index start, Index row_stride,
                                       Index column_stride) {
    const auto copy = upload(cells);
    for (const auto& [data, memory] :
         {std::pair{cells.data(), hr::Memory::host}, std::pair{copy.data(), Tested::memory}}) {
      const hr::MatrixView<const ValueT> view{data + start, 2, 3, row_stride, column_stride, memory};
      hr::Buffer<float, Tested> packed(context(), 6);
      hr::detail::pack(context(), view, packed.data());
      EXPECT_EQ(download(packed.span()), expected);
    }
  };
  check(expected, 0, 3, 1);
  check(std::vector<double>{1, 2, 3, 4, 5, 6}, 0, 3, 1);
  check(std::vector<float>{1, 4, 2, 5, 3, 6}, 0, 1, 2);
  check(std::vector<double>{1, 0, 2, 0, 3, 0, 0, 4, 0, 5, 0, 6}, 0, 7, 2);
  check(std::vector<float>{6, 5, 4, 3, 2, 1}, 5, -3, -1);
}

TEST(HostCells, AnyRangeIsWrittenInRowOrderAndNothingBeyondIt) {
  constexpr Index rows = 600, columns = 7;
  std::vector<double> cells(rows * columns);
  std::iota(cells.begin(), cells.end(), 0);
  for (const hr::InputView view :
       {hr::row_major(cells.data(), rows, columns), hr::column_major(cells.data(), rows, columns)}) {
    for (const auto& [first, count] : {std::pair<Index, Index>{0, 4200}, {2, 3}, {5, 2}, {6, 1793}, {4199, 1}}) {
      std::vector<float> found(count + 2, -1), expected = found;
      for (Index at = 0; at < count; ++at) expected[at + 1] = view((first + at) / columns, (first + at) % columns);
      hr::detail::write_cells(view, first, count, found.data() + 1);
      EXPECT_EQ(found, expected) << first;
    }
  }
}

TEST_F(Primitives, TablesEitherSideOfTheStagedSizeArriveWhole) {
  constexpr Index columns = 13, staged_rows = hr::detail::Tuning::least_staged_bytes / 4 / columns + 1;
  for (const Index rows : {staged_rows - 1, staged_rows, 20 * staged_rows}) {
    std::vector<double> cells(rows * columns);
    std::iota(cells.begin(), cells.end(), 0);
    const hr::InputView view = hr::column_major(cells.data(), rows, columns);
    std::vector<float> expected(cells.size());
    for (Index cell = 0; cell < rows * columns; ++cell) expected[cell] = view(cell / columns, cell % columns);
    hr::Buffer<float, Tested> packed(context(), rows * columns);
    hr::detail::pack(context(), view, packed.data());
    EXPECT_TRUE(download(packed.span()) == expected) << rows;

    hr::ColumnarView table{.rows = rows};
    for (Index column = 0; column < columns; ++column) table.columns.push_back(hr::column_of(&cells[column * rows]));
    context().fill(packed.span(), 0);
    hr::detail::ColumnarRows<Tested>(context(), table).write(1, rows - 1, packed.data() + columns);
    std::fill_n(expected.begin(), columns, 0);
    EXPECT_TRUE(download(packed.span()) == expected) << rows;
  }
}

TEST_F(Primitives, AViewThatMisstatesItsMemoryIsRefused) {
  const std::vector<float> cells(4);
  const auto check = [&](const hr::InputView& view) { hr::detail::check_view(context(), view, "labels"); };
  EXPECT_REFUSED(check(hr::row_major(cells.data(), 4, 1, hr::Memory::device)), "labels", "device memory");
  EXPECT_REFUSED(check(hr::row_major<float>(nullptr, 4, 1)), "null");
  EXPECT_REFUSED(check(hr::row_major(cells.data(), -4, 1)), "-4");
}

TEST_F(Primitives, TransfersOfAnySizeAndAlignmentArriveWhole) {
  for (const Index bytes : {1, 4, 7, 2076, 2080, 2084, 262140, 262144, 262148}) {
    for (const Index offset : {0, 1, 4}) {
      std::vector<std::uint8_t> expected(bytes + 8, 9), sent(bytes), fetched(bytes);
      for (Index at = 0; at < bytes; ++at) expected[offset + at] = sent[at] = static_cast<std::uint8_t>(at % 251);
      hr::Buffer<std::uint8_t, Tested> there(context(), bytes + 8);
      context().fill(there.span(), 9);
      context().copy(sent.data(), bytes, there.data() + offset);
      context().download(there.data() + offset, bytes, fetched.data());
      EXPECT_EQ(fetched, sent) << bytes << " bytes at " << offset;
      EXPECT_EQ(download(there.span()), expected) << bytes << " bytes at " << offset;
    }
  }
}

}  // namespace primitives_test
