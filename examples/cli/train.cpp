// `hedgerow train`.
#include <iomanip>
#include <iostream>
#include <optional>

#include "bridge.hpp"
#include "commands.hpp"
#include "devices.hpp"
#include "failure.hpp"
#include "files/messages.hpp"
#include "interrupts.hpp"
#include "models.hpp"
#include "progress_bar.hpp"
#include "report.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;

std::optional<hr::Forest> load_if_named(const std::filesystem::path& path) {
  if (path.empty()) return std::nullopt;
  return read_model(path);
}

class Training {
 public:
  Training(const TrainArguments& arguments, const Job& job) : arguments_(arguments), job_(job) {
    job_.agree([this] { prepare(); });
    settings_ = fit_to_job(settings_, job_);
  }

  void run() {
    booster_ = open_booster(settings_, job_);
    report_.lap("upload");
    report_.record_opening(report_.seconds("upload"));
    inputs_ = plan_->read(job_, settings_.nthread, earlier_ ? std::optional(schema_of(*earlier_)) : std::nullopt);
    job_.agree([&] {
      for (const std::filesystem::path& path : {arguments_.model, arguments_.checkpoint}) {
        check_names_can_be_saved(inputs_.training.schema, earlier_ ? &*earlier_ : nullptr, path);
      }
    });
    report_.lap("read");
    hr::Forest forest;
    naming_the_data(arguments_.data.path, inputs_.training, job_, [&] { forest = fit(); });

    const bool unfinished = job_.any(interrupted());
    job_.agree([&] {
      if (job_.leads()) unfinished ? set_aside(forest) : conclude(forest);
    });
  }

 private:
  void prepare() {
    earlier_ = load_if_named(arguments_.from);
    first_round_ = earlier_ ? earlier_->rounds() : 0;
    settings_ = parse_settings(arguments_.parameters, earlier_ ? hr::Settings::of(*earlier_) : hr::Settings());
    plan_ = std::make_unique<InputPlan>(arguments_.data, arguments_.valid, settings_);
    hr::detail::require(settings_.early_stopping_rounds <= 0 || !arguments_.valid.paths.empty(),
                        "early_stopping_rounds needs rows to score: give --valid FILE, or use hedgerow cv");
    if (job_.leads()) check_outputs(plan_->paths(job_.size()));
  }

  void conclude(const hr::Forest& forest) {
    save(forest, arguments_.model);
    report_.save(arguments_.report, *booster_, settings_.device, job_.size());
    if (settings_.verbosity > 0) summarise(forest);
    if (!last_scores_.empty()) std::cout << describe(last_scores_) << '\n';
  }

  /// The earlier model has been read, so the model or the checkpoint may replace it.
  void check_outputs(std::vector<std::filesystem::path> in_use) const {
    check_model_output(arguments_.model, in_use);
    in_use.push_back(arguments_.model);
    if (!arguments_.checkpoint.empty()) check_model_output(arguments_.checkpoint, in_use);
    in_use.insert(in_use.end(), {arguments_.checkpoint, arguments_.from});
    check_output(arguments_.report, in_use);
  }

  /// It takes time, so it is done only for someone who asks or watches, and has nothing better to see.
  bool scores_training(const ProgressBar& bar) const {
    const bool default_fits = settings_.objective != "rank:pairwise";  // which takes labels that its NDCG refuses
    return inputs_.validation.empty() && (!settings_.eval_metric.empty() || (bar.shows_scores() && default_fits));
  }

  hr::Forest fit() {
    ProgressBar bar(settings_, job_.leads(), first_round_);
    bar.announce("Binning");
    hr::Dataset data = view_of(inputs_.training);
    hr::Uploaded features = booster_->upload(data.features);
    data.features = features.view;

    hr::FitOptions options{.score_training = job_.any(scores_training(bar)), .from = earlier_ ? &*earlier_ : nullptr};
    std::vector<hr::Uploaded> validation_features;
    for (const Dataset& rows : inputs_.validation) {
      const std::size_t number = options.validation.size() + 1;
      hr::Dataset view = view_of(rows);
      view.features = validation_features.emplace_back(booster_->upload(view.features)).view;
      options.validation.push_back({number == 1 ? "valid" : join("valid", number), view});
    }
    options.on_binned = [&] {
      features = {};
      report_.lap("bin");
      inputs_.training.features = {};
      inputs_.training.sparse.reset();
      report_.lap("read");
      bar.announce("Training");
      defer_interrupts();
    };
    options.on_round = [&](const hr::Progress& progress) {
      bar.update(progress);
      if (job_.leads()) keep(progress);
    };
    options.should_stop = [](const hr::Progress&) { return interrupted(); };
    report_.lap("upload");
    hr::Forest forest = booster_->fit(data, options);
    report_.lap("train");
    return forest;
  }

  void keep(const hr::Progress& progress) {
    report_.record_histograms(progress.histogram_bytes);
    if (!inputs_.validation.empty() || !settings_.eval_metric.empty()) {
      report_.record(progress.scores);
      last_scores_.assign(progress.scores.begin(), progress.scores.end());
    }
    if (!arguments_.checkpoint.empty() && progress.rounds % arguments_.checkpoint_every == 0) {
      save(*progress.forest, arguments_.checkpoint);
    }
  }

  void save(const hr::Forest& forest, const std::filesystem::path& path) const {
    save_with_classes(forest, inputs_.training.schema, path);
  }

  hr::Index rounds_left(const hr::Forest& forest) const {
    return settings_.num_round - (forest.rounds() - first_round_);
  }

  /// Keeps the work of an interrupted run, without letting it pass for the model that was asked for.
  [[noreturn]] void set_aside(const hr::Forest& forest) const {
    const std::filesystem::path path = name_for_interrupted(arguments_.model);
    save(forest, path);
    throw hr::Error(join("interrupted; saved ", count_of(forest.rounds(), "round"), " as ", path.string(),
                         ". To continue, repeat the command with --from ", path.string(),
                         " num_round=", rounds_left(forest)));
  }

  void summarise(const hr::Forest& forest) const {
    std::cerr << std::setprecision(3) << "Trained " << count_of(forest.rounds() - first_round_, "round")
              << (earlier_ ? join(", making ", forest.rounds(), ",") : "") << " on "
              << count_of(inputs_.training.total_rows, "row") << " of " << count_of(forest.features, "feature")
              << " in " << report_.seconds("bin") + report_.seconds("train") << " s on "
              << (job_.size() > 1 ? join(job_.size(), " ranks, the first on ") : "") << booster_->description()
              << "; saved " << arguments_.model.string() << '\n';
    if (settings_.early_stopping_rounds <= 0) return;
    if (!last_scores_.empty()) return name_best_round(forest);
    if (rounds_left(forest) > 0)
      std::cerr << "The model had already stopped early on these rows. To go on, raise early_stopping_rounds\n";
  }

  void name_best_round(const hr::Forest& forest) const {
    if (rounds_left(forest) > 0) {
      std::cerr << "Stopped early, after " << count_of(settings_.early_stopping_rounds, "round") << " with no gain. ";
    }
    const hr::Index best = std::stoll(forest.attributes.at("best_iteration")) + 1;
    hr::Score score = last_scores_.back();
    score.value = std::stod(forest.attributes.at("best_score"));
    std::cerr << "The best round is " << best << ", with " << describe({&score, 1}) << ": predict with --rounds "
              << best << '\n';
  }

  const TrainArguments& arguments_;
  const Job& job_;
  std::optional<hr::Forest> earlier_;
  hr::Index first_round_ = 0;
  hr::Settings settings_;
  std::unique_ptr<const InputPlan> plan_;
  Report report_;
  std::unique_ptr<hr::Booster> booster_;
  Inputs inputs_;
  std::vector<hr::Score> last_scores_;  ///< Those that were asked for.
};

}  // namespace

void train(const TrainArguments& arguments, Job& job) {
  join_job(job, "train", arguments.parameters);
  Training training(arguments, job);
  end_job_on_error(job, [&] { training.run(); });
}

}  // namespace cli
