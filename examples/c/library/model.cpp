#include "library/model.hpp"

#include <algorithm>
#include <utility>

#include <hedgerow/io/model_file.hpp>
#include <hedgerow/model/importance.hpp>

#include "boosters/attributes.hpp"

using namespace c;

namespace {

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), [](const std::string& text) { return text.c_str(); });
  return pointers;
}

double figure_of(const hr::Importance& importance, const std::string& kind) {
  if (kind == "gain") return importance.mean_gain();
  if (kind == "total_gain") return importance.total_gain;
  if (kind == "cover") return importance.mean_cover();
  if (kind == "total_cover") return importance.total_cover;
  require(kind == "weight", "there is no importance '", kind, "': use gain, total_gain, cover, total_cover or weight");
  return static_cast<double>(importance.count);
}

}  // namespace

hedgerow_model::hedgerow_model(hr::Forest trees)
    : forest(std::move(trees)),
      class_names(boosters::class_names_of(forest)),
      feature_texts(pointers_to(forest.feature_names)),
      class_texts(pointers_to(class_names)),
      description{forest.objective.c_str(),
                  forest.rounds(),
                  forest.features,
                  forest.outputs(),
                  feature_texts.empty() ? nullptr : feature_texts.data(),
                  std::ssize(class_texts),
                  class_texts.data()} {}

hedgerow_status hedgerow_model_load(const char* path, hedgerow_model** model) {
  return make_handle(model,
                     [&] { return std::make_unique<hedgerow_model>(hr::load_model(text_of(path, "the path"))); });
}

hedgerow_status hedgerow_model_from_bytes(const void* bytes, size_t size, hedgerow_model** model) {
  return make_handle(model, [&] {
    const auto letters = list_of(static_cast<const char*>(bytes), static_cast<Index>(size), "the bytes");
    return std::make_unique<hedgerow_model>(hr::from_bytes({letters.data(), letters.size()}));
  });
}

hedgerow_status hedgerow_model_save(const hedgerow_model* model, const char* path) {
  return guarded([&] { hr::save_model(given(model, "the model").forest, text_of(path, "the path")); });
}

hedgerow_status hedgerow_model_to_bytes(const hedgerow_model* model, const char* format, const void** bytes,
                                        size_t* size) {
  return guarded([&] {
    const std::string name = text_of(format, "the format");
    require(name == "json" || name == "ubj", "there is no format '", name, "': use json or ubj");
    const std::lock_guard lock(given(model, "the model").mutex);
    std::string& kept = model->bytes[name];
    if (kept.empty()) kept = name == "json" ? hr::to_json(model->forest) : hr::to_ubjson(model->forest);
    given(bytes, "the place for the bytes") = kept.data();
    given(size, "the place for the size") = kept.size();
  });
}

hedgerow_status hedgerow_model_describe(const hedgerow_model* model, const hedgerow_description** description) {
  return guarded([&] { given(description, "the place for the description") = &given(model, "the model").description; });
}

hedgerow_status hedgerow_model_importance(const hedgerow_model* model, const char* kind, double* out, int64_t count) {
  return guarded([&] {
    const hr::Forest& forest = given(model, "the model").forest;
    const std::string name = text_of(kind, "the kind");
    require(count == forest.features, "the model has ", forest.features, " features, not ", count);
    std::ranges::fill(list_of(out, count, "the results"), figure_of({}, name));
    for (const auto& [feature, importance] : hr::feature_importance(forest)) out[feature] = figure_of(importance, name);
  });
}

void hedgerow_model_free(hedgerow_model* model) { delete model; }
