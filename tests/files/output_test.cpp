// Writing predictions.
#include "files/output.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "support.hpp"

namespace cli::test {
namespace {

TEST(Output, WritesWholeNumbersWithoutAnExponent) {
  const Floats cells = {100'000, 16'000'000, 0.1F, -1e-10F, 1e30F, missing};
  const Folder folder;
  write_rows(folder.path("out.csv"), cells, 2);
  EXPECT_EQ(folder.read("out.csv"), "100000,16000000\n0.1,-1e-10\n1e+30,nan\n");

  testing::internal::CaptureStdout();
  write_rows({}, cells, 2);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), folder.read("out.csv"));
}

TEST(Output, ParsesBackExactly) {
  std::mt19937 random(4);
  Floats cells;
  while (cells.size() < 30'000) {
    if (const auto cell = std::bit_cast<float>(static_cast<std::uint32_t>(random())); std::isfinite(cell))
      cells.push_back(cell);
  }
  const Folder folder;
  for (const char* name : {"out.csv", "out.npy"}) {
    for (const std::int64_t columns : {1, 3}) {
      write_rows(folder.path(name), cells, columns);
      const Matrix read = read_dataset({.path = folder.path(name)}).features;
      EXPECT_EQ(read.columns, columns);
      EXPECT_EQ(Floats(read.data(), read.data() + read.rows * read.columns), cells) << name;
    }
  }
}

TEST(Output, RefusesTooFewRowsAndKeepsTheEarlierFile) {
  const Folder folder;
  EXPECT_THROW(write_matrix(folder.write("out.csv", "earlier"), 2, [](const AddRows& add) { add(Floats{1, 2}, 2); }),
               hedgerow::Error);
  EXPECT_EQ(folder.read("out.csv"), "earlier");
}

}  // namespace
}  // namespace cli::test
