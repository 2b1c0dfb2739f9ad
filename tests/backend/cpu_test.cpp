#include <cfenv>
#include <filesystem>
#include <fstream>
#include <latch>
#include <set>

#include <sys/wait.h>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace cpu_test {

hr::Forest fit(Context& context) {
  return hr::HistTrainer{context, hr::SquaredError{}}.fit(Table::random({.rows = 20000}).dataset(), 2);
}

TEST(ThreadPool, RunsItsWorkersAtOnce) {
  hr::detail::ThreadPool pool(4);
  std::latch all_started(4);
  std::vector<std::thread::id> threads(4);
  pool.run(4, [&](int worker) {
    threads[worker] = std::this_thread::get_id();
    all_started.arrive_and_wait();
  });
  EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 4U);
}

TEST(ThreadPool, ServesSeveralCallersAndNestedCalls) {
  hr::detail::ThreadPool pool(3);
  std::atomic<int> calls = 0;
  const auto caller = [&] {
    for (int i = 0; i < 2000; ++i) pool.run(3, [&](int) { pool.run(2, [&](int) { ++calls; }); });
  };
  std::thread other(caller);
  caller();
  other.join();
  EXPECT_EQ(calls, 2 * 2000 * 3 * 2);
}

TEST(Cpu, AContextWorksAndEndsInAForkedChild) {
  auto context = std::make_unique<Context>(hr::Cpu::Options{.threads = 3});
  const hr::Forest expected = fit(*context);
  const pid_t child = fork();
  if (child == 0) {
    const bool same = fit(*context) == expected;
    context.reset();
    _exit(same ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

struct BackwardsExecutor {
  int* runs;
  int size() const { return 5; }
  void run(int count, const std::function<void(int)>& job) const {
    ++*runs;
    while (count-- > 0) job(count);
  }
};

TEST(Cpu, TheModelDoesNotDependOnTheThreadsOrTheExecutor) {
  Context alone{{.threads = 1}};
  const auto expected = bits_of(fit(alone));
  for (const int threads : {2, 3, 16}) {
    Context context{{.threads = threads}};
    EXPECT_EQ(bits_of(fit(context)), expected);
  }
  int runs = 0;
  Context lent{{.executor = BackwardsExecutor{&runs}}};
  EXPECT_EQ(bits_of(fit(lent)), expected);
  EXPECT_GT(runs, 0);
}

TEST(Cpu, AnExceptionOnAnyThreadReachesTheCaller) {
  Context context{{.threads = 4}};
  for (const Index bad : {0, 50000, 99999}) {
    EXPECT_REFUSED(context.for_each(100000, [&](Index item) { hr::require(item != bad, "item ", bad); }),
                   std::to_string(bad));
  }
  EXPECT_EQ(fit(context).rounds(), 2);
}

TEST(Cpu, TakesOnlyTheCoresThatItMayUse) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(Context().backend().workers(), 1);
  }).join();
}

TEST(Cpu, ObeysOmpNumThreadsUnlessItIsGivenANumber) {
  const char* inherited = std::getenv("OMP_NUM_THREADS");
  const std::string earlier = inherited == nullptr ? "" : inherited;
  const auto workers_with = [](const char* value, int threads = 0) {
    setenv("OMP_NUM_THREADS", value, 1);
    return Context({.threads = threads}).backend().workers();
  };
  const int cores = hr::detail::usable_cores();
  for (const char* one : {"1", " 1 ", "1,4"}) EXPECT_EQ(workers_with(one), 1) << one;
  for (const char* no_limit : {"", "0", "-1", "all", "1x", "99999999999999999999"})
    EXPECT_EQ(workers_with(no_limit), cores) << no_limit;
  EXPECT_EQ(hr::default_threads(/*processes=*/cores + 1), 1);
  EXPECT_EQ(workers_with("1", 3), 3);
  setenv("OMP_NUM_THREADS", earlier.c_str(), 1);
  if (inherited == nullptr) unsetenv("OMP_NUM_THREADS");
}

TEST(Cpu, TakesNoMoreCoresThanAnyOfItsControlGroupsQuotas) {
  const std::filesystem::path root = testing::TempDir() + hr::join("quota-", getpid());
  const auto cores_after = [&](const char* file, const char* text) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
    return hr::detail::quota_cores(root.string());
  };
  EXPECT_EQ(cores_after("sys/fs/cgroup/cpu.max", "max 100000\n"), INT_MAX);
  EXPECT_EQ(cores_after("sys/fs/cgroup/cpu.max", "900000 100000\n"), 9);
  EXPECT_EQ(cores_after("proc/self/cgroup", "1:cpu:/other\n0::/job/step\n"), 9);
  EXPECT_EQ(cores_after("sys/fs/cgroup/job/step/cpu.max", "700000 100000\n"), 7);
  EXPECT_EQ(cores_after("sys/fs/cgroup/job/cpu.max", "250000 100000\n"), 3);
  EXPECT_EQ(cores_after("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"), 3);
  EXPECT_EQ(cores_after("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"), 3);
  EXPECT_EQ(cores_after("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"), 1);
  std::filesystem::remove_all(root);
}

TEST(Cpu, TakesAsFreeTheLeastMemoryThatAnyLimitLeaves) {
  const std::filesystem::path root = testing::TempDir() + hr::join("memory-", getpid());
  const auto free_after = [&](const char* file, const char* text) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
    return hr::detail::free_host_bytes(root.string());
  };
  EXPECT_EQ(free_after("proc/meminfo", "MemFree:  5 kB\nMemAvailable:    100 kB\n"), 102400);
  EXPECT_EQ(free_after("proc/self/cgroup", "4:memory:/old\n0::/job/step\n"), 102400);
  EXPECT_EQ(free_after("sys/fs/cgroup/job/step/memory.max", "max\n"), 102400);
  EXPECT_EQ(free_after("sys/fs/cgroup/job/memory.max", "90000\n"), 90000);
  EXPECT_EQ(free_after("sys/fs/cgroup/job/memory.current", "30000\n"), 60000);
  EXPECT_EQ(free_after("sys/fs/cgroup/job/memory.stat", "anon 9\ninactive_file 4000\nactive_file 500\n"), 64500);
  EXPECT_EQ(free_after("sys/fs/cgroup/job/step/memory.high", "50000\n"), 50000);
  EXPECT_EQ(free_after("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"), 50000);
  EXPECT_EQ(free_after("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "40000\n"), 40000);
  EXPECT_EQ(free_after("sys/fs/cgroup/memory/old/memory.usage_in_bytes", "41000\n"), 0);
  std::filesystem::remove_all(root);
}

TEST(Cpu, RefusesWhatWouldChangeResults) {
  EXPECT_REFUSED(Context({.threads = -2}), "nthread=-2");
  std::fesetround(FE_UPWARD);
  EXPECT_TRUE(raises<hr::DeviceError>({"round to nearest"}, [] { const Context context; }));
  std::fesetround(FE_TONEAREST);
}

}  // namespace cpu_test
