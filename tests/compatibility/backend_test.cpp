#include <functional>
#include <thread>

#include <hedgerow/collective/staged.hpp>
#include <hedgerow/collective/threads.hpp>

#include "support.hpp"

namespace compatibility {

struct InTurn {
  int size() const { return 2; }
  void run(int count, const std::function<void(int)>& job) const {
    while (count-- > 0) job(count);
  }
};

struct Aligned {
  void* allocate(std::size_t bytes) { return ::operator new(bytes, std::align_val_t{64}); }
  void deallocate(void* pointer, std::size_t) { ::operator delete(pointer, std::align_val_t{64}); }
};

static_assert(Backend<Cpu> && Executor<InTurn> && Allocator<Aligned> && Collective<SingleRank>);

TEST(Backends, Primitives) {
  DeviceContext<Cpu> context({.threads = 0,
                              .executor = AnyExecutor(InTurn{}),
                              .allocator = AnyAllocator<>(Aligned{}),
                              .vectors = Vectors::portable});
  [[maybe_unused]] const auto binding = context.bind();
  Cpu& cpu = context.backend();
  EXPECT_TRUE(cpu.workers() == 2 && cpu.vectors() != Vectors::avx2 && cpu.vectors() != Vectors::avx512);
  EXPECT_FALSE(cpu.description().empty());

  const AnyExecutor executor = InTurn{};
  int calls = 0;
  executor.run(executor.size(), [&](int) { ++calls; });
  EXPECT_EQ(calls, 2);

  Buffer<std::uint32_t, Cpu> keys(context, 2), sums(context);
  keys.extend(3);
  sums.reset(4);
  context.check_placement(keys.data(), Cpu::memory, "keys");
  context.fill(keys.span(), 9);
  context.for_each(3, [&](Index item) { Cpu::atomic_min(keys.data() + item, static_cast<std::uint32_t>(3 - item)); });
  context.exclusive_scan(3, [&](Index item) { return keys.data()[item]; }, sums.data());
  context.sort(keys.span(), sums.span().first(3));
  EXPECT_EQ(context.download(sums.span()), (std::vector<std::uint32_t>{5, 3, 0, 6}));
  EXPECT_EQ(context.download(sums.data()), 5U);
  context.for_each_share(3, [&](Share share) {
    for (Index item = share.begin; item < share.end; item += share.step) Cpu::atomic_add(keys.data(), 1U);
    Cpu::atomic_max(keys.data() + 1, 7U);
  });
  context.copy(keys.data(), 3, sums.data());
  context.synchronize();
  keys.swap(sums);
  EXPECT_EQ(context.reduce(keys.size(), [&](Index item) { return keys.data()[item]; }, std::plus<>(), 0U), 20U);
  const MemoryUse use = cpu.memory_use();
  EXPECT_TRUE(use.current >= keys.span().size_bytes() && keys.capacity() >= keys.size() && use.peak >= use.current);
}

void take_part(const AnyCollective& collective) {
  DeviceContext<Cpu> context({.threads = 1});
  const Staged staged(context, collective);
  const Team team(context, staged);
  const CollectiveTraits traits = team.collective().traits();
  EXPECT_TRUE(traits.memory == team.context().memory && !traits.stream_ordered && !team.alone());
  const int rank = collective.rank();
  EXPECT_EQ(team.all_reduce(rank, Reduction::sum), collective.size() - 1);
  EXPECT_EQ(team.all_reduce(rank, Reduction::min) + 1, team.all_reduce(rank, Reduction::max));
  std::int64_t ones[] = {1};
  team.all_reduce(ones, Reduction::sum, Memory::host);
  EXPECT_EQ(ones[0], 2);
  EXPECT_EQ(team.all_gather({rank}), (std::vector<std::int64_t>{0, 1}));
  EXPECT_EQ(team.all_gather_texts({"a"}).at(1), team.agree_on({"a"}, "letters"));
  EXPECT_EQ(team.sum(3, [](Index) { return Real(1); }), 6);
  auto byte = static_cast<std::byte>(rank);
  collective.broadcast({&byte, 1}, 1);
  EXPECT_EQ(byte, std::byte{1});
  const auto fail = [] { throw InputError("no"); };
  EXPECT_THROW(team.abort_on_error([&] { team.agree(fail); }), RaisedOnAll);
  EXPECT_THROW(team.on_all(fail), InputError);
  team.confirm();
}

TEST(Backends, Ranks) {
  std::vector<ThreadRank> ranks = ThreadRank::group(2, CollectiveOptions{.timeout = std::chrono::seconds(60)});
  std::thread other(take_part, ranks[1]);
  take_part(ranks[0]);
  other.join();
  ranks[1].abort("enough");
  EXPECT_THROW(ranks[0].all_reduce({}, Reduction::sum), CollectiveError);
}

}  // namespace compatibility
