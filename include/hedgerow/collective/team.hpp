// A context and a collective together: the operations that span every rank's rows.
#pragma once

#include <algorithm>
#include <exception>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hedgerow/backend/detail/algorithms.hpp>
#include <hedgerow/collective/staged.hpp>
#include <hedgerow/core/detail/function_ref.hpp>

namespace hedgerow::inline v1 {
namespace detail {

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

/// Their number, and then each one's length and letters.
inline std::vector<std::int64_t> pack_texts(const std::vector<std::string>& texts) {
  std::vector<std::int64_t> words = {length(texts)};
  for (const std::string& text : texts) {
    words.push_back(length(text));
    const std::size_t first = words.size();
    words.resize(first + divide_up(length(text), 8));
    text.copy(reinterpret_cast<char*>(words.data() + first), text.size());
  }
  return words;
}

inline std::vector<std::string> unpack_texts(const std::int64_t* words) {
  std::vector<std::string> texts(*words++);
  for (std::string& text : texts) {
    text.assign(reinterpret_cast<const char*>(words + 1), *words);
    words += 1 + divide_up(*words, 8);
  }
  return texts;
}

}  // namespace detail

/// A context together with the other ranks, as objectives, metrics and stages are given it. Its reductions and
/// gatherings are collective, so every rank must make the same calls, even one that has no rows.
template <Backend BackendT>
class Team {
 public:
  /// Without a collective, the rank is alone. For a GPU, one that needs host memory is wrapped in `Staged`.
  explicit Team(DeviceContext<BackendT>& context, AnyCollective collective = {})
      : context_(&context), collective_(std::move(collective)), for_backend_(collective_) {
    require(collective_.traits().memory == Memory::host || BackendT::memory == Memory::device,
            "this collective needs device memory, which a CPU context lacks: use a host collective");
    if constexpr (BackendT::memory == Memory::device) {
      if (!alone() && collective_.traits().memory == Memory::host)
        for_backend_ = Staged<BackendT>(context, collective_);
    }
  }

  DeviceContext<BackendT>& context() const { return *context_; }
  const AnyCollective& collective() const { return collective_; }
  bool alone() const { return collective_.size() == 1; }

  /// Replaces each number by its `sum`, `min` or `max` over the ranks. `place` is where the numbers are:
  /// `Memory::host`, or `BackendT::memory` for a Buffer. The call is ordered on the context like any other. A trainer
  /// calls `confirm` to learn whether a queued call failed.
  void all_reduce(std::span<std::int64_t> numbers, Reduction how, Memory place) const {
    if (place == Memory::host) {
      return from_host(numbers, [&](std::span<std::int64_t> there) { collective_.all_reduce(there, how); });
    }
    if (alone() || numbers.empty()) return;
    const auto binding = context_->bind();
    if (!for_backend_.traits().stream_ordered) context_->synchronize();
    for_backend_.all_reduce(numbers, how);
  }

  std::int64_t all_reduce(std::int64_t number, Reduction how) const {
    all_reduce({&number, 1}, how, Memory::host);
    return number;
  }

  /// Every rank's numbers, in rank order. All give as many.
  std::vector<std::int64_t> all_gather(const std::vector<std::int64_t>& mine) const {
    const std::size_t bytes = mine.size() * sizeof(std::int64_t);
    std::vector<std::int64_t> all(mine.size() * (collective_.size() + 1));  // the last part is what is sent
    for (std::size_t at = 0; at < mine.size(); ++at) all[at] = all[all.size() - mine.size() + at] = mine[at];
    from_host(std::as_writable_bytes(std::span(all.data(), all.size())), [&](std::span<std::byte> there) {
      collective_.all_gather(there.last(bytes), there.first(there.size() - bytes));
    });
    all.resize(all.size() - mine.size());
    return all;
  }

  /// Every rank's texts, in rank order. They may differ in number and in length.
  std::vector<std::vector<std::string>> all_gather_texts(const std::vector<std::string>& mine) const {
    std::vector<std::int64_t> words = detail::pack_texts(mine);
    words.resize(all_reduce(detail::length(words), Reduction::max));
    const std::vector<std::int64_t> all = all_gather(words);
    std::vector<std::vector<std::string>> texts(collective_.size());
    for (std::size_t rank = 0; rank < texts.size(); ++rank)
      texts[rank] = detail::unpack_texts(&all[rank * words.size()]);
    return texts;
  }

  /// Raises a CollectiveError if a queued call has failed.
  void confirm() const { collective_.confirm(); }

  /// The exact sum, rounded once, of the Real that the functor `term(item)` gives for each item below `count` on every
  /// rank. Blocks.
  template <class Term>
  Real sum(Index count, const Term& term) const {
    ExactSum total = detail::exact_sum(*context_, count, term);
    all_reduce(total.cells(), Reduction::sum, Memory::host);
    return total.value();
  }

  /// Runs this rank's `step`, which must not call the collective. If it throws on any rank, all raise the error of the
  /// lowest such rank, and the collective stays usable.
  template <class Step>
  void agree(const Step& step) const {
    agree_after(step);
  }

  /// Runs a check whose inputs are the same on every rank, so that all raise its InputError without communicating.
  template <class Check>
  void on_all(const Check& check) const {
    check_on_all(check);
  }

  /// Runs `work`, which may call the collective. An error that the ranks have not agreed on aborts the collective,
  /// since the peers would otherwise wait for this rank until they time out.
  template <class Work>
  void abort_on_error(Work work) const {
    try {
      work();
    } catch (const RaisedOnAll&) {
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
      const auto [ours, theirs] = std::mismatch(mine.begin(), mine.end(), texts.begin(), texts.end());
      throw InputError(join("the ", what, " differ: it has '", ours == mine.end() ? "" : *ours, "' where rank ", root,
                            " has '", theirs == texts.end() ? "" : *theirs, "'. Give every rank the same"));
    });
    return texts;
  }

 private:
  void agree_after(detail::FunctionRef<> step) const {
    if (alone()) return step();
    std::string kind, what;
    try {
      step();
    } catch (const InputError& error) {
      kind = "input", what = error.what();
    } catch (const DeviceError& error) {
      kind = "device", what = error.what();
    } catch (...) {
      kind = "other", what = detail::current_message();
    }
    const int culprit = lowest_rank_with(!kind.empty());
    if (culprit == collective_.size()) return;
    const std::vector<std::string> failure = broadcast({kind, what}, culprit);
    const std::string message = join("rank ", culprit, ": ", failure[1]);
    if (failure[0] == "input") throw Agreed<InputError>(message);
    if (failure[0] == "device") throw Agreed<DeviceError>(message);
    throw Agreed<Error>(message);
  }

  void check_on_all(detail::FunctionRef<> check) const {
    if (alone()) return check();
    confirm();
    try {
      check();
    } catch (const InputError& error) {
      throw Agreed<InputError>(error.what());
    }
  }

  /// The number of ranks, if there is none.
  int lowest_rank_with(bool holds) const {
    return static_cast<int>(all_reduce(holds ? collective_.rank() : collective_.size(), Reduction::min));
  }

  /// The root's texts, on every rank.
  std::vector<std::string> broadcast(const std::vector<std::string>& texts, int root) const {
    std::vector<std::int64_t> words = detail::pack_texts(texts);
    words.resize(all_reduce(collective_.rank() == root ? detail::length(words) : 0, Reduction::max));
    from_host(std::as_writable_bytes(std::span(words.data(), words.size())),
              [&](std::span<std::byte> there) { collective_.broadcast(there, root); });
    return detail::unpack_texts(words.data());
  }

  /// Makes a call on items in host memory, or on their copy in the device's. Blocks.
  template <class ValueT>
  void from_host(std::span<ValueT> items, std::type_identity_t<detail::FunctionRef<std::span<ValueT>>> call) const {
    if (alone() || items.empty()) return;
    const auto binding = context_->bind();
    if (collective_.traits().memory == Memory::host) return call(items);
    Buffer<ValueT, BackendT> copy(*context_, items);
    call(copy.span());
    context_->copy(copy.data(), copy.size(), items.data());
    context_->synchronize();
    confirm();
  }

  DeviceContext<BackendT>* context_;
  AnyCollective collective_;
  AnyCollective for_backend_;  // the same, staged if need be
};

}  // namespace hedgerow::inline v1
