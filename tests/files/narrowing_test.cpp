// The evidence of values that merge as floats gives one verdict from every format, on any threads and ranks.
#include "ranks.hpp"

namespace cli::test {
namespace {

using hedgerow::NarrowingCheck;

/// What training would say of the evidence, which must not depend on how the rows are shared.
std::string verdict_on(DatasetSource source) {
  source.use = Use::training;
  Names verdicts;
  for (const auto& [ranks, threads] : {std::pair{1, 1}, {1, 3}, {4, 2}}) {
    source.threads = threads;
    NarrowingCheck all;
    for (const Dataset& share : read_on(ranks, source)) {
      if (share.narrowing) all.merge(*share.narrowing);
    }
    verdicts.push_back(refusal_of([&] { all.verify(); }));
  }
  EXPECT_THAT(verdicts, testing::Each(verdicts.front()));
  return verdicts.front();
}

/// Each value fills a run of rows, so that no share has them all.
bool is_refused(const Names& values, bool also_as_libsvm = true) {
  const Folder folder;
  std::string table = "x,y\n", lines;
  for (const std::string& value : values) {
    table += repeat(value + ",0\n", 20);
    lines += repeat("0 0:" + value + "\n", 20);
  }
  const std::string verdict = verdict_on({.path = folder.write("a.csv", table), .label = "y"});
  if (also_as_libsvm) {
    EXPECT_EQ(verdict_on({.path = folder.write("a.svm", lines)}), verdict);
  }
  return verdict.find("precision") != std::string::npos;
}

TEST(Narrowing, RefusesValuesThatBecomeOneFloat) {
  EXPECT_TRUE(is_refused({"16777216", "16777217"}));
  EXPECT_TRUE(is_refused({"1", "1.00000001"}));
  EXPECT_TRUE(is_refused({"0.5", "0.500000001"}));
  EXPECT_TRUE(is_refused({"0", "1e-60"}));
  EXPECT_TRUE(is_refused({"-4611686018427387905", "-4611686018427387906"}));
  EXPECT_TRUE(is_refused({"18446744073709551001", "18446744073709551002"}));
  EXPECT_TRUE(is_refused({"2025-06-01T08:00:01", "2025-06-01T08:00:02"}, /*also_as_libsvm=*/false));
}

TEST(Narrowing, WeighsRows) {
  Names ids = {"0", "1", "2"}, strays = {"100000001", "100000002"};
  for (int run = 0; run < 40; ++run) {
    ids.push_back(join(100'000'000 + run % 4));
    strays.emplace_back("100000000");
  }
  EXPECT_TRUE(is_refused(ids));
  EXPECT_FALSE(is_refused(strays));
}

TEST(Narrowing, PassesNoiseAndValuesThatMostlyStayApart) {
  EXPECT_FALSE(is_refused({"0.3", "0.30000000000000004"}));
  EXPECT_FALSE(is_refused({"0", "1", "2", "100000001", "100000002"}));
  Names seconds;
  for (int step = 0; step < 600; ++step) seconds.push_back(join(1'750'000'000 + step / 3 * 50'000 + step % 3));
  EXPECT_FALSE(is_refused(seconds));
}

TEST(Narrowing, SeesTheWideTypesOfAnArray) {
  const Folder folder;
  const auto verdict = [&](const std::string& bytes) { return verdict_on({.path = folder.write("a.npy", bytes)}); };
  EXPECT_THAT(verdict(npy<double>("<f8", "(2,)", {3, 3.00000001})), HasSubstr("precision"));
  EXPECT_THAT(verdict(npy<std::int32_t>(">i4", "(2,)", {1 << 30, (1 << 30) + 1})), HasSubstr("precision"));
  EXPECT_THAT(verdict(npy<std::uint64_t>("<u8", "(2,)", {1ULL << 63, (1ULL << 63) + 1})), HasSubstr("precision"));
  EXPECT_EQ(verdict(npy<double>("<f8", "(3,)", {0.3, 0.1 + 0.2, NAN})), "nothing was refused");
}

TEST(Narrowing, IgnoresNamesTargetsAndRowsThatTrainingNeverSees) {
  const Folder folder;
  const std::string path = folder.write("a.csv", "x,w,y\n100000001,1,0\n100000002,0,0\n100000003,1,\n");
  const auto passes = testing::Eq("nothing was refused");
  EXPECT_THAT(verdict_on({.path = path, .label = "y", .weight = "w", .drop_unlabelled = true}), passes);
  EXPECT_THAT(verdict_on({.path = path, .label = "y", .drop_unlabelled = true}), HasSubstr("precision"));
  EXPECT_THAT(verdict_on({.path = path, .categorical = {"x"}}), passes);
  EXPECT_THAT(verdict_on({.path = path, .label = "x"}), passes);

  const std::string lines = folder.write("a.svm", repeat("0 0:100000001\n", 20) + repeat("0:100000002\n", 10));
  EXPECT_THAT(verdict_on({.path = lines, .drop_unlabelled = true}), passes);
}

}  // namespace
}  // namespace cli::test
