// A peer that dies just before Gloo writes to it. A real death seldom hits that moment, so `writev` is replaced here.
#include <atomic>
#include <csignal>
#include <future>

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <hedgerow/collective/gloo.hpp>

#include "support/ranks/map_store.hpp"

namespace hr = hedgerow;
using namespace std::chrono_literals;

namespace {

enum class Writer : std::uint8_t { nobody, caller, gloo };

std::atomic<Writer> broken_for = Writer::nobody;
thread_local Writer this_writer = Writer::gloo;

bool blocks_sigpipe() {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, SIGPIPE) == 1;
}

/// Gloo's thread sends what was waiting for the peer, which one rank or the other soon has to.
void reduce_for_a_while(hr::Gloo& gloo) {
  std::vector<std::int64_t> numbers(1000);
  for (int call = 0; call < 1000; ++call) gloo.all_reduce(numbers, hr::Reduction::sum);
}

void expect_errors_when_writes_break_for(Writer writer) {
  std::signal(SIGPIPE, SIG_DFL);  // whatever the test's runner left
  broken_for = Writer::nobody;
  MapStore store;
  std::atomic<int> connected = 0;
  const auto run = [&](int rank) {
    this_writer = Writer::caller;
    hr::Gloo gloo(store, {rank, 2, "127.0.0.1", 5s});
    if (++connected == 2) broken_for = writer;
    EXPECT_THROW(reduce_for_a_while(gloo), hr::CollectiveError);
    EXPECT_FALSE(blocks_sigpipe());
  };
  std::future<void> other = std::async(std::launch::async, run, 1);
  run(0);
  other.get();
}

TEST(BrokenPipe, OnTheCallersThreadIsAnError) { expect_errors_when_writes_break_for(Writer::caller); }
TEST(BrokenPipe, OnGloosThreadIsAnError) { expect_errors_when_writes_break_for(Writer::gloo); }

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" ssize_t writev(int socket, const iovec* pieces, int count) {
  if (this_writer == broken_for) shutdown(socket, SHUT_WR);
  return syscall(SYS_writev, socket, pieces, count);
}
