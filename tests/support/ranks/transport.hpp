// A way to connect a new group of ranks.
#pragma once

#include <functional>
#include <string>

#include <hedgerow/train/booster.hpp>

template <class BackendT>
struct Transport {
  using Options = hedgerow::CollectiveOptions;

  std::string name;
  std::function<hedgerow::AnyCollective(const Options&)> host;
  std::function<hedgerow::AnyCollective(BackendT&, const hedgerow::AnyCollective& host, const Options&)> on_top = {};

  hedgerow::AnyCollective connect(BackendT& backend, const Options& options = {}) const {
    return on_top ? on_top(backend, host(options), options) : host(options);
  }

  hedgerow::Ranks<BackendT> ranks() const {
    hedgerow::Ranks<BackendT> result{host({})};
    if (on_top) result.connect = [*this, base = result.host](BackendT& backend) { return on_top(backend, base, {}); };
    return result;
  }
};
