#include "process/job.hpp"

#include <algorithm>

#include <sched.h>
#include <unistd.h>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/collective/detail/memory_share.hpp>
#include <hedgerow/collective/team.hpp>

#include "boosters/factory.hpp"
#include "process/launcher.hpp"

#ifdef HEDGEROW_WITH_MPI
#include <hedgerow/collective/mpi.hpp>
#endif

namespace cli {
namespace {

namespace hr = hedgerow;

struct HostTeam {
  explicit HostTeam(const hr::AnyCollective& collective) : team(context, collective) {}

  hr::DeviceContext<hr::Cpu> context{{.threads = 1}};
  hr::Team<hr::Cpu> team;
};

/// MPI_Init and MPI_Finalize would wait for ever for a rank that has stopped. The alarm ends this process, and the
/// launcher then ends the others.
struct [[maybe_unused]] Alarm {
  explicit Alarm(std::chrono::milliseconds timeout) {
    constexpr std::chrono::seconds start_up(10);  // that MPI itself may take
    alarm(static_cast<unsigned>(std::max(std::chrono::ceil<std::chrono::seconds>(timeout), start_up).count()));
  }
  Alarm(const Alarm&) = delete;
  ~Alarm() { alarm(0); }
};

/// The same for ranks that run on the same cores.
std::vector<std::string> place_of_this_process() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  std::vector<std::string> place = {name};
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    place.emplace_back(reinterpret_cast<const char*>(&allowed), sizeof allowed);
  }
#endif
  return place;
}

}  // namespace

#ifdef HEDGEROW_WITH_MPI

void Job::join(std::chrono::milliseconds timeout) {
  const Launch launch = find_launch();
  if (launch.alone) return;
  timeout_ = timeout;
  {
    const Alarm alarm(timeout);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  collective_ = hr::Mpi(MPI_COMM_WORLD, {timeout});
  hr::require(size() >= launch.least_size, "the launcher started at least ", launch.least_size,
              " processes, but MPI joined ", size(),
              ", so each would train alone: use the mpirun of the MPI that hedgerow was built with");
}

void Job::leave() {
  if (timeout_.count() == 0) return;
  const Alarm alarm(timeout_);
  MPI_Finalize();
}

void Job::abort(int status) const {
  if (timeout_.count() > 0) MPI_Abort(MPI_COMM_WORLD, status);
}

#else

void Job::join(std::chrono::milliseconds timeout) {
  timeout_ = timeout;
  const int size = find_launch().least_size;
  hr::require(size <= 1, "the launcher started at least ", size, " processes, but this build has ",
              "no MPI, so each would train alone: build where MPI is installed");
}

void Job::leave() {}
void Job::abort(int) const {}

#endif

void Job::agree(const std::function<void()>& step) const { boosters::agree(collective_, step); }

void Job::agree_on(const std::vector<std::string>& texts, std::string_view what) const {
  HostTeam(collective_).team.agree_on(texts, what);
}

bool Job::any(bool holds) const { return HostTeam(collective_).team.all_reduce(holds ? 1 : 0, hr::Reduction::max) > 0; }

Peers Job::peers() const {
  return {rank(), size(),
          [this](const std::vector<std::string>& mine) { return HostTeam(collective_).team.all_gather_texts(mine); }};
}

int Job::threads() const {
  const std::vector<std::string> place = place_of_this_process();
  return hr::default_threads(static_cast<int>(std::ranges::count(peers().gather(place), place)));
}

std::int64_t Job::memory() const { return hr::detail::share_of_free_memory(HostTeam(collective_).team).of_backend; }

}  // namespace cli
