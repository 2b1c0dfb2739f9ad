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

TEST(Output, QuotesClassesThatNeedItAndFollowsTheExtension) {
  const Folder folder;
  const Names classes = {"oak", "ash, \"grey\""};
  write_results(folder.path("out.csv"), {.rows = 2, .classes = classes},
                [](const AddRows& add) { add(Floats{1, 0}, 1); });
  EXPECT_EQ(folder.read("out.csv"), "\"ash, \"\"grey\"\"\"\noak\n");
  write_rows(folder.path("out.TSV"), Floats{1, 2}, 2);
  EXPECT_EQ(folder.read("out.TSV"), "1\t2\n");
}

TEST(Output, IsNeverMoreOpenAsADraftThanTheFileItReplaces) {
  namespace fs = std::filesystem;
  const Folder folder;
  const fs::path path = folder.write("out.csv", "earlier");
  const fs::perms shared = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(path, shared);
  int files = 0;
  write_results(path, {.rows = 1}, [&](const AddRows& add) {
    for (const fs::directory_entry& file : fs::directory_iterator(path.parent_path())) {
      EXPECT_EQ(file.status().permissions() & ~shared, fs::perms::none) << file;
      ++files;
    }
    add(Floats{1}, 1);
  });
  EXPECT_EQ(files, 2);
  EXPECT_EQ(fs::status(path).permissions(), shared);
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
  EXPECT_THROW(
      write_results(folder.write("out.csv", "earlier"), {.rows = 2}, [](const AddRows& add) { add(Floats{1, 2}, 2); }),
      hedgerow::Error);
  EXPECT_EQ(folder.read("out.csv"), "earlier");
}

}  // namespace
}  // namespace cli::test
