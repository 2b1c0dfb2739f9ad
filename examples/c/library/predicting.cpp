// Predictors.
#include <map>
#include <mutex>

#include "boosters/factory.hpp"
#include "library/data.hpp"
#include "library/model.hpp"

using namespace c;

struct hedgerow_predictor {  // NOLINT(readability-identifier-naming)
  hedgerow_predictor(hr::Forest model, const hr::Settings& settings)
      : forest(std::move(model)),
        absent(settings.parameters.absent),
        booster(boosters::open({.device = settings.device, .nthread = settings.nthread})),
        plain(booster->predictor(forest)) {}

  /// The tables for SHAP values are large, so they wait until they are needed.
  const hr::BoosterPredictor& suited_to(const hr::PredictOptions& options) const {
    if (!options.needs_shap()) return *plain;
    const std::lock_guard lock(mutex);
    if (!with_shap) with_shap = booster->predictor(forest, {.shap = true});
    return *with_shap;
  }

  hr::Forest forest;
  hr::Absent absent;
  std::unique_ptr<hr::Booster> booster;
  std::unique_ptr<hr::BoosterPredictor> plain;
  mutable std::mutex mutex;
  mutable std::unique_ptr<hr::BoosterPredictor> with_shap;
};

namespace {

hr::PredictOptions options_for(const char* output, Index rounds) {
  using enum hr::Output;
  static const std::map<std::string, hr::Output> kinds = {
      {"value", value}, {"margin", margin}, {"leaf", leaf}, {"contribs", contribs}, {"interactions", interactions}};
  const std::string name = text_of(output, "the output");
  require(kinds.contains(name), "there is no output '", name, "': use value, margin, leaf, contribs or interactions");
  return {kinds.at(name), rounds < 0 ? hr::RoundRange() : hr::RoundRange(0, rounds)};
}

}  // namespace

hedgerow_status hedgerow_predictor_open(const hedgerow_model* model, const char* const* parameters, int64_t count,
                                        hedgerow_predictor** predictor) {
  return make_handle(predictor, [&] {
    const hr::Forest& forest = given(model, "the model").forest;
    for (const std::string& word : texts_of(parameters, count, "the parameters")) {
      const std::string name = word.substr(0, word.find('='));
      require(name == "device" || name == "nthread" || name == "n_jobs" || name == "absent" || name == "missing", name,
              " has no effect on predictions: give only device, nthread and absent");
    }
    return std::make_unique<hedgerow_predictor>(forest, settings_of(parameters, count, &forest));
  });
}

hedgerow_status hedgerow_predict_columns(const hedgerow_predictor* predictor, const char* output, int64_t rounds,
                                         int64_t* columns) {
  return guarded([&] {
    const hr::PredictOptions options = options_for(output, rounds);
    given(columns, "the place for the columns") = given(predictor, "the predictor").suited_to(options).columns(options);
  });
}

hedgerow_status hedgerow_predict(const hedgerow_predictor* predictor, const hedgerow_data* data, const char* output,
                                 int64_t rounds, float* out, int64_t count, int32_t memory) {
  return guarded([&] {
    const hr::Forest& forest = given(predictor, "the predictor").forest;
    const hr::Dataset rows =
        matched_to(forest.feature_names, forest.categories, given(data, "the data"), predictor->absent);
    hr::PredictOptions options = options_for(output, rounds);
    options.base_margin = rows.base_margin;
    if (!forest.categories.empty() && !rows.categories.empty()) options.categories = &rows.categories;
    const hr::BoosterPredictor& held = predictor->suited_to(options);
    const Index length = rows.features.rows(), width = held.columns(options);
    require(count == length * width, length, " rows need ", length * width, " floats, not ", count);
    held.predict(rows.features,
                 hr::row_major(list_of(out, count, "the results").data(), length, width, memory_of(memory)), options);
  });
}

void hedgerow_predictor_free(hedgerow_predictor* predictor) { delete predictor; }
