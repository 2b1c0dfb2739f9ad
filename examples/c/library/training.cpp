// Boosters: whole fits, and fits a step at a time.
#include <optional>
#include <utility>

#include "boosters/attributes.hpp"
#include "boosters/factory.hpp"
#include "library/data.hpp"
#include "library/model.hpp"
#include "library/ranks.hpp"

using namespace c;

struct hedgerow_booster {  // NOLINT(readability-identifier-naming)
  hedgerow_booster(const char* const* parameters, Index count, const hedgerow_model* from,
                   const hedgerow_ranks* ranks) {
    if (from != nullptr) earlier = from->forest;
    // A rank with a wrong parameter must still meet the others, to tell them.
    std::exception_ptr fault;
    try {
      settings = settings_of(parameters, count, earlier ? &*earlier : nullptr);
    } catch (const hr::InputError&) {
      fault = std::current_exception();
    }
    if (ranks != nullptr) host = join_ranks(*ranks, settings.collective_timeout);
    boosters::agree(host, [&] {
      if (fault) std::rethrow_exception(fault);
    });
    held = boosters::open(settings, boosters::ranks_of(host, settings));
  }

  /// Calls `use(training, options)`.
  template <class Use>
  void begin(const hedgerow_data* training, const hedgerow_data* const* validation, Index count, const Use& use) {
    require(!in_callback, "a callback may only ask its booster for the model");
    hr::Dataset rows;
    hr::FitOptions options{.from = earlier ? &*earlier : nullptr};
    std::vector<hr::Uploaded> copies;
    boosters::agree(host, [&] {
      const hedgerow_data& data = given(training, "the training data");
      const hr::Absent absent = settings.parameters.absent;
      rows = earlier ? matched_to(earlier->feature_names, earlier->categories, data, absent) : dataset_of(data, absent);
      take_classes(data.class_names);
      for (const hedgerow_data* set : list_of(validation, count, "the validation sets")) {
        check_classes(given(set, "a validation set").class_names);
        const std::size_t number = options.validation.size() + 1;
        options.validation.push_back({number == 1 ? "valid" : hr::join("valid", number),
                                      matched_to(rows.feature_names, rows.categories, *set, absent)});
      }
      rows.features = copies.emplace_back(held->upload(rows.features, rows.weights)).view;
    });
    if (boosters::counts_classes(settings)) {
      hr::Settings counted = settings;
      counted.num_class = static_cast<int>(class_names.size());
      held = held->with(counted);
    }
    options.on_binned = [&] { copies.clear(); };
    options.score_training = count == 0 && !settings.eval_metric.empty() && settings.validation_fraction == 0;
    options.should_stop = [this](const hr::Progress& progress) { return call_back(progress); };
    use(rows, std::move(options));
  }

  void take_classes(const std::vector<std::string>& names) {
    class_names = earlier ? boosters::class_names_of(*earlier) : names;
    check_classes(names);
    if (class_names.empty()) class_names = names;
    const Index count = std::ssize(class_names);
    require(count > 0 || !boosters::counts_classes(settings), settings.objective,
            " needs num_class, or names for the classes");
    require(count == 0 || earlier || settings.objective != "reg:squarederror",
            "the labels are classes: give objective=binary:logistic, or multi:softprob for more than two");
    const Index wanted = settings.objective.starts_with("multi:") ? settings.num_class : 2;
    require(count == 0 || (count > 1 && (wanted == 0 || count == wanted)), "the labels have ", count,
            count == 1 ? " class" : " classes", ", which does not suit ", settings.objective,
            settings.num_class > 0 ? " with this num_class" : "");
  }

  /// Labels are places in a list, so every list must be the same.
  void check_classes(const std::vector<std::string>& names) const {
    require(names.empty() || class_names.empty() || names == class_names,
            "the labels have other classes than the model's or the training data's, or have them in another order");
  }

  bool call_back(const hr::Progress& progress) {
    if (callback == nullptr) return false;
    std::vector<hedgerow_score> scores;
    for (const hr::Score& score : progress.scores)
      scores.push_back({score.dataset.c_str(), score.metric.c_str(), score.value});
    const std::unique_ptr<bool, void (*)(bool*)> until_return(&(in_callback = true), [](bool* flag) { *flag = false; });
    return callback(user, progress.rounds, scores.data(), std::ssize(scores)) != 0;
  }

  std::unique_ptr<hedgerow_model> model_of(hr::Forest forest) const {
    require(forest.outputs() > 0 && forest.features > 0, "no fit has begun");
    if (class_names != boosters::class_names_of(forest)) {
      const auto replacing = nlohmann::json::error_handler_t::replace;
      forest.attributes[boosters::class_names_key] = nlohmann::json(class_names).dump(-1, ' ', false, replacing);
    }
    return std::make_unique<hedgerow_model>(std::move(forest));
  }

  std::optional<hr::Forest> earlier;
  hr::Settings settings;
  hr::AnyCollective host;
  std::unique_ptr<hr::Booster> held;
  std::vector<std::string> class_names;
  hedgerow_callback callback = nullptr;
  void* user = nullptr;
  bool in_callback = false;
};

hedgerow_status hedgerow_booster_open(const char* const* parameters, int64_t count, const hedgerow_model* from,
                                      const hedgerow_ranks* ranks, hedgerow_booster** booster) {
  return make_handle(booster, [&] { return std::make_unique<hedgerow_booster>(parameters, count, from, ranks); });
}

hedgerow_status hedgerow_booster_set_callback(hedgerow_booster* booster, hedgerow_callback callback, void* user) {
  return guarded([&] {
    given(booster, "the booster").callback = callback;
    booster->user = user;
  });
}

hedgerow_status hedgerow_fit(hedgerow_booster* booster, const hedgerow_data* training,
                             const hedgerow_data* const* validation, int64_t count, hedgerow_model** model) {
  return make_handle(model, [&] {
    hr::Forest forest;
    given(booster, "the booster")
        .begin(training, validation, count, [&](const hr::Dataset& rows, hr::FitOptions options) {
          forest = booster->held->fit(rows, std::move(options));
        });
    return booster->model_of(std::move(forest));
  });
}

hedgerow_status hedgerow_start(hedgerow_booster* booster, const hedgerow_data* training,
                               const hedgerow_data* const* validation, int64_t count) {
  return guarded([&] {
    given(booster, "the booster")
        .begin(training, validation, count, [&](const hr::Dataset& rows, hr::FitOptions options) {
          booster->held->start(rows, std::move(options));
        });
  });
}

hedgerow_status hedgerow_margins(hedgerow_booster* booster, float* out, int64_t count) {
  return guarded([&] {
    const hr::MatrixView<const float> margins = given(booster, "the booster").held->margins();
    require(count == margins.rows * margins.columns, "there are ", margins.rows, " by ", margins.columns,
            " margins, not ", count);
    booster->held->copy({margins.data, static_cast<std::size_t>(count)}, list_of(out, count, "the margins").data());
  });
}

hedgerow_status hedgerow_step(hedgerow_booster* booster, const hedgerow_array* gradients,
                              const hedgerow_array* hessians, int32_t* stopped) {
  return guarded([&] {
    require(!given(booster, "the booster").in_callback, "a callback may only ask its booster for the model");
    std::optional<hr::Derivatives> own;
    boosters::agree(booster->host, [&] {
      if (gradients != nullptr || hessians != nullptr)
        own = {numbers_of(gradients, "the gradients"), numbers_of(hessians, "the Hessians")};
    });
    const bool has_stopped = booster->held->step(own);
    if (stopped != nullptr) *stopped = has_stopped ? 1 : 0;
  });
}

hedgerow_status hedgerow_booster_model(const hedgerow_booster* booster, hedgerow_model** model) {
  return make_handle(model, [&] { return given(booster, "the booster").model_of(booster->held->forest()); });
}

void hedgerow_booster_free(hedgerow_booster* booster) { delete booster; }
