// LibSVM in the forms that people save it, and what is refused.
#include <random>

#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/output.hpp"
#include "support.hpp"

namespace cli::test {
namespace {

using testing::AllOf;
using testing::StartsWith;

Dataset read_lines(std::string_view text, DatasetSource source = {}, const Schema* schema = nullptr) {
  source.path = "data.svm";
  return read_libsvm({source, schema}, text);
}

std::string refusal_of_lines(std::string_view text, const DatasetSource& source = {}, const Schema* schema = nullptr) {
  return refusal_of([&] { read_lines(text, source, schema); });
}

/// The entries as "[0:1 3:2][]".
std::string entries_of(const Dataset& dataset) {
  const SparseMatrix& matrix = dataset.sparse.value();
  std::string text;
  for (std::int64_t row = 0; row < dataset.rows(); ++row) {
    text += '[';
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      text += join(entry > matrix.offsets[row] ? " " : "", matrix.indices[entry], ":", matrix.values[entry]);
    }
    text += ']';
  }
  return text;
}

TEST(Libsvm, KeepsIndicesAsWritten) {
  const Dataset data = read_lines("+1 1:0.5 4:-2\n-1\n2.5 2:0\n");
  EXPECT_THAT(data.sparse->offsets, ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(data.sparse->indices, ElementsAre(1, 4, 2));
  EXPECT_THAT(data.sparse->values, ElementsAre(0.5F, -2, 0));
  EXPECT_THAT(data.labels, ElementsAre(1, -1, 2.5F));
  EXPECT_EQ(data.sparse->columns, 5);
  EXPECT_EQ(data.schema.features, 5);
  EXPECT_EQ(data.rows(), 3);
  EXPECT_EQ(data.features.rows, 0);
  EXPECT_THAT(data.groups, IsEmpty());
  EXPECT_THAT(data.warnings, IsEmpty());
}

TEST(Libsvm, EachFormGivesTheCleanResult) {
  for (const char* text : {
           "1 0:0.5 3:2\n0\n0 1:-1",
           "1 0:0.5 3:2\r\n0\r\n0 1:-1\r\n",
           "1 0:0.5 3:2\r0\r0 1:-1\r",
           "\xEF\xBB\xBF# a: title\n\n1 0:0.5 3:2 # 9:9\n \t\n0#\n0 1:-1#x\n\n",
           "  1\t0:0.5   3:2 \n0 \n0 1:-1\t\n",
           "+1.0 0:+.5 000000003:2e0\n0e0\n0 01:-1.\n",
           "1 3:2 0:0.5\n0\n0 1:-1\n",
       }) {
    const Dataset data = read_lines(text);
    EXPECT_EQ(entries_of(data), "[0:0.5 3:2][][1:-1]") << text;
    EXPECT_THAT(data.labels, ElementsAre(1, 0, 0)) << text;
    EXPECT_EQ(data.schema.features, 4) << text;
  }
}

TEST(Libsvm, KeepsAMissingValueApartFromAnAbsentOne) {
  EXPECT_EQ(entries_of(read_lines("1 0:0.5 2:NA 3:2\n0 1:nan\n0 1:-1\n")), "[0:0.5 2:nan 3:2][1:nan][1:-1]");
}

TEST(Libsvm, KeepsEachRowsGroup) {
  const Dataset data = read_lines("2 qid:7 1:1\n0 qid:7\n1 qid:9223372036854775807 2:1\n1 qid:0 1:3\n");
  EXPECT_THAT(data.groups, ElementsAre(7, 7, INT64_MAX, 0));
  EXPECT_EQ(entries_of(data), "[1:1][][2:1][1:3]");
}

TEST(Libsvm, RandomRowsComeBackExactlyOnAnyNumberOfThreads) {
  std::mt19937 random(1);
  SparseMatrix wanted{0, {0}, {}, {}};
  Floats labels;
  std::vector<std::int64_t> groups;
  std::string text;
  for (int row = 0; row < 500; ++row) {
    text += join(labels.emplace_back(random() % 5), " qid:", groups.emplace_back(row / 7));
    std::int32_t index = 0;
    for (auto entries = row == 250 ? 5000 : random() % 6; entries > 0; --entries) {
      index += static_cast<std::int32_t>(1 + random() % 100);
      const float value = std::lognormal_distribution<float>(0, 8)(random);
      text += join(" ", wanted.indices.emplace_back(index), ":", wanted.values.emplace_back(value));
    }
    wanted.columns = std::max<std::int64_t>(wanted.columns, index + 1);
    wanted.offsets.push_back(std::ssize(wanted.indices));
    text += "\r\n";
  }
  for (const int threads : {1, 2, 3, 7, 64}) {
    const Dataset data = read_lines(text, {.threads = threads});
    EXPECT_EQ(data.sparse->columns, wanted.columns);
    EXPECT_EQ(data.sparse->offsets, wanted.offsets);
    EXPECT_EQ(data.sparse->indices, wanted.indices);
    EXPECT_EQ(data.sparse->values, wanted.values);
    EXPECT_EQ(data.labels, labels);
    EXPECT_EQ(data.groups, groups);
    EXPECT_THAT(refusal_of_lines(join(text, "1 qid:1 x\n", text, "y\n"), {.threads = threads}), HasSubstr("line 501:"));
  }
}

TEST(Libsvm, IsChosenByTheExtension) {
  const Folder folder;
  const Schema model{2, {}, {}, {}};
  EXPECT_EQ(entries_of(read_dataset({.path = folder.write("a.svm", "1 1:2\n")})), "[1:2]");
  EXPECT_EQ(entries_of(read_dataset({.path = folder.write("a.LibSVM", "1 1:2\n")}, model)), "[1:2]");
  EXPECT_FALSE(is_libsvm("a.svm.csv"));
}

TEST(Libsvm, TakesTheModelsWidth) {
  const Schema model{3, {}, {}, {}};
  EXPECT_EQ(read_lines("1 0:1\n", {}, &model).sparse->columns, 3);
  EXPECT_EQ(entries_of(read_lines("1\n", {}, &model)), "[]");

  const Dataset data = read_lines("1 2:1\n0 8:1 1:5 3:1\n1 4:1\n", {}, &model);
  EXPECT_EQ(entries_of(data), "[2:1][1:5][]");
  EXPECT_EQ(data.sparse->columns, 3);
  EXPECT_THAT(data.labels, ElementsAre(1, 0, 1));
  EXPECT_THAT(data.warnings,
              ElementsAre(AllOf(StartsWith("data.svm, line 2: "), HasSubstr("above index 2"), HasSubstr("3 values"))));
}

TEST(Libsvm, OnlyRowsToPredictNeedNoLabels) {
  const Schema model{3, {}, {}, {}};
  const Dataset data = read_lines("0:1 2:3\n1 qid:4 1:2\n", {.use = Use::prediction}, &model);
  EXPECT_EQ(entries_of(data), "[0:1 2:3][1:2]");
  EXPECT_THAT(data.labels, IsEmpty());
  EXPECT_THAT(refusal_of_lines("1 0:1\n1:2\n", {}, &model), StartsWith("data.svm, line 2: the label is missing"));
}

TEST(Libsvm, TakesLabelsAndWeightsFromArrays) {
  const Folder folder;
  const std::string array = folder.path("array.npy");
  write_rows(array, Floats{3, 4}, 1);
  EXPECT_THAT(read_lines("1:1\n2:1\n", {.label = array}).labels, ElementsAre(3, 4));
  EXPECT_THAT(read_lines("0 1:1\n0 2:1\n", {.label = array}).labels, ElementsAre(3, 4));
  EXPECT_THAT(read_lines("0 1:1\n0 2:1\n", {.weight = array}).weights, ElementsAre(3, 4));
  EXPECT_THAT(refusal_of_lines("0 1:1\n", {.weight = array}), HasSubstr("data.svm has 1 row"));
}

TEST(Libsvm, DropsUnlabelledRowsWithTheirWeightsAndGroups) {
  const Folder folder;
  const std::string weights = folder.path("weights.npy");
  write_rows(weights, Floats{1, 2, 3, 4}, 1);
  const Dataset data = read_lines("qid:1 1:1 2:2\n5 qid:2 1:3\nnan qid:3 1:4\n6 qid:4 0:5 2:6\n",
                                  {.weight = weights, .drop_unlabelled = true});
  EXPECT_EQ(entries_of(data), "[1:3][0:5 2:6]");
  EXPECT_THAT(data.labels, ElementsAre(5, 6));
  EXPECT_THAT(data.weights, ElementsAre(2, 4));
  EXPECT_THAT(data.groups, ElementsAre(2, 4));
  EXPECT_EQ(data.dropped_rows, 2);
  EXPECT_THAT(refusal_of_lines("1:1\n", {.drop_unlabelled = true}), HasSubstr("no row has a label; begin each line"));
}

TEST(LibsvmRefuses, ABadLineWithItsPlaceAndARemedy) {
  const std::pair<const char*, const char*> faults[] = {
      {"1 2:1 2:1", "the index 2 comes twice"},
      {"1 2:nan 1:1 2:3", "the index 2 comes twice"},
      {"1 2:-inf", "the value \"-inf\" is infinite"},
      {"1 2:1e39", "the value \"1e39\" is infinite"},
      {"inf 2:1", "the label is infinite"},
      {"2:1", "the label is missing"},
      {"cat 2:1", "the label \"cat\" is not a number"},
      {"1,2 2:1", "the label \"1,2\" is not a number"},
      {"1 2:0,5", "the value \"0,5\" is not a number"},
      {"1 2:1:1", "the value \"1:1\" is not a number"},
      {"1 2: 1", "\"2:\" is not an entry"},
      {"1 :1", "\":1\" is not an entry"},
      {"1 -2:1", "\"-2:1\" is not an entry"},
      {"1 2", "\"2\" is not an entry"},
      {"1 16777217:1", "the index \"16777217\" is beyond the limit of 16777216"},
      {"1 99999999999999999999:1", "the index \"99999999999999999999\" is beyond the limit"},
      {"1 qid:-1", "\"qid:-1\" does not name a group"},
      {"1 qid:", "\"qid:\" does not name a group"},
      {"1 qid:9223372036854775808", "\"qid:9223372036854775808\" does not name a group"},
      {"1 2:1 qid:1", "\"qid:1\" is out of place"},
      {"1 qid:1 2:1", "the row has a qid, unlike those above it"},
  };
  for (const auto& [line, fault] : faults) {
    EXPECT_THAT(refusal_of_lines(join("# title\r\n0 1:1\r\n\r\n", line, "\r\n0 1:1\r\n")),
                AllOf(StartsWith(join("data.svm, line 4: ", fault)), HasSubstr("; ")));
  }
  EXPECT_THAT(refusal_of_lines("1 qid:1 1:1\n1 1:1\n"), HasSubstr("line 2: the row has no qid"));
}

TEST(LibsvmRefuses, OnlyWhatPassesALimit) {
  EXPECT_EQ(read_lines("1 16777216:1\n").sparse->columns, max_feature_index + 1);
  std::string text = "1 1:1\n1" + std::string(max_row_bytes - 1, '#');
  EXPECT_EQ(read_lines(text).rows(), 2);
  EXPECT_THAT(refusal_of_lines(text += '#'), HasSubstr("line 2: the row is longer than the limit of 64 MiB"));
}

TEST(LibsvmRefuses, AFileWithNothingToLearnFrom) {
  EXPECT_THAT(refusal_of_lines(""), HasSubstr("no rows of data"));
  EXPECT_THAT(refusal_of_lines("# only this\n\n"), HasSubstr("no rows of data"));
  EXPECT_THAT(refusal_of_lines("1\n0\n"), HasSubstr("no row has a feature"));
}

TEST(LibsvmRefuses, WhateverNeedsNames) {
  EXPECT_THAT(refusal_of_lines("1 1:1\n", {.label = "y"}), HasSubstr("give --label a .npy file, or leave it out"));
  EXPECT_THAT(refusal_of_lines("1 1:1\n", {.weight = "f1"}), HasSubstr("give --weight a .npy file"));
  EXPECT_THAT(refusal_of_lines("1 1:1\n", {.ignore = {"f1"}}), HasSubstr("--ignore does not apply"));
  EXPECT_THAT(refusal_of_lines("1 1:1\n", {.categorical = {"f1"}}), HasSubstr("--categorical does not apply"));
  const Schema model{2, {}, {{}, {"a", "b"}}, {}};
  EXPECT_THAT(refusal_of_lines("1 1:1\n", {}, &model), HasSubstr("knows categories by name"));
}

}  // namespace
}  // namespace cli::test
