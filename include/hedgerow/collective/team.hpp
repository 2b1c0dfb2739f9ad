// A context and a collective together: the operations that span every rank's rows.
#pragma once

#include <algorithm>
#include <exception>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/backend/algorithms.hpp>
#include <hedgerow/collective/collective.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Marks an error that every rank raises at the same point.
struct RaisedOnAll {};

template <class E>
struct Agreed : E, RaisedOnAll {
  using E::E;
};

/// Call it while an exception is being handled.
inline std::string current_message() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace detail

/// What objectives and metrics are given. Every rank must make the same calls, even one that has no rows.
template <Backend B>
class Team {
 public:
  explicit Team(DeviceContext<B>& context, AnyCollective collective = {})
      : context_(&context), collective_(std::move(collective)) {
    detail::require(collective_.traits().memory == Memory::host || B::memory == Memory::device,
                    "this collective needs device memory, which a CPU context lacks: use a host collective");
  }

  DeviceContext<B>& context() const { return *context_; }
  const AnyCollective& collective() const { return collective_; }
  bool alone() const { return collective_.size() == 1; }

  /// Reduces numbers that lie in the backend's memory or the host's, copying if the collective needs the other.
  void all_reduce(std::span<std::int64_t> numbers, Reduction how, Memory place = B::memory) const {
    exchange(numbers, place, [&](std::span<std::int64_t> there) { collective_.all_reduce(there, how); });
  }

  std::int64_t all_reduce(std::int64_t number, Reduction how) const {
    all_reduce({&number, 1}, how, Memory::host);
    return number;
  }

  /// Every rank's numbers, in rank order. All give as many.
  std::vector<std::int64_t> all_gather(const std::vector<std::int64_t>& mine) const {
    const std::size_t bytes = mine.size() * sizeof(std::int64_t);
    std::vector<std::int64_t> all(mine.size() * (collective_.size() + 1));  // the last part is what is sent
    std::ranges::copy(mine, all.begin());
    std::ranges::copy(mine, all.end() - detail::length(mine));
    exchange(std::as_writable_bytes(std::span(all)), Memory::host, [&](std::span<std::byte> there) {
      collective_.all_gather(there.last(bytes), there.first(there.size() - bytes));
    });
    all.resize(all.size() - mine.size());
    return all;
  }

  /// The sum of `term(item)` over the items of all ranks, correctly rounded. Blocks.
  template <class Term>
  Real sum(Index count, const Term& term) const {
    ExactSum total = detail::exact_sum(*context_, count, term);
    all_reduce(total.cells(), Reduction::sum, Memory::host);
    return total.value();
  }

  /// Runs this rank's `step`, which must not call the collective. If it throws on any rank, all raise the error of the
  /// lowest such rank, and the collective stays usable.
  template <class Step>
  void agree(Step step) const {
    if (alone()) return step();
    std::vector<std::string> failure;  // its kind and its message
    try {
      step();
    } catch (const InputError& error) {
      failure = {"input", error.what()};
    } catch (const DeviceError& error) {
      failure = {"device", error.what()};
    } catch (...) {
      failure = {"other", detail::current_message()};
    }
    const int culprit = lowest_rank_with(!failure.empty());
    if (culprit == collective_.size()) return;
    failure = broadcast(failure, culprit);
    const std::string message = detail::join("rank ", culprit, ": ", failure[1]);
    if (failure[0] == "input") throw detail::Agreed<InputError>(message);
    if (failure[0] == "device") throw detail::Agreed<DeviceError>(message);
    throw detail::Agreed<Error>(message);
  }

  /// Runs `work`, which may call the collective. An error that the ranks have not agreed on aborts the collective,
  /// since the peers would otherwise wait for this rank until they time out.
  template <class Work>
  void abort_on_error(Work work) const {
    try {
      work();
    } catch (const detail::RaisedOnAll&) {
      throw;
    } catch (...) {
      collective_.abort(detail::current_message());
      throw;
    }
  }

  /// The texts of the lowest rank that has any. A rank that has others is an InputError on all.
  std::vector<std::string> agree_on(const std::vector<std::string>& mine, std::string_view what) const {
    const int root = lowest_rank_with(!mine.empty());
    if (root == collective_.size()) return {};
    std::vector<std::string> texts = broadcast(mine, root);
    agree([&] {
      if (mine.empty() || mine == texts) return;
      const auto [ours, theirs] = std::ranges::mismatch(mine, texts);
      throw InputError(detail::join("the ", what, " differ: it has '", ours == mine.end() ? "" : *ours, "' where rank ",
                                    root, " has '", theirs == texts.end() ? "" : *theirs,
                                    "'. Give every rank the same"));
    });
    return texts;
  }

 private:
  /// The number of ranks, if there is none.
  int lowest_rank_with(bool holds) const {
    return static_cast<int>(all_reduce(holds ? collective_.rank() : collective_.size(), Reduction::min));
  }

  /// The root's texts, on every rank.
  std::vector<std::string> broadcast(const std::vector<std::string>& texts, int root) const {
    std::vector<Index> lengths;
    std::string letters;
    for (const std::string& text : texts) {
      lengths.push_back(detail::length(text));
      letters += text;
    }
    broadcast_resizing(lengths, root);
    broadcast_resizing(letters, root);
    std::vector<std::string> result;
    result.reserve(lengths.size());
    for (Index at = 0; const Index count : lengths) {
      result.push_back(letters.substr(std::exchange(at, at + count), count));
    }
    return result;
  }

  template <class Container>
  void broadcast_resizing(Container& items, int root) const {
    items.resize(all_reduce(collective_.rank() == root ? detail::length(items) : 0, Reduction::max));
    exchange(std::as_writable_bytes(std::span(items)), Memory::host,
             [&](std::span<std::byte> there) { collective_.broadcast(there, root); });
  }

  template <class T, class Call>
  void exchange(std::span<T> items, Memory place, Call call) const {
    if (alone() || items.empty()) return;
    const auto binding = context_->bind();
    const CollectiveTraits traits = collective_.traits();
    const auto call_in_order = [&](std::span<T> there) {
      if (!traits.stream_ordered) context_->synchronize();
      call(there);
    };
    const auto call_on_copy = [&](std::span<T> copy) {
      context_->copy(items.data(), detail::length(items), copy.data());
      call_in_order(copy);
      context_->copy(copy.data(), detail::length(items), items.data());
      context_->synchronize();
    };
    if (place == traits.memory) {
      call_in_order(items);
    } else if (traits.memory == Memory::host) {
      std::vector<T> copy(items.size());
      call_on_copy(copy);
    } else {
      call_on_copy(Buffer<T, B>(*context_, detail::length(items)).span());
    }
  }

  DeviceContext<B>* context_;
  AnyCollective collective_;
};

}  // namespace hedgerow::inline v1
