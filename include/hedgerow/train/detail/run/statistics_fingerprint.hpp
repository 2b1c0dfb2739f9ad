// A fingerprint of all that target statistics depend on, beside the features. Bins that hold such statistics serve only
// a run that has the same.
#pragma once

#include <cstdint>
#include <string>

#include <hedgerow/train/detail/categories/page_coding.hpp>
#include <hedgerow/train/detail/run/scored_rows.hpp>
#include <hedgerow/train/detail/trainer_config.hpp>

namespace hedgerow::inline v1::detail {

struct HashTargets {
  Targets targets;
  MatrixView<const float> base_margin;
  RandomKey of_run;

  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index row) const {
    RandomKey hash = of_run[row][targets.id(row)][key_of(targets.weight(row))];
    for (Index column = 0; column < targets.labels.columns; ++column) hash = hash[key_of(targets.labels(row, column))];
    for (Index column = 0; column < base_margin.columns; ++column) hash = hash[key_of(base_margin(row, column))];
    if (!targets.upper_labels.empty()) hash = hash[key_of(targets.upper_labels[row])];
    if (row < targets.groups()) hash = hash[targets.group_starts[row]];
    return hash.bits();
  }
};

/// Of the seed, the objective and this rank's targets, or 0 if the coding has no statistics. Blocks.
template <Backend BackendT>
std::uint64_t statistics_fingerprint(const PageCoding& coding, const TrainerConfig<BackendT>& config,
                                     ScoredRows<BackendT>& rows) {
  if (!coding.has_statistics()) return 0;
  std::string objective(config.objective.name());
  for (const auto& [name, text] : config.objective.parameters()) objective += join(" ", name, "=", text);
  RandomKey of_run(config.parameters.seed);
  for (const char letter : objective) of_run = of_run[letter];
  const HashTargets hash{rows.targets(), rows.base_margin(), of_run};
  return config.team.context().reduce(hash.targets.rows(), hash, Plus{}, std::uint64_t{0});
}

}  // namespace hedgerow::inline v1::detail
