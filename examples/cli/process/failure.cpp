#include "process/failure.hpp"

#include <filesystem>
#include <new>

#include "views/printable.hpp"

namespace cli {
namespace {

using hedgerow::join;

int tell(Job& job, const std::exception& error, std::string_view message, int status) {
  const bool known_to_all = job.size() == 1 || raised_on_all(error);
  if (job.leads() || !known_to_all) {
    say(join("hedgerow: ", known_to_all ? "" : join("rank ", job.rank(), ": "), message));
  }
  raised_on_all(error) ? job.leave() : job.abort(status);
  return status;
}

}  // namespace

int complain(Job& job) {
  try {
    throw;
  } catch (const hedgerow::InputError& error) {
    return tell(job, error, error.what(), bad_input);
  } catch (const std::filesystem::filesystem_error& error) {
    return tell(job, error, join("cannot use ", error.path1().string(), ": ", error.code().message()), bad_input);
  } catch (const std::bad_alloc& error) {
    return tell(job, error, "out of memory", failure);
  } catch (const std::exception& error) {
    return tell(job, error, error.what(), failure);
  }
}

void end_job_on_error(Job& job, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (job.size() > 1 && !raised_on_all(error)) complain(job);
    throw;
  }
}

}  // namespace cli
