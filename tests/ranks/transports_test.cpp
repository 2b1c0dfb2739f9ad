// Ranks that are processes. Run it with mpirun and at least three ranks; each runs every test.
#include "support/ranks/transports.hpp"

#include <barrier>

#include "support/ranks/conformance.hpp"
#include "support/ranks/map_store.hpp"
#include "support/ranks/ranks.hpp"

namespace transports_test {

using namespace std::chrono_literals;

class EveryTransport : public OnBackend, public testing::WithParamInterface<std::size_t> {
 protected:
  static Transport<Tested> transport() { return transports<Tested>()[GetParam()]; }
};

INSTANTIATE_TEST_SUITE_P(Processes, EveryTransport, testing::Range<std::size_t>(0, transports<Tested>().size()),
                         [](const auto& each) { return transports<Tested>()[each.param].name; });

TEST_P(EveryTransport, ReducesGathersAndBroadcasts) { Conformance(context(), transport()).check_calls(); }

TEST_P(EveryTransport, GivesTheModelOfOneRank) { Conformance(context(), transport()).check_training(); }

TEST_P(EveryTransport, FailsForGoodAfterAnAbortOrATimeout) {
  Conformance(context(), transport()).check_failures(transport().name == "nccl" ? 10s : 3s, [] {
    MPI_Barrier(MPI_COMM_WORLD);
  });
}

using Processes = OnBackend;

TEST_F(Processes, TheFirstRunsTheSameChecksOnThreads) {
  if (hr::Mpi(MPI_COMM_WORLD).rank() != 0) return;
  std::vector<std::vector<hr::ThreadRank>> groups;
  groups.reserve(5);
  for (const auto timeout : {60s, 60s, 60s, 1s, 1s}) groups.push_back(hr::ThreadRank::group(3, {timeout}));
  std::barrier together(3);
  on_ranks(3, [&](const hr::ThreadRank& me) {
    Context own(test_options());
    std::size_t next = 0;
    Conformance checks(own, {"threads", [&](const hr::CollectiveOptions&) { return groups.at(next++)[me.rank()]; }});
    checks.check_calls();
    checks.check_training();
    checks.check_failures(1s, [&] { together.arrive_and_wait(); });
    return 0;
  });
}

TEST_F(Processes, TwoGroupsOfOneJobTrainAtOnce) {
  const int colour = hr::Mpi(MPI_COMM_WORLD).rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &half);
  const hr::Mpi group(half);
  const hr::Settings settings = settings_for_tested({{"max_depth", colour == 0 ? "3" : "7"}});
  const Table table = Table::random({.features = 5 + colour, .seed = 1U + colour});

  // The caller's own messages are its own, whatever their tag.
  int sent = 42, received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&sent, 1, MPI_INT, (group.rank() + 1) % group.size(), 0, half, &request);
  const hr::Forest forest = hr::make_booster<Tested>(settings, {group})
                                ->fit(table
                                          .select([&] {
                                            std::vector<Index> rows;
                                            for (Index row = group.rank(); row < table.rows(); row += group.size())
                                              rows.push_back(row);
                                            return rows;
                                          }())
                                          .dataset());
  MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, 0, half, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, 42);
  EXPECT_TRUE(forest == alone_on_the_cpu(settings, table.dataset()));
  MPI_Comm_free(&half);
}

TEST_F(Processes, MpiTellsThePeersWhyARankAborted) {
  const hr::AnyCollective group = over_mpi({});
  if (group.rank() == 2) group.abort("its disk is full");
  std::int64_t number = 0;
  EXPECT_TRUE(raises<hr::CollectiveError>({"rank 2 aborted: its disk is full"},
                                          [&] { group.all_reduce({&number, 1}, hr::Reduction::sum); }));
  EXPECT_REFUSED(hr::Mpi(MPI_COMM_NULL), "MPI_COMM_NULL");
  EXPECT_REFUSED(hr::Mpi(MPI_COMM_WORLD, {0ms}), "collective_timeout");
}

#ifdef HEDGEROW_WITH_GLOO

TEST_F(Processes, GlooSurvivesCallsThatDiffer) {
  const hr::AnyCollective group = over_gloo({20s});
  std::vector<std::int64_t> numbers(group.rank() == 2 ? 2 : 1);
  EXPECT_TRUE(raises<hr::CollectiveError>({"rank"}, [&] { group.all_reduce(numbers, hr::Reduction::sum); }));
}

TEST_F(Processes, GlooMeetsThroughAnAllGather) {
  hr::DeviceContext<hr::Cpu> host;
  const hr::Team world(host, over_mpi({20s}));
  hr::GatheringStore store([&](const std::string& mine) {
    std::vector<std::string> all;
    for (const auto& texts : world.all_gather_texts({mine})) all.push_back(texts[0]);
    return all;
  });
  const int size = world.collective().size();
  const hr::Team group(host, hr::Gloo(store, {world.collective().rank(), size, "127.0.0.1", 20s}));
  EXPECT_EQ(group.all_reduce(2, hr::Reduction::sum), 2 * size);
}

TEST_F(Processes, GlooRefusesAMeetingThatCannotWork) {
  MapStore store;
  EXPECT_REFUSED(hr::Gloo(store, {0, 2}), "address");
  EXPECT_REFUSED(hr::Gloo(store, {2, 2, "127.0.0.1"}), "no rank 2");
  EXPECT_TRUE(raises<hr::CollectiveError>({"timed out", "store"}, [&] { hr::Gloo(store, {0, 2, "127.0.0.1", 20ms}); }));
  EXPECT_REFUSED(hr::Gloo(store, {0, 2, "127.0.0.1"}), "already has");
  EXPECT_REFUSED(hr::Gloo(store, {1, 3, "127.0.0.1"}), "expects 3 ranks", "rank 0 expects 2");
}

TEST_F(Processes, GlooRefusesLoopbackBetweenHosts) {
  MapStore store;
  store.set("size_1", "2\n" + hr::detail::ListeningAddress{"127.0.1.1", "its name", "far", "another"}.text());
  EXPECT_REFUSED(hr::Gloo(store, {0, 2, "127.0.0.1", 20s}), "loopback", "(far)", "GLOO_SOCKET_IFNAME");
}

TEST_F(Processes, GlooListensOnTheInterfaceThatTheEnvironmentNames) {
  setenv("GLOO_SOCKET_IFNAME", "absent0", 1);
  EXPECT_REFUSED(hr::Gloo(MapStore(), {0, 1, "127.0.0.1"}), "rank 0", "GLOO_SOCKET_IFNAME=absent0");
  setenv("GLOO_SOCKET_IFNAME", "lo", 1);
  EXPECT_EQ(hr::Gloo(MapStore(), {0, 1, "a name that is never looked up"}).size(), 1);
  unsetenv("GLOO_SOCKET_IFNAME");
}

#endif

}  // namespace transports_test

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): the job ends with its message
  const MpiJob job;
  testing::InitGoogleTest(&count, words);
  return RUN_ALL_TESTS();
}
