// Ranks that meet through a key-value store and then talk over TCP. This header needs Gloo: link hedgerow::gloo.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdlib>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <gloo/allgather.h>
#include <gloo/allreduce.h>
#include <gloo/broadcast.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/store.h>
#include <gloo/transport/tcp/device.h>
#include <sched.h>

#include <hedgerow/collective/collective.hpp>
#include <hedgerow/collective/detail/deadline.hpp>
#include <hedgerow/collective/detail/listening_address.hpp>
#include <hedgerow/collective/detail/pipe_guard.hpp>

namespace hedgerow::inline v1 {

/// Where Gloo's ranks meet: what one rank sets, all can get. Each group of ranks needs a store, or a prefix in one,
/// that has not been used.
///
///     void set(const std::string& key, const std::string& value);  // the value may hold any bytes
///     // Does not wait. It gives nothing until the key is set, and then the whole value.
///     std::optional<std::string> get(const std::string& key);
template <class StoreT>
concept KeyValueStore = requires(StoreT store, const std::string& key, const std::string& value) {
  store.set(key, value);
  { store.get(key) } -> std::same_as<std::optional<std::string>>;
};

/// A store for ranks that have an all-gather instead, such as Spark's. It serves only a Gloo's constructor, where all
/// ranks set as many keys.
class GatheringStore {
 public:
  /// Collective: gives every rank's text, which may hold any bytes.
  using Gather = std::function<std::vector<std::string>(const std::string& mine)>;

  explicit GatheringStore(Gather gather) : gather_(std::move(gather)) {}

  /// Collective.
  void set(const std::string& key, const std::string& value) {
    for (const std::string& entry : gather_(join(key, "\n", value))) {
      const std::size_t end = entry.find('\n');
      values_[entry.substr(0, end)] = entry.substr(end + 1);
    }
  }

  /// Gives nothing if no rank has set the key.
  std::optional<std::string> get(const std::string& key) const {
    return values_.contains(key) ? std::optional(values_.at(key)) : std::nullopt;
  }

 private:
  Gather gather_;
  std::map<std::string, std::string> values_;
};

/// A rank's place in its group.
struct GlooOptions {
  int rank = 0;  ///< From 0.
  int size = 1;
  /// This rank's host name or IP address, on which it listens. There is no default. If GLOO_SOCKET_IFNAME is set, it
  /// listens on that network interface instead.
  std::string address = {};
  std::chrono::milliseconds timeout = CollectiveOptions{}.timeout;  ///< As in CollectiveOptions.
};

namespace detail {

/// Gloo leaves the waiting to the store. It may keep this, but does not call it once the ranks are connected.
template <KeyValueStore StoreT>
class WaitingStore final : public gloo::rendezvous::Store {
 public:
  WaitingStore(StoreT& store, const GlooOptions& options) : store_(&store), options_(&options) {}

  void set(const std::string& key, const std::vector<char>& value) override {
    require(!store_->get(key), "the store already has the key '", key, "': give each group of ranks a new store, and ",
            "each rank its own number");
    store_->set(key, std::string(value.begin(), value.end()));
  }

  std::vector<char> get(const std::string& key) override {
    for (const Deadline deadline(options_->timeout); !deadline.has_passed();) {
      if (const auto value = store_->get(key)) return {value->begin(), value->end()};
      std::this_thread::sleep_for(std::chrono::milliseconds(5));  // the store may be a busy server
    }
    throw CollectiveError(timed_out(options_->rank, options_->timeout, join("the store for the key '", key, "'")));
  }

  using Store::wait;
  void wait(const std::vector<std::string>& keys) override {
    for (const std::string& key : keys) get(key);
  }

 private:
  StoreT* store_;
  const GlooOptions* options_;
};

/// Gloo's own thread spins on a lock that it has just interrupted the caller in holding. As a batch thread it does not
/// interrupt, which made short calls seven times as fast on busy cores. It takes the policy of the thread that starts
/// it.
inline std::shared_ptr<gloo::transport::Device> open_gloo_device(const std::string& address) {
  const auto open = [&] {
#ifdef SCHED_BATCH
    const sched_param priority{};
    sched_setscheduler(0, SCHED_BATCH, &priority);
#endif
    gloo::transport::tcp::attr place;
    place.hostname = address;
    return gloo::transport::tcp::CreateDevice(place);
  };
  return std::async(std::launch::async, open).get();
}

}  // namespace detail

/// A host collective. Gloo neither authenticates nor encrypts, so use it on a network that you trust. Copies share one
/// state.
class Gloo {
 public:
  /// Collective. The store is not used afterwards.
  template <KeyValueStore StoreT>
  Gloo(StoreT&& store, const GlooOptions& options) : state_(std::make_shared<State>()) {
    detail::check_timeout(CollectiveOptions{options.timeout});
    detail::check_rank(options.rank, options.size);
    require(!options.address.empty(), "Gloo needs an address to listen on: give this host's name, or 127.0.0.1 ",
            "if all ranks are on it");
    state_->rank = options.rank;
    state_->size = options.size;
    guarded("connecting", [&] {
      const auto waiting = std::make_shared<detail::WaitingStore<std::remove_reference_t<StoreT>>>(store, options);
      const auto mine = detail::ListeningAddress::of_this_process(options.address, std::getenv("GLOO_SOCKET_IFNAME"));
      detail::check_reachable(meet(*waiting, mine));
      auto device = detail::open_gloo_device(mine.address);
      state_->context = std::make_shared<gloo::rendezvous::Context>(options.rank, options.size);
      state_->context->setTimeout(options.timeout);
#ifdef GLOO_SHARED_STORE  // since April 2025
      state_->context->connectFullMesh(waiting, device);
#else
      state_->context->connectFullMesh(*waiting, device);
#endif
    });
  }

  CollectiveTraits traits() const { return {}; }
  int rank() const { return state_->rank; }
  int size() const { return state_->size; }

  void all_reduce(std::span<std::int64_t> numbers, Reduction how) {
    in_step("all_reduce", 3 * static_cast<Index>(how), numbers.size_bytes(), [&] { reduce(numbers, how); });
  }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
    detail::check_gather(mine, all, size());
    in_step("all_gather", 1, mine.size(), [&] { gather(mine, all); });
  }

  void broadcast(std::span<std::byte> bytes, int root) {
    detail::check_root(root, size());
    in_step("broadcast", 3 * Index{root} + 2, bytes.size(), [&] {
      gloo::BroadcastOptions call(state_->context);
      call.setOutput(bytes.data(), bytes.size());
      call.setRoot(root);
      gloo::broadcast(call);
    });
  }

  /// Closes the connections, which the peers see at once. The reason stays on this rank.
  void abort(std::string_view reason) { close(join("rank ", rank(), " aborted: ", reason)); }

 private:
  struct State {
    int rank = 0, size = 1;
    std::shared_ptr<gloo::rendezvous::Context> context;
    std::string failure;
  };

  /// Every rank's address. They must agree on their number, since Gloo reads a peer's entry by the size that it
  /// expects.
  std::vector<detail::ListeningAddress> meet(gloo::rendezvous::Store& store,
                                             const detail::ListeningAddress& address) const {
    const std::string mine = join(size(), "\n", address.text());
    store.set(join("size_", rank()), {mine.begin(), mine.end()});
    std::vector<detail::ListeningAddress> addresses;
    for (int peer = 0; peer < size(); ++peer) {
      const std::vector<char> bytes = store.get(join("size_", peer));
      const std::string_view theirs(bytes.data(), bytes.size()), expected = theirs.substr(0, theirs.find('\n'));
      require(expected == join(size()), "rank ", rank(), " expects ", size(), " ranks, but rank ", peer, " expects ",
              expected, ": give every rank the same size");
      addresses.push_back(detail::ListeningAddress::parse(theirs.substr(theirs.find('\n') + 1)));
    }
    return addresses;
  }

  void gather(std::span<const std::byte> mine, std::span<std::byte> all) const {
    std::ranges::copy(mine, all.data() + rank() * mine.size());
    gloo::AllgatherOptions call(state_->context);
    call.setOutput(all.data(), all.size());
    gloo::allgather(call);
  }

  void reduce(std::span<std::int64_t> numbers, Reduction how) const {
    using Combine = void (*)(void*, const void*, const void*, std::size_t);
    const Combine sum = gloo::sum<std::int64_t>, least = gloo::min<std::int64_t>, most = gloo::max<std::int64_t>;
    gloo::AllreduceOptions call(state_->context);
    call.setOutput(numbers.data(), numbers.size());
    call.setReduceFunction(how == Reduction::sum ? sum : how == Reduction::min ? least : most);
    gloo::allreduce(call);
  }

  /// Buffers of unequal lengths would make Gloo end the process, so the ranks first compare their calls. Modulo 3,
  /// `kind` says which function is called, and the quotient is its reduction or its root.
  template <class Call>
  void in_step(std::string_view name, std::int64_t kind, std::size_t bytes, Call call) {
    guarded(name, [&] {
      const std::array<std::int64_t, 2> mine = {kind, static_cast<std::int64_t>(bytes)};
      std::vector<std::array<std::int64_t, 2>> all(size());
      gather(std::as_bytes(std::span<const std::int64_t>(mine)),
             std::as_writable_bytes(std::span<std::array<std::int64_t, 2>>(all)));
      if (std::ranges::count(all, mine) != size()) {
        throw CollectiveError(join("ranks are out of step: rank ", rank(), " called ", name, " on ", bytes,
                                   " bytes, and another made a different call"));
      }
      if (bytes > 0) call();
    });
  }

  template <class Call>
  void guarded(std::string_view name, Call call) {
    if (!state_->failure.empty()) throw CollectiveError(state_->failure);
    const detail::PipeGuard guard;  // also for Gloo's own thread, which starts in "connecting"
    try {
      call();
    } catch (const Error& error) {
      close(error.what());
      throw;
    } catch (const std::exception& error) {
      close(join("Gloo failed on rank ", rank(), " in ", name,
                 ", where a peer may have died, aborted or timed out: ", error.what()));
      throw CollectiveError(state_->failure);
    }
  }

  /// Gloo may still hold the caller's buffer after an error, until its connections are gone.
  void close(std::string failure) {
    if (state_->failure.empty()) state_->failure = std::move(failure);
    state_->context.reset();
  }

  std::shared_ptr<State> state_;
};

}  // namespace hedgerow::inline v1
