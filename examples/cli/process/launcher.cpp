#include "process/launcher.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <optional>
#include <string>

#include <sched.h>
#include <unistd.h>

#include <hedgerow/core/messages.hpp>

namespace cli {
namespace {

using Variables = std::initializer_list<const char*>;

/// The first of the variables that holds a number.
std::optional<int> number_in(Variables names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (const auto number = hedgerow::parse_number<int>(value != nullptr ? value : "")) return number;
  }
  return std::nullopt;
}

}  // namespace

Launch find_launch() {
  if (const std::optional<int> size = number_in({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"})) {
    return {*size, *size <= 1};
  }
  // PMIx, Hydra's port mode and PALS give only a rank. Without any of them, the tasks of an srun are strangers.
  const std::optional<int> rank = number_in({"PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID"});
  if (!rank) return {};
  const std::optional<int> tasks = number_in({"PMIX_RANK"}) ? number_in({"SLURM_STEP_NUM_TASKS"}) : std::nullopt;
  const int on_this_host = number_in({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE"}).value_or(1);
  const int least_size = std::max({*rank + 1, tasks.value_or(1), on_this_host});
  return {least_size, least_size == 1 && tasks.has_value()};
}

void undo_default_binding() {
#ifdef __linux__
  const Variables choices = {"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_rmaps_base_mapping_policy",
                             "OMPI_MCA_hwloc_base_cpu_set",        "OMPI_MCA_hwloc_base_cpu_list",
                             "OMPI_MCA_rmaps_base_cpus_per_rank",  "OMPI_MCA_orte_rankfile",
                             "OMPI_MCA_rmaps_rank_file_path",      "OMPI_MCA_hwloc_base_bind_to_core"};
  const bool chosen = std::ranges::any_of(choices, [](const char* name) { return std::getenv(name) != nullptr; });
  if (chosen || !number_in({"OMPI_MCA_orte_bound_at_launch"}) || find_launch().least_size > 2) return;

  // Each rank gets a process group, so the launcher is the parent of its leader, which may be a script that runs us.
  std::ifstream status(hedgerow::join("/proc/", getpgrp(), "/status"));
  pid_t launcher = 0;
  for (std::string word; status >> word;) {
    if (word == "PPid:") status >> launcher;
  }
  cpu_set_t cores;
  if (launcher > 1 && sched_getaffinity(launcher, sizeof cores, &cores) == 0)
    sched_setaffinity(0, sizeof cores, &cores);
#endif
}

}  // namespace cli
