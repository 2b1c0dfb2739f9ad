// Ranks that are MPI processes. This header needs MPI 3: link hedgerow::mpi.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <mpi.h>

#include <hedgerow/collective/collective.hpp>
#include <hedgerow/collective/detail/deadline.hpp>

namespace hedgerow::inline v1 {

/// A host collective. It never initialises, finalises or aborts MPI, and calls it only on the thread that calls this.
/// Copies share one state.
class Mpi {
 public:
  /// Collective. It talks on a duplicate of the communicator, so the caller's own messages cannot meet its.
  explicit Mpi(MPI_Comm communicator, const CollectiveOptions& options = {}) : state_(std::make_shared<State>()) {
    detail::check_timeout(options);
    require(running(), "MPI is not running: call MPI_Init first, and MPI_Finalize last");
    require(communicator != MPI_COMM_NULL, "this process is not in the communicator, which is MPI_COMM_NULL");
    int between_groups = 0;
    MPI_Comm_test_inter(communicator, &between_groups);
    require(between_groups == 0, "an intercommunicator cannot train: merge it with MPI_Intercomm_merge");
    state_->timeout = options.timeout;
    MPI_Comm_rank(communicator, &state_->rank);
    MPI_Comm_size(communicator, &state_->size);
    complete("connecting", [&](MPI_Request* request) { return MPI_Comm_idup(communicator, &lent().own, request); });
    MPI_Comm_set_errhandler(lent().own, MPI_ERRORS_RETURN);
    state_->connected = true;
  }

  CollectiveTraits traits() const { return {}; }
  int rank() const { return state_->rank; }
  int size() const { return state_->size; }

  void all_reduce(std::span<std::int64_t> numbers, Reduction how) {
    MPI_Op operation = how == Reduction::sum ? MPI_SUM : how == Reduction::min ? MPI_MIN : MPI_MAX;
    in_pieces(std::as_writable_bytes(numbers), [&](std::span<std::byte> piece, std::size_t) {
      const auto count = static_cast<int>(piece.size() / sizeof(std::int64_t));
      const std::byte *in = hold(piece), *out = room(piece.size());
      complete("all_reduce", [&](MPI_Request* request) {
        return MPI_Iallreduce(in, lent().out.data(), count, MPI_INT64_T, operation, lent().own, request);
      });
      std::copy_n(out, piece.size(), piece.data());
    });
  }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
    detail::check_gather(mine, all, size());
    in_pieces(mine, [&](std::span<const std::byte> piece, std::size_t offset) {
      const auto count = static_cast<int>(piece.size());
      const std::byte *in = hold(piece), *out = room(piece.size() * size());
      complete("all_gather", [&](MPI_Request* request) {
        return MPI_Iallgather(in, count, MPI_BYTE, lent().out.data(), count, MPI_BYTE, lent().own, request);
      });
      for (int peer = 0; peer < size(); ++peer) {
        std::copy_n(out + peer * piece.size(), piece.size(), all.data() + peer * mine.size() + offset);
      }
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) {
    detail::check_root(root, size());
    in_pieces(bytes, [&](std::span<std::byte> piece, std::size_t) {
      std::byte* held = hold(piece);
      complete("broadcast", [&](MPI_Request* request) {
        return MPI_Ibcast(held, static_cast<int>(piece.size()), MPI_BYTE, root, lent().own, request);
      });
      std::copy_n(held, piece.size(), piece.data());
    });
  }

  /// Sends the reason to every peer, which looks for it while it waits.
  void abort(std::string_view reason) {
    if (!state_->failure.empty()) return;
    lent().farewell = state_->failure = join("rank ", rank(), " aborted: ", reason.substr(0, longest_reason));
    for (int peer = 0; peer < size(); ++peer) {
      if (peer == rank()) continue;
      const std::string& text = lent().farewell;
      MPI_Request& request = lent().farewells.emplace_back();
      if (MPI_Isend(text.data(), static_cast<int>(text.size()), MPI_CHAR, peer, 0, lent().own, &request) == MPI_SUCCESS)
        MPI_Request_free(&request);
    }
  }

 private:
  static constexpr std::size_t longest_reason = 2000;  // short enough to be sent without waiting for the receiver
  static constexpr std::size_t piece_bytes = 1 << 20;  // MPI counts in int, and this much stays in the cache

  /// All that MPI may write or read. A call that has timed out cannot be cancelled, so it must never have the caller's
  /// memory, and after a failure this is never freed.
  struct Lent {
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Request pending = MPI_REQUEST_NULL;
    std::vector<MPI_Request> farewells;
    std::vector<std::byte> in, out;
    std::string farewell;
  };

  struct State {
    ~State() {
      if (!failure.empty()) {
        std::ignore = lent.release();
      } else if (connected && running()) {
        MPI_Comm_free(&lent->own);
      }
    }

    int rank = 0, size = 1;
    bool connected = false;
    std::chrono::milliseconds timeout{};
    std::string failure;
    std::unique_ptr<Lent> lent = std::make_unique<Lent>();
  };

  static bool running() {
    int initialised = 0, finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised != 0 && finalised == 0;
  }

  Lent& lent() const { return *state_->lent; }

  std::byte* hold(std::span<const std::byte> bytes) const {
    lent().in.assign(bytes.begin(), bytes.end());
    return lent().in.data();
  }

  std::byte* room(std::size_t bytes) const {
    lent().out.resize(std::max(lent().out.size(), bytes));
    return lent().out.data();
  }

  template <class Byte, class Call>
  void in_pieces(std::span<Byte> bytes, Call call) {
    if (!state_->failure.empty()) throw CollectiveError(state_->failure);
    for (std::size_t offset = 0; offset < bytes.size(); offset += piece_bytes) {
      call(bytes.subspan(offset, std::min(piece_bytes, bytes.size() - offset)), offset);
    }
  }

  /// A blocking call could not time out, so each is started and then polled.
  template <class Start>
  void complete(std::string_view call, Start start) {
    check(start(&lent().pending), call);
    for (const detail::Deadline deadline(state_->timeout);; deadline.pause()) {
      int done = 0;
      check(MPI_Test(&lent().pending, &done, MPI_STATUS_IGNORE), call);
      if (done != 0) return;
      if (state_->connected && deadline.long_wait()) look_for_farewell();
      if (deadline.has_passed()) fail(detail::timed_out(rank(), state_->timeout, call));
    }
  }

  void look_for_farewell() {
    int found = 0, letters = 0;
    MPI_Status status{};
    check(MPI_Iprobe(MPI_ANY_SOURCE, 0, lent().own, &found, &status), "waiting");
    if (found == 0) return;
    MPI_Get_count(&status, MPI_CHAR, &letters);
    std::string text(letters, ' ');
    check(MPI_Recv(text.data(), letters, MPI_CHAR, status.MPI_SOURCE, 0, lent().own, MPI_STATUS_IGNORE), "waiting");
    fail(text);
  }

  void check(int status, std::string_view call) {
    if (status == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING];
    int letters = 0;
    MPI_Error_string(status, text, &letters);
    fail(join("MPI failed on rank ", rank(), " in ", call, ": ", std::string_view(text, letters)));
  }

  [[noreturn]] void fail(const std::string& message) {
    state_->failure = message;
    throw CollectiveError(message);
  }

  std::shared_ptr<State> state_;
};

}  // namespace hedgerow::inline v1
