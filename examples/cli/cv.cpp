// `hedgerow cv`.
#include <iostream>

#include "bridge.hpp"
#include "commands.hpp"
#include "files/messages.hpp"
#include "process/failure.hpp"
#include "process/interrupts.hpp"
#include "report.hpp"
#include "views/progress_bar.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;

hr::CrossValidation run_folds(hr::Booster& booster, const Dataset& rows, int folds, const hr::Settings& settings,
                              const Job& job, Report& report) {
  ProgressBar bar(settings, job.leads());
  bar.announce("Binning");
  hr::Dataset data = view_of(rows, settings.parameters.absent);
  const hr::Uploaded features = booster.upload(data.features);  // once, since each fold bins them
  data.features = features.view;
  report.lap("upload");

  hr::FoldOptions options{.folds = folds};
  options.on_round = [&](const hr::Progress& progress) {
    if (progress.rounds == 1) defer_interrupts();  // until now there was nothing to lose
    bar.update(progress);
  };
  options.should_stop = [](const hr::Progress&) { return interrupted(); };
  return booster.cross_validate(data, options);
}

/// Rounds count from 1, so that a row's number is the num_round that gives it.
void print_table(const hr::CrossValidation& result) {
  if (result.rounds.empty()) return;
  std::cout << "round";
  for (const hr::Score& score : result.rounds.front()) {
    std::cout << ',' << score.metric << "_mean," << score.metric << "_deviation";
  }
  for (hr::Index round = 0; const std::vector<hr::Score>& scores : result.rounds) {
    std::cout << '\n' << ++round;
    for (const hr::Score& score : scores) std::cout << join(",", score.value, ",", score.deviation);
  }
  std::cout << '\n';
}

std::string_view in_words(hr::Folding folding) {
  if (folding == hr::Folding::by_group) return "by whole groups";
  return folding == hr::Folding::stratified ? "stratified by class" : "at random";
}

void summarise(const hr::CrossValidation& result, const Dataset& data, int folds, const hr::Settings& settings,
               bool unfinished) {
  std::cerr << "Dealt " << count_of(data.total_rows, "row") << " into " << folds << " folds "
            << in_words(result.folding) << ", with seed=" << settings.parameters.seed << '\n';
  if (result.rounds.empty()) return;
  if (std::ssize(result.rounds) < settings.num_round && !unfinished) {
    std::cerr << "Stopped early, after " << count_of(settings.early_stopping_rounds, "round") << " with no gain. ";
  }
  const hr::Score& best = result.rounds[result.best_round].back();
  std::cerr << "The best round is " << result.best_round + 1 << ", with " << best.metric << ' ' << best.value << " +- "
            << best.deviation << ": train with num_round=" << result.best_round + 1 << '\n';
}

void run(const CvArguments& arguments, const InputPlan& plan, hr::Settings settings,
         std::unique_ptr<hr::Booster>& booster, const Job& job, Report& report) {
  const Inputs inputs = plan.read(job, settings.nthread);
  const Dataset& data = inputs.training;
  set_classes(inputs.counted_classes, settings, booster);
  report.lap("read");
  hr::CrossValidation result;
  naming_the_data(arguments.data.path, data, job,
                  [&] { result = run_folds(*booster, data, arguments.folds, settings, job, report); });
  report.lap("train");

  const bool unfinished = job.any(interrupted());
  job.agree([&] {
    if (!job.leads()) return;
    print_table(result);
    if (settings.verbosity > 0) summarise(result, data, arguments.folds, settings, unfinished);
    if (unfinished) throw hr::Error(join("interrupted after ", count_of(std::ssize(result.rounds), "round")));
    report.record(result);
    report.save(arguments.report, *booster, settings.device, job.size());
  });
}

}  // namespace

void cross_validate(const CvArguments& arguments, Job& job) {
  survive_failed_writes();
  join_job(job, "cv", arguments.parameters);
  hr::Settings settings;
  std::unique_ptr<const InputPlan> plan;
  job.agree([&] {
    settings = parse_settings(arguments.parameters);
    plan = std::make_unique<InputPlan>(arguments.data, ValidationFiles{}, settings);
    if (job.leads()) check_output(arguments.report, plan->paths(job.size()));
    check_format(arguments.report, {".json"});
  });
  settings = fit_to_job(settings, job);

  Report report;
  auto booster = open_booster(settings, job);
  report.lap("upload");
  end_job_on_error(job, [&] { run(arguments, *plan, settings, booster, job, report); });
}

}  // namespace cli
