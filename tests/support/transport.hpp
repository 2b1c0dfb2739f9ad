// A way to connect a new group of ranks.
#pragma once

#include <functional>
#include <string>

#include <hedgerow/train/booster.hpp>

template <class B>
struct Transport {
  using Options = hedgerow::CollectiveOptions;

  std::string name;
  std::function<hedgerow::AnyCollective(const Options&)> host;
  std::function<hedgerow::AnyCollective(B&, const hedgerow::AnyCollective& host, const Options&)> on_top = {};

  hedgerow::AnyCollective connect(B& backend, const Options& options = {}) const {
    return on_top ? on_top(backend, host(options), options) : host(options);
  }

  hedgerow::Ranks<B> ranks() const {
    hedgerow::Ranks<B> result{host({})};
    if (on_top) result.connect = [*this, base = result.host](B& backend) { return on_top(backend, base, {}); };
    return result;
  }
};
