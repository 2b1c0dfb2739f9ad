// Training. The GIL is released meanwhile, and taken again for each callback.
#include <algorithm>
#include <functional>
#include <memory>
#include <tuple>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "boosters/factory.hpp"
#include "data.hpp"

namespace binding {
namespace {

using boosters::Ranks;
using hr::Index;

bool on_gpu(const hr::Settings& settings) { return settings.device.backend == "cuda"; }

void inherit_from(hr::Settings& settings, const hr::Forest& model) {
  const hr::Settings stored = hr::Settings::of(model);
  settings.inherited_parameters = stored.inherited_parameters;
  settings.parameters.max_delta_step = stored.parameters.max_delta_step;
}

/// Points the batches at copies in the booster's memory, if there is room for all.
std::vector<hr::Uploaded> upload(hr::Booster& booster, Dataset& data) {
  std::vector<hr::Uploaded> copies;
  if (data.bins.features) return copies;
  try {
    for (const Batch& batch : data.batches) copies.push_back(booster.upload(batch.view.features, batch.view.weights));
  } catch (const hr::DeviceError&) {
    return {};  // each pass then fetches the rows from the host
  }
  for (std::size_t at = 0; at < copies.size(); ++at) data.batches[at].view.features = copies[at].view;
  return copies;
}

/// Gives the margins to a Python objective, in an array that it may keep, and holds its result.
class Objective {
 public:
  Objective(hr::Booster& booster, nb::handle hooks) : booster_(&booster), hooks_(hooks) {}

  hr::Derivatives operator()(const hr::MatrixView<const float>& margins) {
    if (margins.rows == 0) return {};
    const nb::gil_scoped_acquire locked;
    const auto room = nb::cast<Array>(hooks_.attr("room")(margins.rows, margins.columns));
    booster_->copy({margins.data, static_cast<std::size_t>(margins.rows * margins.columns)}, room.result().data);
    result_ = nb::cast<std::pair<Array, Array>>(hooks_.attr("derivatives")());
    return {result_.first.numbers(), result_.second.numbers()};
  }

 private:
  hr::Booster* booster_;
  nb::handle hooks_;
  std::pair<Array, Array> result_;
};

/// Tells Python of each round, and takes from it whether to stop and the next learning rate.
class Steering {
 public:
  Steering(const nb::callable& after_round, double rate) : after_round_(&after_round), rate_(rate) {}

  bool wants_no_more(const hr::Progress& progress) {
    const nb::gil_scoped_acquire locked;
    nb::list scores;
    for (const hr::Score& score : progress.scores)
      scores.append(nb::make_tuple(score.dataset, score.metric, score.value, score.deviation));
    bool stop = false;
    std::tie(stop, rate_) = nb::cast<std::pair<bool, double>>((*after_round_)(progress.rounds, scores, rate_));
    return stop;
  }

  /// Collective. Only the first rank calls the user's callback.
  double rate(const Ranks& ranks) {
    ranks.host.broadcast(std::as_writable_bytes(std::span(&rate_, 1)), 0);
    return rate_;
  }

 private:
  const nb::callable* after_round_;
  double rate_;
};

/// Calls `work` on the rows in the booster's memory. If a lone rank then runs out of that, it starts again without
/// them.
template <class Work>
auto with_upload(hr::Booster& booster, const Dataset& data, const Ranks& ranks, const Work& work) {
  Dataset near = data;
  const nb::gil_scoped_release unlocked;
  std::vector<hr::Uploaded> copies = upload(booster, near);
  const std::function<void()> free_copies = [&] { copies.clear(); };
  try {
    return work(near.view(), free_copies);
  } catch (const hr::DeviceError&) {
    const auto takes_room = [](const hr::Uploaded& copy) { return copy.owner != nullptr; };
    if (ranks.host.size() > 1 || std::ranges::none_of(copies, takes_room)) throw;
  }
  copies.clear();
  return work(data.view(), free_copies);
}

/// `rate` is that of the first round, if `after_round` may change it.
std::pair<hr::Forest, nb::dict> fit(hr::Booster& booster, const Ranks& ranks, const Dataset& data,
                                    const std::vector<std::pair<std::string, Dataset>>& validation,
                                    const hr::Forest* from, nb::handle objective_hooks, const nb::callable& after_round,
                                    std::optional<double> rate) {
  Objective objective(booster, objective_hooks);
  Steering steering(after_round, rate.value_or(0));
  hr::FitOptions options{.from = from};
  for (const auto& [name, rows] : validation) options.validation.push_back({name, rows.view()});
  if (!objective_hooks.is_none()) options.derivatives = std::ref(objective);
  if (rate) options.learning_rate = [&](Index) { return steering.rate(ranks); };
  hr::PagingReport paging;
  options.on_round = [&](const hr::Progress& progress) { paging = progress.paging; };
  options.should_stop = [&](const hr::Progress& progress) { return steering.wants_no_more(progress); };
  hr::Forest forest =
      with_upload(booster, data, ranks, [&](const hr::Dataset& rows, const std::function<void()>& free_copies) {
        options.on_binned = free_copies;
        return booster.fit(rows, options);
      });
  const nb::dict figures;
  paging.for_each_figure([&](const char* name, Index figure) { figures[name] = figure; });
  return {std::move(forest), figures};
}

Index cross_validate(hr::Booster& booster, const Ranks& ranks, const Dataset& data, int folds,
                     nb::handle objective_hooks, const nb::callable& after_round) {
  Objective objective(booster, objective_hooks);
  Steering steering(after_round, 0);
  hr::FoldOptions options{.folds = folds};
  if (!objective_hooks.is_none()) options.derivatives = std::ref(objective);
  options.should_stop = [&](const hr::Progress& progress) { return steering.wants_no_more(progress); };
  return with_upload(booster, data, ranks, [&](const hr::Dataset& rows, const auto&) {
    return booster.cross_validate(rows, options).best_round;
  });
}

Bins bin(hr::Booster& booster, const Dataset& data, const Bins* training) {
  hr::BinnedFeatures bins = with_upload(booster, data, Ranks{}, [&](const hr::Dataset& rows, const auto&) {
    return training != nullptr ? booster.bin(rows, training->features) : booster.bin(rows);
  });
  return {nb::find(booster), std::move(bins)};
}

}  // namespace

void bind_booster(nb::module_& module) {
  using namespace nb::literals;
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  module.attr("has_cuda") = boosters::has_cuda();

  nb::class_<hr::Settings>(module, "Settings")
      .def(nb::init())
      .def("set", &hr::Settings::set)
      .def("inherit_from", inherit_from)
      .def("offer", [](hr::Settings& settings, const std::string& name,
                       const std::string& text) { settings.inherited_parameters[name] = text; })
      .def_prop_ro("on_gpu", on_gpu)
      .def_prop_ro("learning_rate", [](const hr::Settings& settings) { return settings.parameters.eta; })
      .def_ro("collective", &hr::Settings::collective)
      .def_prop_ro("timeout", [](const hr::Settings& settings) {
        return std::chrono::duration<double>(settings.collective_timeout).count();
      });
  nb::class_<Ranks>(module, "Ranks").def(nb::init()).def("abort", [](const Ranks& ranks, std::string_view reason) {
    ranks.host.abort(reason);
  });

  nb::class_<hr::Booster>(module, "Booster", nb::is_weak_referenceable())
      .def_static("open", boosters::open, unlocked)
      .def_prop_ro("stream", &hr::Booster::stream)
      .def("with_settings", &hr::Booster::with, unlocked)
      .def("bin", bin, "data"_a, "training"_a.none())
      .def("fit", fit, "ranks"_a, "data"_a, "validation"_a, "start"_a.none(), "objective"_a.none(), "after_round"_a,
           "rate"_a.none())
      .def("cross_validate", cross_validate, "ranks"_a, "data"_a, "folds"_a, "objective"_a.none(), "after_round"_a)
      .def("forest", &hr::Booster::forest, nb::rv_policy::copy)
      .def(
          "predictor",
          [](hr::Booster& booster, const hr::Forest& forest, bool shap) { return booster.predictor(forest, {shap}); },
          unlocked, nb::keep_alive<0, 1>());
}

}  // namespace binding
