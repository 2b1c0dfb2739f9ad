// What only NCCL does. It joins transports_test.cpp, and runs with it.
#include <filesystem>
#include <thread>

#include "support/ranks/conformance.hpp"
#include "support/ranks/transports.hpp"

namespace nccl_test {

class NcclRanks : public OnBackend {
 protected:
  ncclUniqueId shared_id() {
    ncclUniqueId id = world.rank() == 0 ? hr::Nccl::unique_id() : ncclUniqueId{};
    world.broadcast(std::as_writable_bytes(std::span<ncclUniqueId>(&id, 1)), 0);
    return id;
  }

  Index count_ranks(const hr::AnyCollective& group) {
    return hr::Team(context(), group).all_reduce(1, hr::Reduction::sum);
  }

  hr::Mpi world{MPI_COMM_WORLD};
};

TEST_F(NcclRanks, StartFromAUniqueId) {
  EXPECT_EQ(count_ranks(hr::Nccl(context(), shared_id(), world.rank(), world.size())), world.size());
}

TEST_F(NcclRanks, LeaveABorrowedCommunicatorToItsOwner) {
  const auto binding = context().bind();
  ncclComm_t communicator = nullptr;
  ASSERT_EQ(ncclCommInitRank(&communicator, world.size(), shared_id(), world.rank()), ncclSuccess);
  for (int use = 0; use < 2; ++use) EXPECT_EQ(count_ranks(hr::Nccl(context(), communicator)), world.size());
  EXPECT_EQ(ncclCommDestroy(communicator), ncclSuccess);
  EXPECT_REFUSED(hr::Nccl(context(), ncclComm_t{}), "null");
}

TEST_F(NcclRanks, OnOneGpuAllRaiseTheSameErrorWithoutNccl) {
  const char* own = std::getenv("NCCL_HOSTID");
  const std::string host_id = own != nullptr ? own : "";
  if (world.rank() != 1) unsetenv("NCCL_HOSTID");
  if (world.rank() == 1) setenv("NCCL_HOSTID", "elsewhere", 1);
  Context first({.ordinal = 0});
  std::string message;
  try {
    const hr::Nccl refused(first, world);
  } catch (const hr::InputError& error) {
    message = error.what();
  }
  own != nullptr ? setenv("NCCL_HOSTID", host_id.c_str(), 1) : unsetenv("NCCL_HOSTID");

  for (const char* part :
       {"rank 0: host ", "rank 2: host ", "cuda:0, GPU-", "CUDA_VISIBLE_DEVICES", "Open MPI", "Staged"}) {
    EXPECT_NE(message.find(part), std::string::npos) << part << " is not in: " << message;
  }
  EXPECT_EQ(message.find("rank 1"), std::string::npos);
  EXPECT_EQ(message.find(hr::join("process ", getpid(), ",")) != std::string::npos, world.rank() != 1);
  EXPECT_NO_THROW(hr::Team(context(), world).agree_on({message}, "messages"));
}

/// As Spark's CrossValidator does it.
TEST_F(NcclRanks, FoldsFromFreshThreadsKeepTheirDeviceAndLeakNothing) {
  const auto count_in = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  const auto held = [&] {
    const auto binding = context().bind();
    cudaDeviceSynchronize();
    MPI_Barrier(MPI_COMM_WORLD);  // the ranks may share the GPU, which nothing else may be using
    std::size_t free = 0, total = 0;
    cudaMemGetInfo(&free, &total);
    MPI_Barrier(MPI_COMM_WORLD);
    return std::tuple(total - free, count_in("/proc/self/task"), count_in("/proc/self/fd"));
  };
  const hr::Settings settings = settings_for_tested({});
  const hr::detail::Driver driver;
  decltype(held()) after_first;
  for (int fold = 0; fold < 4; ++fold) {
    const Table table = Table::random({.seed = 1U + fold});
    std::thread([&] {
      hr::Ranks<Tested> ranks{world, [&](hr::Cuda& gpu) { return hr::Nccl(gpu, world); }};
      auto booster = hr::make_booster<Tested>(settings, ranks);
      const hr::Forest forest = booster->fit(table.shards(world.size())[world.rank()].dataset());
      EXPECT_TRUE(forest == alone_on_the_cpu(settings, table.dataset()));
      EXPECT_EQ(booster->description(), context().backend().description());
      EXPECT_EQ(booster->memory_use().current, 0U);
      booster.reset();
      EXPECT_EQ(driver.current(), nullptr) << "the thread had no driver context, and must be left with none";
    }).join();
    if (fold == 0) after_first = held();
  }
  EXPECT_EQ(held(), after_first) << "GPU bytes, threads and files";
}

}  // namespace nccl_test
