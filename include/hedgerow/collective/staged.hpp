// A device's buffers over a host collective.
#pragma once

#include <utility>
#include <vector>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/collective/collective.hpp>
#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1 {

/// Copies each buffer to the host and back, on the context's stream. No device talks to another, so ranks may share
/// one. A Team wraps a host collective in this by itself. Calls block, and the context must outlive it.
template <Backend BackendT>
class Staged {
 public:
  /// `host` must be a collective of host memory.
  Staged(BackendT& backend, AnyCollective host) : backend_(&backend), host_(std::move(host)) {
    require(host_.traits().memory == Memory::host, "only a host collective can be staged");
  }

  CollectiveTraits traits() const { return {BackendT::memory}; }
  int rank() const { return host_.rank(); }
  int size() const { return host_.size(); }

  void all_reduce(std::span<std::int64_t> numbers, Reduction how) {
    // In pieces, so that the host needs no copy of a whole level's histograms.
    constexpr Index piece = 1 << 20;
    for (Index first = 0; first < detail::length(numbers); first += piece) {
      const auto part = numbers.subspan(first, detail::min(piece, detail::length(numbers) - first));
      numbers_.resize(detail::max(numbers_.size(), part.size()));
      transfer(part.data(), part.size(), numbers_.data());
      host_.all_reduce({numbers_.data(), part.size()}, how);
      transfer(numbers_.data(), part.size(), part.data());
    }
  }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
    detail::check_gather(mine, all, size());
    detail::HostArray<std::byte> copy(mine.size()), gathered(all.size());
    transfer(mine.data(), mine.size(), copy.data());
    host_.all_gather({copy.data(), copy.size()}, {gathered.data(), gathered.size()});
    transfer(gathered.data(), all.size(), all.data());
  }

  void broadcast(std::span<std::byte> bytes, int root) {
    detail::check_root(root, size());
    detail::HostArray<std::byte> copy(bytes.size());
    transfer(bytes.data(), bytes.size(), copy.data());
    host_.broadcast({copy.data(), copy.size()}, root);
    transfer(copy.data(), bytes.size(), bytes.data());
  }

  void abort(std::string_view reason) { host_.abort(reason); }

 private:
  template <class ValueT>
  void transfer(const ValueT* from, std::size_t count, ValueT* to) {
    if (count > 0) backend_->copy(from, count * sizeof(ValueT), to);
    backend_->synchronize();
  }

  BackendT* backend_;
  AnyCollective host_;
  std::vector<std::int64_t> numbers_;
};

template <Backend BackendT, class Host>
Staged(DeviceContext<BackendT>&, Host) -> Staged<BackendT>;

}  // namespace hedgerow::inline v1
