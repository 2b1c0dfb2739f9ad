#include <hedgerow/io/model_file.hpp>
#include <hedgerow/train/booster.hpp>

#include "support/expect.hpp"
#include "support/tables.hpp"
#include "support/trees/forests.hpp"

namespace objective_document_test {

using namespace hedgerow;
using detail::Json;

std::string written(const char* objective, const NamedValues& values = {}, int outputs = 1) {
  const Forest forest{
      .objective = objective, .features = 1, .base_score = std::vector(outputs, 0.5F), .objective_parameters = values};
  Json document = Json::parse(to_json(forest))["learner"]["objective"];
  document.erase("name");
  return document.dump();
}

NamedValues read(std::string_view objective) {
  Json document = Json::parse(to_json(small_forest()));
  document["learner"]["objective"] = Json::parse(objective);
  return from_bytes(document.dump()).objective_parameters;
}

TEST(ObjectiveDocument, AForestWithoutParametersGetsTheDefaults) {
  EXPECT_EQ(written("binary:hinge"), "{}");
  EXPECT_EQ(written("binary:logitraw"), R"({"reg_loss_param":{"scale_pos_weight":"1"}})");
  EXPECT_EQ(written("reg:tweedie"), R"({"tweedie_regression_param":{"tweedie_variance_power":"1.5"}})");
  EXPECT_EQ(written("multi:softmax", {}, 3), R"({"softmax_multiclass_param":{"num_class":"3"}})");
  EXPECT_EQ(written("reg:quantileerror", {}, 3), R"({"quantile_loss_param":{"quantile_alpha":"[0.25,0.5,0.75]"}})");
  EXPECT_EQ(Json::parse(written("rank:map"))["lambdarank_param"].size(), 7U);
}

TEST(ObjectiveDocument, AlphasMustMatchTheOutputs) {
  EXPECT_REFUSED(written("reg:expectileerror", {{"expectile_alpha", "[0.5]"}}, 2), "1 values", "2 outputs");
  EXPECT_REFUSED(read(R"({"name":"reg:quantileerror","quantile_loss_param":{"quantile_alpha":"[0.1,0.9]"}})"),
                 "2 values");
}

TEST(ObjectiveDocument, DebiasingIsKeptWithItsEstimates) {
  const NamedValues values = read(
      R"({"name":"rank:ndcg","lambdarank_param":{"lambdarank_unbiased":"1"},"ti+":[1E0,2.5E-1],"tj-":[1E0,5E-1]})");
  const Json document = Json::parse(written("rank:ndcg", values));
  EXPECT_EQ(document["lambdarank_param"]["lambdarank_unbiased"], "1");
  EXPECT_EQ(document["ti+"].dump() + document["tj-"].dump(), "[1.0,0.25][1.0,0.5]");
}

TEST(ObjectiveDocument, OnlyWhatAUserCanSetIsRead) {
  EXPECT_EQ(read(R"({"name":"rank:map","lambdarank_param":{"lambdarank_unbiased":"0","ndcg_exp_gain":"0"}})"),
            (NamedValues{{"ndcg_exp_gain", "0"}}));
  EXPECT_EQ(read(R"({"name":"reg:gamma","reg_loss_param":{"scale_pos_weight":"1"}})"), NamedValues{});
  EXPECT_EQ(read(R"({"name":"reg:pseudohubererror"})"), NamedValues{});
  EXPECT_REFUSED(read(R"({"name":"reg:gamma","reg_loss_param":3})"), "reg_loss_param");
  EXPECT_REFUSED(read(R"({"name":"reg:gamma","reg_loss_param":{"scale_pos_weight":1}})"), "scale_pos_weight");
}

TEST(ObjectiveDocument, ASavedModelGivesTheSettingsThatTrainItAgain) {
  const NamedValues choices[] = {
      {{"objective", "binary:logistic"}},
      {{"objective", "reg:logistic"}, {"scale_pos_weight", "2.5"}},
      {{"objective", "multi:softmax"}, {"num_class", "2"}},
      {{"objective", "reg:pseudohubererror"}, {"huber_slope", "0.3"}},
      {{"objective", "reg:quantileerror"}, {"quantile_alpha", "(0.1, 0.7)"}},
      {{"objective", "reg:expectileerror"}, {"expectile_alpha", "0.9"}},
      {{"objective", "reg:tweedie"}, {"tweedie_variance_power", "1.1"}},
      {{"objective", "count:poisson"}},
      {{"objective", "count:poisson"}, {"max_delta_step", "0.1"}},
      {{"objective", "survival:aft"}, {"aft_loss_distribution", "extreme"}, {"aft_loss_distribution_scale", "0.8"}}};
  const Table table = Table::random({.rows = 100, .features = 2, .classes = 2});
  const std::vector<float> upper(table.rows(), 2);
  for (const NamedValues& choice : choices) {
    Settings settings;
    for (const auto& [name, value] : choice) settings.set(name, value);
    Dataset data = table.dataset();
    if (settings.objective == "survival:aft") data.upper_labels = upper;
    const Forest forest = make_booster<Cpu>(settings)->fit(data), loaded = from_bytes(to_json(forest));
    EXPECT_EQ(loaded, forest) << settings.objective;
    EXPECT_EQ(make_booster<Cpu>(Settings::of(loaded))->fit(data), forest) << settings.objective;
  }
}

}  // namespace objective_document_test
