// NPY files, and reading through the file system.
#include <numeric>

#include <unistd.h>

#include "files/ranks/input_file.hpp"
#include "support.hpp"

namespace cli::test {
namespace {

template <class Element>
void expect_every_order(std::string_view type, Element last) {
  const std::string expected = join("1 2 3 | 4 5 ", static_cast<float>(last));
  for (const std::string& ordered : {join("<", type), join(">", type)}) {
    EXPECT_EQ(cells_of(read_array(npy<Element>(ordered, "(2, 3)", {1, 2, 3, 4, 5, last}))), expected) << ordered;
    EXPECT_EQ(cells_of(read_array(npy<Element>(ordered, "(2, 3)", {1, 4, 2, 5, 3, last}, "True"))), expected)
        << ordered;
  }
}

TEST(Npy, ReadsEachElementTypeInEveryOrder) {
  expect_every_order<float>("f4", missing);
  expect_every_order<double>("f8", -0.1);
  expect_every_order<std::int8_t>("i1", -128);
  expect_every_order<std::int16_t>("i2", -300);
  expect_every_order<std::int32_t>("i4", -70'000);
  expect_every_order<std::int64_t>("i8", -5'000'000'000);
  expect_every_order<std::uint8_t>("u1", 255);
  expect_every_order<std::uint16_t>("u2", 65'535);
  expect_every_order<std::uint32_t>("u4", 4'000'000'000);
  expect_every_order<std::uint64_t>("u8", std::uint64_t{1} << 63);
  EXPECT_EQ(cells_of(read_array(npy<std::uint8_t>("|b1", "(2,)", {1, 0}))), "1 | 0");
  EXPECT_EQ(cells_of(read_array(npy<std::uint16_t>("<f2", "(1, 5)", {0x3C00, 0xC100, 0x7BFF, 0x0001, 0x7E00}))),
            "1 -2.5 65504 5.9604645e-08 nan");
}

TEST(Npy, ReadsOldAndNewHeaders) {
  EXPECT_EQ(cells_of(read_array(npy<float>("<f4", "(1L, 2L)", {1, 2}))), "1 2");
  EXPECT_EQ(cells_of(read_array(npy<float>("<f4", "(1, 2)", {1, 2}, "False", 2))), "1 2");
}

TEST(Npy, GivesEveryRowOnAnyNumberOfThreads) {
  Floats cells(3003);
  for (std::size_t index = 0; index < cells.size(); ++index) cells[index] = static_cast<float>(index);
  for (const int threads : {1, 3, 40}) {
    const Dataset dataset = read_array(npy("<f4", "(1001, 3)", cells), {.threads = threads});
    EXPECT_EQ(Floats(dataset.features.data(), dataset.features.data() + cells.size()), cells);
  }
}

TEST(Npy, ColumnsTakeRolesByPosition) {
  const std::string bytes = npy<std::int32_t>("<i4", "(2, 4)", {1, 9, 5, 16'777'217, 0, 9, 6, 16'777'216});
  const Dataset dataset = read_array(bytes, {.label = "f0", .ignore = {"f1"}, .categorical = {"f3"}});
  EXPECT_EQ(cells_of(dataset), "5 1 | 6 0");
  EXPECT_EQ(dataset.labels, (Floats{1, 0}));
  EXPECT_THAT(dataset.schema.feature_names, IsEmpty());
  EXPECT_THAT(dataset.schema.categories, ElementsAre(Names{}, Names{"16777216", "16777217"}));
}

TEST(Npy, CellsAreNamesWhereTheModelsNamesAreNumbersAndOtherwiseCodes) {
  const Schema schema{2, {"zone", "city"}, {{"40", "7.0"}, {"Oslo", "Lima"}}, {}};
  const Dataset dataset = read_array(npy<float>("<f4", "(3, 2)", {7, 1, 40, 0, 8, missing}), {}, &schema);
  EXPECT_EQ(cells_of(dataset), "1 1 | 0 0 | 2 nan");
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("row index 2, column \"f0\"")));
}

TEST(Npy, RefusesEveryTruncation) {
  const std::string bytes = npy<float>("<f4", "(2, 2)", {1, 2, 3, 4});
  for (std::size_t size = 6; size < bytes.size(); ++size) {
    EXPECT_THAT(array_refusal(bytes.substr(0, size)), HasSubstr("data.npy: the file is truncated")) << size;
  }
}

TEST(Npy, RefusesWhatIsNotATableOfNumbers) {
  EXPECT_THAT(array_refusal("x,y\n1,2\n"), HasSubstr("not an NPY file"));
  EXPECT_THAT(array_refusal(npy<float>("<f4", "(1,)", {1}, "False", 9)), HasSubstr("version 9"));
  EXPECT_THAT(array_refusal(npy<float>("<f4", "(1,)", {1}, "Maybe")), HasSubstr("damaged"));
  for (const char* type : {"|O", "<U3", "<c8", "<f16", "<f3"}) {
    EXPECT_THAT(array_refusal(npy<float>(type, "(1,)", {1})), HasSubstr("element type")) << type;
  }
  for (const char* shape : {"()", "(1, 1, 1)", "(-1,)", "(99999999999999999999,)"}) {
    EXPECT_THAT(array_refusal(npy<float>("<f4", shape, {1})), HasSubstr("not that of a table")) << shape;
  }
  EXPECT_THAT(array_refusal(npy<float>("<f4", "(4611686018427387904, 4)", {})), HasSubstr("truncated"));
  EXPECT_THAT(array_refusal(npy<float>("<f4", "(0, 1000001)", {})), HasSubstr("limits"));
  EXPECT_THAT(array_refusal(npy<float>("<f4", "(0, 3)", {})), HasSubstr("no rows"));
  EXPECT_THAT(array_refusal(npy<float>("<f4", "(1,)", {1, 2})), HasSubstr("4 bytes after its array"));
}

TEST(Npy, RefusesAValueBeyondAFloatUnlessIgnored) {
  const std::string bytes = npy<double>("<f8", "(2, 2)", {1, 2, 3, 1e300});
  EXPECT_THAT(array_refusal(bytes), HasSubstr("data.npy, row index 1, column \"f1\": 1e+300 is infinite or beyond"));
  EXPECT_EQ(cells_of(read_array(bytes, {.ignore = {"f1"}})), "1 | 3");
}

TEST(Npy, LetsGoOfRowsAsItCopiesThem) {
  Floats cells(3'000'000);
  std::iota(cells.begin(), cells.end(), 0.0F);
  const Folder folder;
  const InputFile file({}, folder.write("x.npy", npy<float>("<f4", "(1000000, 3)", cells)));
  std::size_t paged_out = 0;
  const auto page_out = [&](std::string_view part) {
    file.page_out(part);
    paged_out += part.size();
  };
  for (const std::size_t readings : {1U, 2U}) {  // the second needs the pages again
    const Dataset dataset = read_npy({{.threads = 1}, nullptr, page_out}, file.bytes());
    EXPECT_TRUE(std::equal(cells.begin(), cells.end(), dataset.features.data()));
    EXPECT_GT(paged_out, readings * file.bytes().size() / 2);
  }
}

TEST(Files, KeepAPipesBytesWhenToldToPageOut) {
  const std::string bytes(20'000, 'x');
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
  close(ends[1]);
  const InputFile file({}, join("/dev/fd/", ends[0]));
  close(ends[0]);
  file.page_out(file.bytes());
  EXPECT_EQ(file.bytes(), bytes);
}

TEST(Files, LabelsAndWeightsMayHaveTheirOwn) {
  const Folder folder;
  DatasetSource source{.path = folder.write("x.csv", "x\n1\n2\n"),
                       .label = folder.write("y.NPY", npy<std::int64_t>("<i8", "(2,)", {7, 8})),
                       .weight = folder.write("w.npy", npy<double>("<f8", "(2, 1)", {0.5, 2}))};
  const Dataset dataset = read_dataset(source);
  EXPECT_EQ(dataset.labels, (Floats{7, 8}));
  EXPECT_EQ(dataset.weights, (Floats{0.5F, 2}));

  const auto read = [&] { read_dataset(source); };
  folder.write("w.npy", npy<float>("<f4", "(2,)", {1, -1}));
  EXPECT_THAT(refusal_of(read), HasSubstr("w.npy, row index 1: the weight -1 is negative"));
  folder.write("y.NPY", npy<float>("<f4", "(3,)", {1, 2, 3}));
  EXPECT_THAT(refusal_of(read), HasSubstr("x.csv has 2 rows; give one label for each row"));
}

TEST(Files, ThatCannotBeReadAreNamed) {
  const Folder folder;
  EXPECT_THAT(refusal_of([&] { read_dataset({.path = folder.path("absent.csv")}); }),
              HasSubstr("absent.csv: cannot read"));
  EXPECT_THAT(refusal_of([&] { read_dataset({.path = folder.path("")}); }), HasSubstr("cannot read"));
  EXPECT_THAT(refusal_of([&] { read_dataset({.path = folder.write("empty.csv", "")}); }), HasSubstr("no rows"));
}

TEST(Files, MayBePipes) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], "x,y\n1,2\n", 8), 8);
  close(ends[1]);
  EXPECT_EQ(cells_of(read_dataset({.path = join("/dev/fd/", ends[0])})), "1 2");
  close(ends[0]);
}

}  // namespace
}  // namespace cli::test
