// The C interface on the backend under test: the model of a C++ trainer from every form of data, and its errors.
#include <filesystem>
#include <thread>

#include <gmock/gmock.h>
#include <hedgerow.h>

#include <hedgerow/io/model_file.hpp>

#include "library/arrow.hpp"
#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/levels.hpp"
#include "support/ranks/ranks.hpp"

namespace c_test {

using Texts = std::vector<const char*>;

#define EXPECT_OK(call) EXPECT_EQ(call, HEDGEROW_OK) << hedgerow_last_error()
#define EXPECT_WRONG(call, words)        \
  EXPECT_EQ(call, HEDGEROW_INPUT_ERROR); \
  EXPECT_THAT(hedgerow_last_error(), testing::HasSubstr(words))

template <class Handle, void (*Free)(Handle*)>
struct Owned {
  Owned() = default;
  Owned(Owned&& other) noexcept : handle(std::exchange(other.handle, nullptr)) {}
  ~Owned() { Free(handle); }
  operator Handle*() const { return handle; }

  Handle* handle = nullptr;
};

using Data = Owned<hedgerow_data, hedgerow_data_free>;
using Model = Owned<hedgerow_model, hedgerow_model_free>;
using Booster = Owned<hedgerow_booster, hedgerow_booster_free>;
using Predictor = Owned<hedgerow_predictor, hedgerow_predictor_free>;

constexpr bool on_gpu = Tested::memory == hr::Memory::device;
const std::string device_parameter = hr::join("device=", tested_device);
const char* const device = device_parameter.c_str();
constexpr std::int32_t backend_memory = on_gpu ? HEDGEROW_DEVICE : HEDGEROW_HOST;

hedgerow_array floats(const float* cells, Index rows, Index columns = 1, std::int32_t memory = HEDGEROW_HOST) {
  return {cells, HEDGEROW_FLOAT32, rows, columns, 0, 0, memory};
}

void label(const Data& data, const std::vector<float>& labels) {
  const hedgerow_array array = floats(labels.data(), std::ssize(labels));
  EXPECT_OK(hedgerow_data_set_target(data, "labels", &array));
}

Data dense(const Table& table) {
  Data data;
  const hedgerow_array array = floats(table.x.data(), table.rows(), table.features);
  EXPECT_OK(hedgerow_data_from_dense(&array, &data.handle));
  label(data, table.y);
  return data;
}

Booster open(Texts parameters = {}, const hedgerow_model* from = nullptr, const hedgerow_ranks* ranks = nullptr) {
  parameters.insert(parameters.begin(), {device, "num_round=3", "max_depth=3", "nthread=2"});
  Booster booster;
  EXPECT_OK(hedgerow_booster_open(parameters.data(), std::ssize(parameters), from, ranks, &booster.handle));
  return booster;
}

Model fit(const Booster& booster, const Data& data) {
  Model model;
  EXPECT_OK(hedgerow_fit(booster, data, nullptr, 0, &model.handle));
  return model;
}

std::string bytes_of(const hedgerow_model* model, const char* format = "ubj") {
  const void* bytes = "";
  std::size_t size = 0;
  EXPECT_OK(hedgerow_model_to_bytes(model, format, &bytes, &size));
  return {static_cast<const char*>(bytes), size};
}

Predictor predictor_of(const hedgerow_model* model) {
  Predictor predictor;
  EXPECT_OK(hedgerow_predictor_open(model, &device, 1, &predictor.handle));
  return predictor;
}

std::vector<float> predict(const hedgerow_model* model, const Data& data, Index rows, const char* output = "value") {
  const Predictor predictor = predictor_of(model);
  Index columns = 0;
  EXPECT_OK(hedgerow_predict_columns(predictor, output, -1, &columns));
  std::vector<float> results(rows * columns);
  EXPECT_OK(hedgerow_predict(predictor, data, output, -1, results.data(), std::ssize(results), HEDGEROW_HOST));
  return results;
}

class CInterface : public OnBackend {
 protected:
  hr::Forest forest_of(const hr::Dataset& data, Index rounds = 3) {
    return hr::HistTrainer(context(), hr::SquaredError{}, {.max_depth = 3, .absent = hr::Absent::zero})
        .fit(data, rounds);
  }

  std::string expected() { return hr::to_ubjson(forest_of(table.dataset())); }

  const Table table = Table::random({.rows = 600});
};

TEST_F(CInterface, TrainsTheTrainersModelFromEveryFormInEitherMemory) {
  EXPECT_EQ(bytes_of(fit(open(), dense(table))), expected());
  const Compressed<> sparse(table, {.absent = hr::Absent::zero});
  const auto cells = upload(table.x), values = upload(sparse.values);
  const auto offsets = upload(std::vector<Index>(sparse.offsets.begin(), sparse.offsets.end()));
  const auto indices = upload(std::vector<std::int32_t>(sparse.indices.begin(), sparse.indices.end()));
  std::vector<hedgerow_array> columns(table.features);
  for (Index at = 0; at < table.features; ++at)
    columns[at] = {cells.data() + at, HEDGEROW_FLOAT32, table.rows(), 1, table.features, 1, backend_memory};
  const hedgerow_array whole = floats(cells.data(), table.rows(), table.features, backend_memory),
                       starts{offsets.data(), HEDGEROW_INT64, offsets.size(), 1, 0, 0, backend_memory},
                       places{indices.data(), HEDGEROW_INT32, indices.size(), 1, 0, 0, backend_memory},
                       numbers = floats(values.data(), values.size(), 1, backend_memory);
  Data forms[3];
  EXPECT_OK(hedgerow_data_from_dense(&whole, &forms[0].handle));
  EXPECT_OK(hedgerow_data_from_columns(columns.data(), table.features, &forms[1].handle));
  EXPECT_OK(hedgerow_data_from_sparse(table.rows(), table.features, &starts, &places, &numbers, 0, &forms[2].handle));
  const std::vector<float> predictions = hr::Predictor(context(), forest_of(table.dataset())).predict(table.view());
  for (const Data& data : forms) {
    label(data, table.y);
    const Model model = fit(open(), data);
    EXPECT_EQ(bytes_of(model), expected());
    hr::Buffer<float, Tested> out(context(), table.rows());
    context().synchronize();
    EXPECT_OK(hedgerow_predict(predictor_of(model), data, "value", -1, out.data(), out.size(), backend_memory));
    EXPECT_EQ(download(out.span()), predictions);
  }
}

/// A batch of a dictionary and a number, which begins one row into its columns.
struct ArrowBatch {
  template <class Struct>
  static void keep(Struct*) {}

  ArrowBatch(Index rows, const std::int32_t* codes, const float* numbers) {
    code_buffers[1] = codes;
    number_buffers[1] = numbers;
    batch.length = rows;
    columns[0].length = columns[1].length = rows + 1;
  }

  const std::int32_t ends[4] = {0, 1, 2, 4};
  const void *code_buffers[2] = {}, *number_buffers[2] = {}, *name_buffers[3] = {nullptr, ends, "abcc"},
             *no_nulls = nullptr;
  ArrowSchema text{"u", "", nullptr, 0, 0, nullptr, nullptr, keep, nullptr};
  ArrowSchema types[2] = {{"i", "shop", nullptr, 0, 0, nullptr, &text, keep, nullptr},
                          {"f", "size", nullptr, 0, 0, nullptr, nullptr, keep, nullptr}};
  ArrowSchema* type_list[2] = {types, types + 1};
  ArrowSchema schema{"+s", "", nullptr, 0, 2, type_list, nullptr, keep, nullptr};
  ArrowArray names{3, 0, 0, 3, 0, name_buffers, nullptr, nullptr, keep, nullptr};
  ArrowArray columns[2] = {{0, 0, 0, 2, 0, code_buffers, nullptr, &names, keep, nullptr},
                           {0, 0, 0, 2, 0, number_buffers, nullptr, nullptr, keep, nullptr}};
  ArrowArray* column_list[2] = {columns, columns + 1};
  ArrowArray batch{0, 0, 1, 1, 2, &no_nulls, column_list, nullptr, keep, nullptr};
};

TEST_F(CInterface, ReadsArrowAndMatchesColumnsAndCategoriesByName) {
  const LevelTable levels({.rows = 500, .levels = 3});
  std::vector<std::int32_t> codes = {99};
  std::vector<float> numbers = {99}, turned;
  for (Index row = 0; row < 500; ++row) {
    codes.push_back(static_cast<std::int32_t>(levels.table.x[2 * row]));
    numbers.push_back(levels.table.x[2 * row + 1]);
    turned.insert(turned.end(), {numbers.back(), 7, static_cast<float>(2 - codes.back())});
  }
  hr::Dataset rows = levels.table.dataset();
  rows.feature_names = {"shop", "size"};
  rows.categories = {{"a", "b", "cc"}, {}};
  const hr::Forest forest = forest_of(rows);

  ArrowBatch arrow(500, codes.data(), numbers.data());
  Data data, near, other;
  EXPECT_OK(hedgerow_data_from_arrow(&arrow.schema, &arrow.batch, HEDGEROW_HOST, &data.handle));
  label(data, levels.table.y);
  const Model model = fit(open(), data);
  EXPECT_EQ(bytes_of(model), hr::to_ubjson(forest));
  const std::vector<float> predictions = hr::Predictor(context(), forest).predict(levels.table.view());

  const auto near_codes = upload(codes);
  const auto near_numbers = upload(numbers);
  const ArrowBatch near_arrow(500, near_codes.data(), near_numbers.data());
  EXPECT_OK(hedgerow_data_from_arrow(&near_arrow.schema, &near_arrow.batch, backend_memory, &near.handle));
  EXPECT_EQ(hedgerow_start(open({"num_round=0"}), near, nullptr, 0), HEDGEROW_INPUT_ERROR);
  EXPECT_THAT(hedgerow_last_error(), testing::HasSubstr(on_gpu ? "is on a device" : "labels"));
  EXPECT_OK(hedgerow_data_set_categories(near, 0, Texts{"a", "b", "cc"}.data(), 3));
  EXPECT_EQ(predict(model, near, 500), predictions);

  const hedgerow_array array = floats(turned.data(), 500, 3);
  EXPECT_OK(hedgerow_data_from_dense(&array, &other.handle));
  EXPECT_OK(hedgerow_data_set_names(other, Texts{"size", "id", "shop"}.data(), 3));
  float room[500];
  EXPECT_WRONG(hedgerow_predict(predictor_of(model), other, "value", -1, room, 500, HEDGEROW_HOST),
               "'shop' has numbers");
  EXPECT_OK(hedgerow_data_set_categories(other, 2, Texts{"cc", "b", "a"}.data(), 3));
  EXPECT_EQ(predict(model, other, 500), predictions);
  EXPECT_OK(hedgerow_data_set_names(other, Texts{"sise", "id", "shop"}.data(), 3));
  EXPECT_WRONG(hedgerow_predict(predictor_of(model), other, "value", -1, room, 500, HEDGEROW_HOST), "no column 'size'");

  Data refused;
  arrow.types[1].format = "u";
  EXPECT_WRONG(hedgerow_data_from_arrow(&arrow.schema, &arrow.batch, HEDGEROW_HOST, &refused.handle),
               "dictionary-encode");
  arrow.batch.length = 501;
  EXPECT_WRONG(hedgerow_data_from_arrow(&arrow.schema, &arrow.batch, HEDGEROW_HOST, &refused.handle), "shorter");
}

TEST_F(CInterface, StepsByTheCallersGradientsOrTheObjectives) {
  const Booster booster = open();
  std::vector<float> margins(600), ones(600, 1);
  EXPECT_WRONG(hedgerow_step(booster, nullptr, nullptr, nullptr), "start");
  EXPECT_OK(hedgerow_start(booster, dense(table), nullptr, 0));
  const hedgerow_array gradients = floats(margins.data(), 600), hessians = floats(ones.data(), 600),
                       few = floats(ones.data(), 9);
  for (int round = 0; round < 2; ++round) {
    EXPECT_OK(hedgerow_margins(booster, margins.data(), 600));
    for (std::size_t row = 0; row < margins.size(); ++row) margins[row] -= table.y[row];
    EXPECT_WRONG(hedgerow_step(booster, &gradients, &few, nullptr), "9 by 1");
    EXPECT_OK(hedgerow_step(booster, &gradients, &hessians, nullptr));
  }
  EXPECT_WRONG(hedgerow_step(booster, &gradients, nullptr, nullptr), "Hessians is NULL");
  EXPECT_WRONG(hedgerow_margins(booster, margins.data(), 599), "600 by 1");
  std::int32_t stopped = 1;
  EXPECT_OK(hedgerow_step(booster, nullptr, nullptr, &stopped));
  Model model;
  EXPECT_OK(hedgerow_booster_model(booster, &model.handle));
  EXPECT_EQ(stopped, 0);
  EXPECT_EQ(bytes_of(model), expected());
}

TEST_F(CInterface, CallsBackWithScoresAndContinuesWhatThatStopped) {
  const Data data = dense(table);
  struct Seen {
    Booster booster = open();
    std::vector<std::string> scores = {};
  } seen;
  const auto note = [](void* user, Index rounds, const hedgerow_score* scores, Index count) -> std::int32_t {
    auto& own = *static_cast<Seen*>(user);
    for (const hedgerow_score& score : std::span(scores, count))
      own.scores.push_back(hr::join(rounds, score.data, score.metric));
    EXPECT_WRONG(hedgerow_step(own.booster, nullptr, nullptr, nullptr), "a callback may only");
    Model so_far;
    EXPECT_OK(hedgerow_booster_model(own.booster, &so_far.handle));
    return rounds == 2 ? 1 : 0;
  };
  EXPECT_OK(hedgerow_booster_set_callback(seen.booster, note, &seen));
  Model first;
  const hedgerow_data* validation = data;
  EXPECT_OK(hedgerow_fit(seen.booster, data, &validation, 1, &first.handle));
  EXPECT_THAT(seen.scores, testing::ElementsAre("1validrmse", "2validrmse"));
  EXPECT_EQ(bytes_of(fit(open({"num_round=1"}, first), data)), expected());
}

TEST_F(CInterface, KeepsModelsAndTheirClassesAndExplainsThem) {
  const Table classes = Table::random({.rows = 300, .classes = 3});
  const Data data = dense(classes);
  Model model, loaded, read;
  EXPECT_WRONG(hedgerow_fit(open({"objective=multi:softprob"}), data, nullptr, 0, &model.handle), "num_class");
  EXPECT_OK(hedgerow_data_set_categories(data, HEDGEROW_LABELS, Texts{"é", "b", "c"}.data(), 3));
  EXPECT_WRONG(hedgerow_fit(open({"objective=binary:logistic"}), data, nullptr, 0, &model.handle), "3 classes");
  EXPECT_OK(hedgerow_fit(open({"objective=multi:softprob"}), data, nullptr, 0, &model.handle));
  const std::string path = testing::TempDir() + hr::join("c-", getpid(), ".json"), bytes = bytes_of(model, "json");
  EXPECT_OK(hedgerow_model_save(model, path.c_str()));
  EXPECT_OK(hedgerow_model_load(path.c_str(), &loaded.handle));
  std::filesystem::remove(path);
  EXPECT_OK(hedgerow_model_from_bytes(bytes.data(), bytes.size(), &read.handle));
  EXPECT_EQ(bytes_of(loaded), bytes_of(model));
  const hedgerow_description* about = nullptr;
  ASSERT_EQ(hedgerow_model_describe(read, &about), HEDGEROW_OK);
  EXPECT_EQ(
      hr::join(about->objective, about->rounds, about->features, about->outputs, about->classes, about->class_names[0]),
      "multi:softprob3633é");
  EXPECT_EQ(about->feature_names, nullptr);

  const hr::Forest forest = hr::from_bytes(bytes);
  EXPECT_EQ(predict(read, data, 300, "contribs"),
            hr::Predictor(context(), forest, {.shap = true}).predict(classes.view(), {hr::Output::contribs}));
  double gains[6];
  EXPECT_OK(hedgerow_model_importance(read, "total_gain", gains, 6));
  EXPECT_EQ(gains[0], hr::feature_importance(forest).at(0).total_gain);
}

std::int32_t gather(void* user, const void* mine, std::size_t bytes, void* all) {
  auto& rank = *static_cast<hr::ThreadRank*>(user);
  rank.all_gather({static_cast<const std::byte*>(mine), bytes}, {static_cast<std::byte*>(all), bytes * rank.size()});
  return 0;
}

// So many ranks have more addresses to exchange than the first all-gather holds.
TEST_F(CInterface, MeetsThroughTheAllGatherAndThenTalksByGloo) {
  const auto shards = table.shards(10);
  const auto found = on_ranks(10, [&](hr::ThreadRank rank) {
    hedgerow_ranks ranks{rank.rank(), 10, gather, &rank, rank.rank() == 4 ? nullptr : "127.0.0.1"};
    Booster refused, plain;
    EXPECT_WRONG(hedgerow_booster_open(nullptr, 0, nullptr, &ranks, &refused.handle), "others have none");
    ranks.address = "127.0.0.1";
    if (hedgerow_booster_open(nullptr, 0, nullptr, &ranks, &plain.handle) != HEDGEROW_OK)
      return std::string(hedgerow_last_error());
    return bytes_of(
        fit(open({on_gpu ? "collective=staged" : "collective=auto"}, nullptr, &ranks), dense(shards[rank.rank()])));
  });
  if (found[0].starts_with("this build has no Gloo")) GTEST_SKIP() << found[0];
  EXPECT_EQ(found, std::vector(10, expected()));
}

TEST_F(CInterface, JoinsRanksThroughTheCallersAllGather) {
  const auto shards = table.shards(3);
  const auto found = on_ranks(3, [&](hr::ThreadRank rank) {
    const hedgerow_ranks ranks{rank.rank(), 3, gather, &rank, nullptr};
    Booster refused;
    const char* word = rank.rank() == 1 ? "max_dept=3" : "max_depth=3";
    EXPECT_WRONG(hedgerow_booster_open(&word, 1, nullptr, &ranks, &refused.handle), "max_dept");
    return bytes_of(
        fit(open({on_gpu ? "collective=staged" : "collective=auto"}, nullptr, &ranks), dense(shards[rank.rank()])));
  });
  EXPECT_EQ(found, std::vector(3, expected()));
  const hedgerow_ranks lost{0, 2, [](void*, const void*, std::size_t, void*) -> std::int32_t { return 7; }, nullptr,
                            nullptr};
  Booster booster;
  EXPECT_EQ(hedgerow_booster_open(nullptr, 0, nullptr, &lost, &booster.handle), HEDGEROW_COLLECTIVE_ERROR);
  EXPECT_THAT(hedgerow_last_error(), testing::HasSubstr("returned 7"));
}

TEST_F(CInterface, RefusesEveryNullAndEveryWrongSize) {
  const Data data = dense(table);
  const Booster booster = open();
  const Model model = fit(booster, data);
  const Predictor predictor = predictor_of(model);
  const hedgerow_array nowhere = floats(nullptr, 600), nine = floats(table.y.data(), 9),
                       negative = floats(table.y.data(), -1);
  hedgerow_data* no_data = data;
  hedgerow_model* no_model = nullptr;
  hedgerow_booster* no_booster = nullptr;
  hedgerow_predictor* no_predictor = nullptr;
  const char* no_text = nullptr;
  const void* bytes = nullptr;
  Index count = 0;
  float room[600];
  double figures[6];
  const hedgerow_status of_nulls[] = {hedgerow_data_from_dense(nullptr, &no_data),
                                      hedgerow_data_from_dense(&nine, nullptr),
                                      hedgerow_data_from_dense(&nowhere, &no_data),
                                      hedgerow_data_from_columns(nullptr, 2, &no_data),
                                      hedgerow_data_from_sparse(1, 1, nullptr, nullptr, nullptr, 0, &no_data),
                                      hedgerow_data_from_arrow(nullptr, nullptr, HEDGEROW_HOST, &no_data),
                                      hedgerow_data_set_target(nullptr, "labels", &nine),
                                      hedgerow_data_set_target(data, nullptr, &nine),
                                      hedgerow_data_set_target(data, "labels", nullptr),
                                      hedgerow_data_set_names(nullptr, nullptr, 0),
                                      hedgerow_data_set_names(data, nullptr, 6),
                                      hedgerow_data_set_categories(data, 0, &no_text, 1),
                                      hedgerow_model_load(nullptr, &no_model),
                                      hedgerow_model_from_bytes(nullptr, 5, &no_model),
                                      hedgerow_model_save(nullptr, "x.json"),
                                      hedgerow_model_save(model, nullptr),
                                      hedgerow_model_to_bytes(model, "ubj", &bytes, nullptr),
                                      hedgerow_model_describe(model, nullptr),
                                      hedgerow_model_describe(nullptr, nullptr),
                                      hedgerow_model_importance(model, "gain", nullptr, 6),
                                      hedgerow_booster_open(&no_text, 1, nullptr, nullptr, &no_booster),
                                      hedgerow_booster_set_callback(nullptr, nullptr, nullptr),
                                      hedgerow_fit(nullptr, data, nullptr, 0, &no_model),
                                      hedgerow_fit(booster, nullptr, nullptr, 0, &no_model),
                                      hedgerow_fit(booster, data, nullptr, 1, &no_model),
                                      hedgerow_start(nullptr, data, nullptr, 0),
                                      hedgerow_margins(nullptr, room, 600),
                                      hedgerow_step(nullptr, nullptr, nullptr, nullptr),
                                      hedgerow_booster_model(nullptr, &no_model),
                                      hedgerow_predictor_open(nullptr, nullptr, 0, &no_predictor),
                                      hedgerow_predict_columns(nullptr, "value", -1, &count),
                                      hedgerow_predict(predictor, nullptr, "value", -1, room, 600, HEDGEROW_HOST),
                                      hedgerow_predict(predictor, data, "value", -1, nullptr, 600, HEDGEROW_HOST)};
  EXPECT_THAT(of_nulls, testing::Each(HEDGEROW_INPUT_ERROR));
  EXPECT_EQ(no_data, nullptr);

  EXPECT_WRONG(hedgerow_data_from_dense(&negative, &no_data), "-1 by 1");
  EXPECT_WRONG(hedgerow_data_set_target(data, "weights", &nine), "600 rows but 9 weights");
  EXPECT_WRONG(hedgerow_data_set_target(data, "label", &nine), "no target 'label'");
  EXPECT_WRONG(hedgerow_data_set_names(data, &device, 1), "6 features but 1 names");
  EXPECT_WRONG(hedgerow_data_set_categories(data, 6, &device, 1), "no feature 6");
  EXPECT_WRONG(hedgerow_model_importance(model, "gain", figures, 5), "6 features");
  EXPECT_WRONG(hedgerow_model_from_bytes("{", 1, &no_model), "JSON");
  EXPECT_WRONG(hedgerow_predict(predictor, data, "value", -1, room, 599, HEDGEROW_HOST), "need 600 floats");
  EXPECT_WRONG(hedgerow_predict(predictor, data, "value", 4, room, 600, HEDGEROW_HOST), "the model has 3");
  EXPECT_WRONG(hedgerow_predict(predictor, data, "value", -1, room, 600, 2), "memory 2");
  EXPECT_WRONG(hedgerow_booster_open(Texts{"device=cuda:99"}.data(), 1, nullptr, nullptr, &no_booster), "cuda:99");
  EXPECT_WRONG(hedgerow_booster_model(open(), &no_model), "no fit has begun");
  std::jthread([] { EXPECT_STREQ(hedgerow_last_error(), ""); }).join();
}

TEST_F(CInterface, RefusesHalfOfTheStrides) {
  hedgerow_array by_column = floats(table.x.data(), 4, 2);
  by_column.column_stride = 4;
  Data data;
  EXPECT_WRONG(hedgerow_data_from_dense(&by_column, &data.handle), "give both, or neither");
}

TEST_F(CInterface, NeverTakesAModelsMissingNumberForAValue) {
  hr::Forest forest = forest_of(table.dataset());
  forest.attributes["missing"] = "-999.0";
  const std::string bytes = hr::to_ubjson(forest);
  Model model;
  Predictor predictor;
  EXPECT_OK(hedgerow_model_from_bytes(bytes.data(), bytes.size(), &model.handle));
  EXPECT_WRONG(hedgerow_predictor_open(model, nullptr, 0, &predictor.handle), "takes -999 for a missing value");
  EXPECT_OK(hedgerow_predictor_open(model, Texts{"missing=nan"}.data(), 1, &predictor.handle));
}

}  // namespace c_test
