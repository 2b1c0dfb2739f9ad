// A context and a collective together: the operations that span every rank's rows.
#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/collective/collective.hpp>
#include <hedgerow/core/exact_sum.hpp>

namespace hedgerow::inline v1 {
namespace detail {

/// Threads spread their totals over several copies, since atomics on one address queue.
inline constexpr Index exact_sum_copies = 61;

template <class B, class Term>
struct SumShare {
  Term term;
  std::int64_t* copies;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    ExactSum sum;
    for (Index item = share.begin; item < share.end; item += share.step) sum.add(term(item));
    std::int64_t* copy = copies + share.begin % exact_sum_copies * ExactSum::cell_count;
    for (const std::int64_t cell : sum.cells()) {
      if (cell != 0) B::atomic_add(copy, cell);
      ++copy;
    }
  }
};

/// This rank's sum of `term(item)`. Blocks.
template <Backend B, class Term>
ExactSum exact_sum(DeviceContext<B>& context, Index count, const Term& term) {
  Buffer<std::int64_t, B> copies(context, exact_sum_copies * ExactSum::cell_count);
  context.fill(copies.span(), 0);
  context.for_each_share(count, SumShare<B, Term>{term, copies.data()});
  const std::vector<std::int64_t> found = context.download(copies.span());
  ExactSum total;
  const auto cells = total.cells();
  for (std::size_t i = 0; i < found.size(); ++i) cells[i % cells.size()] += found[i];
  return total;
}

template <class Predicate>
struct ItemIf {
  Predicate holds;
  Index otherwise;
  HEDGEROW_HOST_DEVICE Index operator()(Index item) const { return holds(item) ? item : otherwise; }
};

/// This rank's first item for which the predicate holds. Blocks.
template <Backend B, class Predicate>
std::optional<Index> find_first(DeviceContext<B>& context, Index count, const Predicate& holds) {
  const Index found = context.reduce(count, ItemIf<Predicate>{holds, count}, Lesser{}, count);
  return found < count ? std::optional(found) : std::nullopt;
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
    } catch (const std::exception& error) {
      failure = {"other", error.what()};
    }
    const int ranks = collective_.size();
    const auto culprit = static_cast<int>(all_reduce(failure.empty() ? ranks : collective_.rank(), Reduction::min));
    if (culprit == ranks) return;
    failure = broadcast(failure, culprit);
    const std::string message = detail::join("rank ", culprit, ": ", failure[1]);
    if (failure[0] == "input") throw InputError(message);
    throw Error(message);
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
    for (Index at = 0; const Index count : lengths)
      result.push_back(letters.substr(std::exchange(at, at + count), count));
    return result;
  }

 private:
  template <class Container>
  void broadcast_resizing(Container& items, int root) const {
    items.resize(all_reduce(collective_.rank() == root ? detail::length(items) : 0, Reduction::max));
    exchange(std::as_writable_bytes(std::span(items)), Memory::host,
             [&](std::span<std::byte> there) { collective_.broadcast(there, root); });
  }

  template <class T, class Call>
  void exchange(std::span<T> items, Memory place, Call call) const {
    if (alone() || items.empty()) return;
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
