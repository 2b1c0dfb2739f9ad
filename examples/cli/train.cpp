// `hedgerow train`.
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>

#include "bridge.hpp"
#include "checkpoints.hpp"
#include "commands.hpp"
#include "files/messages.hpp"
#include "models.hpp"
#include "process/failure.hpp"
#include "process/interrupts.hpp"
#include "report.hpp"
#include "views/printable.hpp"
#include "views/progress_bar.hpp"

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
    set_classes(inputs_.counted_classes, settings_, booster_);
    report_.lap("read");
    hr::Forest forest;
    try {
      naming_the_data(arguments_.data.path, inputs_.training, job_, [&] { forest = fit(); });
    } catch (const hr::InputError&) {
      throw;  // the same command would be refused again
    } catch (const std::exception&) {
      if (job_.leads() && new_rounds_ > 0 && !settings_.refit) rescue_rounds();
      throw;
    }

    const bool unfinished = job_.any(interrupted());
    job_.agree([&] {
      if (!job_.leads()) return;
      if (unfinished && settings_.refit) throw hr::Error("interrupted; the refit saved nothing");
      if (unfinished) throw hr::Error("interrupted; " + set_aside());
      conclude(forest);
    });
  }

 private:
  void prepare() {
    earlier_ = load_if_named(arguments_.from);
    if (earlier_) check_base_margin(*earlier_, arguments_.from, arguments_.data);
    settings_ =
        parse_settings(arguments_.parameters, earlier_ ? hr::Settings::of(*earlier_) : boosters::default_settings());
    if (settings_.refit) prepare_to_refit();
    plan_ = std::make_unique<InputPlan>(arguments_.data, arguments_.valid, settings_);
    hr::require(
        settings_.early_stopping_rounds <= 0 || validates(),
        "early_stopping_rounds needs rows to score: give --valid FILE or validation_fraction, or use hedgerow cv");
    if (job_.leads()) check_outputs(plan_->paths(job_.size()));
  }

  bool validates() const { return !arguments_.valid.paths.empty() || settings_.validation_fraction > 0; }

  /// A part of a refitted model could not be resumed, and must never take the place of the whole.
  void prepare_to_refit() {
    hr::require(earlier_.has_value(), "process_type=update refits a model: give it with --from FILE");
    hr::require(arguments_.checkpoint.empty(), "a refit cannot be resumed: leave out --checkpoint");
    settings_.num_round = earlier_->best_rounds();
  }

  void conclude(const hr::Forest& forest) {
    save_with_schema(forest, inputs_.training.schema, arguments_.model);
    report_.record_paging(paging_);
    report_.save(arguments_.report, *booster_, settings_.device, job_.size());
    if (settings_.verbosity > 0) summarise(forest);
    if (!scores_.empty()) std::cout << describe(scores_) << '\n';
  }

  /// The earlier model has been read, so the model or the checkpoint may replace it.
  void check_outputs(std::vector<std::filesystem::path> in_use) const {
    check_model_output(arguments_.model, in_use);
    in_use.push_back(arguments_.model);
    if (!arguments_.checkpoint.empty()) check_model_output(arguments_.checkpoint, in_use);
    in_use.insert(in_use.end(), {arguments_.checkpoint, arguments_.from});
    check_output(arguments_.report, in_use);
    check_format(arguments_.report, {".json"});
  }

  /// It takes time, so it is done only for someone who asks or watches, and has nothing better to see.
  bool scores_training(const ProgressBar& bar) const {
    const bool default_fits = settings_.objective != "rank:pairwise";  // which takes labels that its NDCG refuses
    return !validates() && (!settings_.eval_metric.empty() || (bar.shows_scores() && default_fits));
  }

  hr::Forest fit() {
    ProgressBar bar(settings_, job_.leads());
    bar.announce("Binning");
    hr::Dataset data = view_of(inputs_.training, settings_.parameters.absent);
    hr::Uploaded features = booster_->upload(data.features);
    data.features = features.view;

    hr::FitOptions options{.score_training = job_.any(scores_training(bar)), .from = earlier_ ? &*earlier_ : nullptr};
    std::vector<hr::Uploaded> validation_features;
    for (const Dataset& rows : inputs_.validation) {
      const std::size_t number = options.validation.size() + 1;
      hr::Dataset view = view_of(rows, settings_.parameters.absent);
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
    Checkpoints checkpoints(arguments_.checkpoint, arguments_.checkpoint_every, arguments_.from);
    options.on_round = [&](const hr::Progress& progress) {
      ++new_rounds_;
      bar.update(progress);
      if (!job_.leads()) return;
      record(progress);
      checkpoints.after_round(*progress.forest, inputs_.training.schema, rounds_left());
    };
    options.should_stop = [](const hr::Progress&) { return interrupted(); };
    report_.lap("upload");
    hr::Forest forest = booster_->fit(data, options);
    report_.lap("train");
    return forest;
  }

  void record(const hr::Progress& progress) {
    report_.record_histograms(progress.histogram_bytes);
    paging_ = progress.paging;
    report_.record_stages(progress.stage_times);
    if (validates() || !settings_.eval_metric.empty()) {
      report_.record(progress.scores);
      watched_ = progress.scores.back();
      if (progress.forest->best_rounds() == progress.rounds)
        scores_.assign(progress.scores.begin(), progress.scores.end());
    }
  }

  hr::Index rounds_left() const { return settings_.num_round - new_rounds_; }

  /// Saves all the finished rounds, and says how to go on from them.
  std::string set_aside() const {
    const hr::Forest& forest = booster_->forest();
    const std::string name = save_aside(forest, inputs_.training.schema, arguments_.model).string();
    return join("saved ", count_of(forest.rounds(), "round"), " as ", name,
                ". To continue, repeat the command with --from ", name, " num_round=", rounds_left());
  }

  /// While another error is on its way, which a failure here must not hide.
  void rescue_rounds() const {
    try {
      warn("training failed; " + set_aside());
    } catch (const std::exception& error) {
      warn(join("the finished rounds could not be saved: ", error.what()));
    }
  }

  void summarise(const hr::Forest& forest) const {
    const hr::Index all_rounds = booster_->forest().rounds();
    std::ostringstream text;
    text << std::setprecision(3) << (settings_.refit ? "Refitted " : "Trained ") << count_of(new_rounds_, "round")
         << (earlier_ && !settings_.refit ? join(", making ", all_rounds, ",") : "") << " on "
         << count_of(inputs_.training.total_rows, "row") << " of " << count_of(forest.features, "feature") << " in "
         << report_.seconds("bin") + report_.seconds("train") << " s on "
         << (job_.size() > 1 ? join(job_.size(), " ranks, the first on ") : "") << booster_->description() << "; saved "
         << arguments_.model.string();
    say(text.str());
    if (paging_.streamed_pages > 0) {
      say(join(paging_.streamed_pages, " of ", paging_.pages, " pages did not fit, and were streamed: ",
               paging_.pinned_bytes, " bytes from host memory and ", paging_.file_bytes, " from a file"));
    }
    if (settings_.early_stopping_rounds <= 0 || new_rounds_ == 0) return;
    hr::Score best = watched_;
    best.value = std::stod(forest.attributes.at("best_score"));
    const std::string patience = count_of(settings_.early_stopping_rounds, "round");
    say(join(rounds_left() > 0 ? join("Stopped early, after ", patience, " with no gain. ") : "",
             "The model ends at the best round, ", forest.rounds(), ", with ", describe({&best, 1})));
  }

  const TrainArguments& arguments_;
  const Job& job_;
  std::optional<hr::Forest> earlier_;
  hr::Index new_rounds_ = 0;
  hr::Settings settings_;
  std::unique_ptr<const InputPlan> plan_;
  Report report_;
  std::unique_ptr<hr::Booster> booster_;
  Inputs inputs_;
  hr::PagingReport paging_;
  std::vector<hr::Score> scores_;  ///< Those that were asked for, of the round at which the model would end.
  hr::Score watched_;              ///< The one that early stopping goes by.
};

}  // namespace

void train(const TrainArguments& arguments, Job& job) {
  survive_failed_writes();
  join_job(job, "train", arguments.parameters);
  Training training(arguments, job);
  end_job_on_error(job, [&] { training.run(); });
}

}  // namespace cli
