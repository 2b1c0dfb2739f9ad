// The processes that run the command together: those that a launcher such as mpirun started, or this one alone.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include <hedgerow/collective/collective.hpp>

#include "files/ranks/peers.hpp"

namespace cli {

inline bool raised_on_all(const std::exception& error) {
  return dynamic_cast<const hedgerow::RaisedOnAll*>(&error) != nullptr;
}

/// Starts MPI only if a launcher may have started several, since a lone process gains nothing for the time and sockets.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;

  /// Collective. Until it is called this process is alone. Starting and ending MPI keep to the timeout too.
  void join(std::chrono::milliseconds timeout);

  /// Ends the job in good order. Every rank must call it.
  void leave();

  /// Ends every process of the job. For a fault that the others know nothing of.
  void abort(int status) const;

  const hedgerow::AnyCollective& collective() const { return collective_; }
  int rank() const { return collective_.rank(); }
  int size() const { return collective_.size(); }

  /// The first rank speaks and writes for all.
  bool leads() const { return rank() == 0; }

  /// These are collective. `agree` raises on all ranks what `step` raises on any.
  void agree(const std::function<void()>& step) const;
  void agree_on(const std::vector<std::string>& texts, std::string_view what) const;
  bool any(bool holds) const;
  Peers peers() const;

  /// Collective. This rank's part of the cores that it may use.
  int threads() const;

  /// Collective. Likewise of its host's free memory, in bytes.
  std::int64_t memory() const;

 private:
  hedgerow::AnyCollective collective_;
  std::chrono::milliseconds timeout_{};
};

}  // namespace cli
