// A collective that notes what goes through it.
#pragma once

#include <memory>
#include <vector>

#include <hedgerow/collective/collective.hpp>

struct Counting {
  hedgerow::AnyCollective inner;
  std::shared_ptr<std::vector<std::size_t>> bytes_of_calls;

  hedgerow::CollectiveTraits traits() const { return inner.traits(); }
  int rank() const { return inner.rank(); }
  int size() const { return inner.size(); }
  void confirm() const { inner.confirm(); }
  void abort(std::string_view reason) const { inner.abort(reason); }

  void all_reduce(std::span<std::int64_t> numbers, hedgerow::Reduction how) const {
    bytes_of_calls->push_back(numbers.size_bytes());
    inner.all_reduce(numbers, how);
  }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) const {
    bytes_of_calls->push_back(all.size());
    inner.all_gather(mine, all);
  }

  void broadcast(std::span<std::byte> bytes, int root) const {
    bytes_of_calls->push_back(bytes.size());
    inner.broadcast(bytes, root);
  }
};
