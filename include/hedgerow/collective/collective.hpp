// How ranks talk to one another, and the transport for a rank that is alone.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include <hedgerow/core/detail/wrapping.hpp>
#include <hedgerow/core/messages.hpp>
#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1 {

/// How an all-reduce combines numbers.
enum class Reduction {
  sum,
  min,
  max,
};

/// What a trainer must know to call a collective.
struct CollectiveTraits {
  Memory memory = Memory::host;  ///< Where its buffers must be.
  bool stream_ordered = false;   ///< Whether calls are queued on the context's stream, rather than done on return.
};

/// What the transports have in common.
struct CollectiveOptions {
  std::chrono::milliseconds timeout = std::chrono::minutes(5);  ///< How long a call waits for the other ranks.
};

// clang-format off
/// Carries messages between ranks. Every rank makes the same calls in the same order, with buffers of the same length.
/// One for host memory also serves a GPU.
///
///     CollectiveTraits traits() const;
///     int rank() const;  // from 0
///     int size() const;  // the number of ranks
///     // Combines the ranks' numbers in place, by sum, min or max. They are integers, so the order cannot matter.
///     void all_reduce(std::span<std::int64_t> numbers, Reduction how);
///     // Writes all the ranks' bytes, in rank order.
///     void all_gather(std::span<const std::byte> mine, std::span<std::byte> all);
///     void broadcast(std::span<std::byte> bytes, int root);
///     // Is called by one rank alone, and does not throw. It makes the others' present and later calls raise a
///     // CollectiveError, as a timeout does.
///     void abort(std::string_view reason);
///
/// A collective that is stream-ordered needs one more member.
///
///     // Raises a CollectiveError if a call failed after it had returned. It is asked once the stream has been waited
///     // for.
///     void confirm();
template <class CollectiveT>
concept Collective =
  requires(CollectiveT c) { { c.traits() } -> std::same_as<CollectiveTraits>; } &&
  requires(CollectiveT c) { { c.rank() } -> std::same_as<int>; } &&
  requires(CollectiveT c) { { c.size() } -> std::same_as<int>; } &&
  requires(CollectiveT c, std::span<std::int64_t> numbers, Reduction how) { c.all_reduce(numbers, how); } &&
  requires(CollectiveT c, std::span<const std::byte> mine, std::span<std::byte> all) { c.all_gather(mine, all); } &&
  requires(CollectiveT c, std::span<std::byte> bytes, int root) { c.broadcast(bytes, root); } &&
  requires(CollectiveT c, std::string_view reason) { c.abort(reason); };
// clang-format on

namespace detail {

template <class CollectiveT>
concept Confirms = requires(CollectiveT collective) { collective.confirm(); };

inline std::int64_t combine(std::int64_t a, std::int64_t b, Reduction how) {
  if (how == Reduction::sum) return a + b;
  return (a < b) == (how == Reduction::min) ? a : b;
}

inline void check_timeout(const CollectiveOptions& options) {
  constexpr std::chrono::milliseconds longest = std::chrono::hours(24 * 20);  // Gloo counts milliseconds in an int
  require(options.timeout.count() > 0 && options.timeout <= longest, "a collective_timeout of ",
          options.timeout.count(), " ms is out of range: use from 1 ms to 20 days");
}

inline void check_traits(CollectiveTraits traits, bool confirms) {
  require(confirms || !traits.stream_ordered,
          "a stream-ordered collective needs confirm(), to report a call that fails after it has returned");
}

inline void check_rank(int rank, int size) {
  require(rank >= 0 && rank < size, "there is no rank ", rank, " in a group of ", size, ": count from 0");
}

inline void check_root(int root, int size) {
  require(root >= 0 && root < size, "broadcast from rank ", root, " in a group of ", size);
}

inline void check_gather(std::span<const std::byte> mine, std::span<std::byte> all, int size) {
  require(all.size() == mine.size() * size, "all_gather needs ", mine.size() * size, " bytes, not ", all.size());
}

}  // namespace detail

/// The collective of a rank that is alone.
struct SingleRank {
  CollectiveTraits traits() const { return {}; }
  int rank() const { return 0; }
  int size() const { return 1; }
  void all_reduce(std::span<std::int64_t>, Reduction) {}
  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
    if (!mine.empty()) std::memmove(all.data(), mine.data(), mine.size());
  }
  void broadcast(std::span<std::byte>, int) {}
  void abort(std::string_view) {}
};

/// Holds any collective; copies share it. Components take this, so none is compiled again for another transport.
class AnyCollective {
 public:
  AnyCollective() { hold(SingleRank{}); }

  /// Takes the collective. One that is stream-ordered and has no `confirm` is an InputError.
  template <detail::OtherClassThan<AnyCollective> CollectiveT>
  AnyCollective(CollectiveT collective) {
    using Checked [[maybe_unused]] = MustBeCollective<CollectiveT>;
    if constexpr (Collective<CollectiveT>) {
      detail::check_traits(collective.traits(), detail::Confirms<CollectiveT>);
      hold(std::move(collective));
    }
  }

  CollectiveTraits traits() const { return held_->traits(); }
  int rank() const { return held_->rank(); }
  int size() const { return held_->size(); }
  void all_reduce(std::span<std::int64_t> numbers, Reduction how) const { held_->all_reduce(numbers, how); }
  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) const { held_->all_gather(mine, all); }
  void broadcast(std::span<std::byte> bytes, int root) const { held_->broadcast(bytes, root); }
  void confirm() const { held_->confirm(); }
  void abort(std::string_view reason) const { held_->abort(reason); }

 private:
  template <Collective CollectiveT>
  struct MustBeCollective {};

  struct Interface {
    virtual ~Interface() = default;
    virtual CollectiveTraits traits() = 0;
    virtual int rank() = 0;
    virtual int size() = 0;
    virtual void all_reduce(std::span<std::int64_t>, Reduction) = 0;
    virtual void all_gather(std::span<const std::byte>, std::span<std::byte>) = 0;
    virtual void broadcast(std::span<std::byte>, int) = 0;
    virtual void confirm() = 0;
    virtual void abort(std::string_view) = 0;
  };

  template <class CollectiveT>
  struct Holder final : Interface {
    explicit Holder(CollectiveT collective) : held(std::move(collective)) {}
    CollectiveTraits traits() override { return held.traits(); }
    int rank() override { return held.rank(); }
    int size() override { return held.size(); }
    void all_reduce(std::span<std::int64_t> numbers, Reduction how) override { held.all_reduce(numbers, how); }
    void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) override { held.all_gather(mine, all); }
    void broadcast(std::span<std::byte> bytes, int root) override { held.broadcast(bytes, root); }
    void confirm() override {
      if constexpr (detail::Confirms<CollectiveT>) held.confirm();
    }
    void abort(std::string_view reason) override { held.abort(reason); }
    CollectiveT held;
  };

  template <class CollectiveT>
  void hold(CollectiveT collective) {
    owner_ = detail::share(Holder<CollectiveT>(std::move(collective)));
    held_ = static_cast<Holder<CollectiveT>*>(owner_.get());
  }

  std::shared_ptr<void> owner_;
  Interface* held_ = nullptr;
};

}  // namespace hedgerow::inline v1
