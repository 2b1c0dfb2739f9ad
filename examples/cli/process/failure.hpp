// How the command ends when something has gone wrong.
#pragma once

#include <functional>

#include "process/job.hpp"

namespace cli {

inline constexpr int failure = 1, bad_input = 2;

/// Call it while an exception is being handled. An error that all ranks have is told once, and gives the exit status.
/// Any other ends them all, since they would wait for this one in vain.
int complain(Job& job);

/// Runs `work`. An error that only this rank has ends the job at once, since closing the caller's collective could
/// otherwise wait for the others first.
void end_job_on_error(Job& job, const std::function<void()>& work);

}  // namespace cli
