#include "library/ranks.hpp"

#include <algorithm>
#include <string>

#include <hedgerow/collective/team.hpp>
#ifdef HEDGEROW_WITH_GLOO
#include <hedgerow/collective/gloo.hpp>
#endif

namespace c {
namespace {

/// An all-reduce gathers every rank's numbers, a piece at a time so that many ranks need little memory.
class Gathering {
 public:
  explicit Gathering(const hedgerow_ranks& ranks) : ranks_(ranks) {}

  hr::CollectiveTraits traits() const { return {}; }
  int rank() const { return ranks_.rank; }
  int size() const { return ranks_.size; }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
    if (has_failed_) throw hr::CollectiveError("the ranks have parted after a failure: open new boosters");
    const std::int32_t status = mine.empty() ? 0 : ranks_.all_gather(ranks_.user, mine.data(), mine.size(), all.data());
    has_failed_ = status != 0;
    if (has_failed_) throw hr::CollectiveError(hr::join("all_gather returned ", status, " on rank ", rank()));
  }

  void all_reduce(std::span<std::int64_t> numbers, hr::Reduction how) {
    for (std::size_t first = 0; first < numbers.size(); first += most_numbers) {
      const std::span piece = numbers.subspan(first, std::min(most_numbers, numbers.size() - first));
      gathered_.resize(piece.size() * size());
      all_gather(std::as_bytes(piece), std::as_writable_bytes(std::span(gathered_)));
      std::copy_n(gathered_.begin(), piece.size(), piece.begin());
      for (std::size_t other = piece.size(); other < gathered_.size(); other += piece.size()) {
        for (std::size_t at = 0; at < piece.size(); ++at)
          piece[at] = hr::detail::combine(piece[at], gathered_[other + at], how);
      }
    }
  }

  void broadcast(std::span<std::byte> bytes, int root) {
    std::vector<std::byte> all(bytes.size() * size());
    all_gather(bytes, all);
    std::copy_n(all.data() + root * bytes.size(), bytes.size(), bytes.begin());
  }

  /// Short texts take one call, since a call may be slow: Spark's takes a second.
  std::vector<std::string> all_gather_texts(const std::string& mine) {
    for (std::size_t room = 1024;;) {
      std::string frame = hr::join(mine.size(), " ", mine), all(room * size(), '\0');
      frame.resize(room);
      all_gather(std::as_bytes(std::span(frame)), std::as_writable_bytes(std::span(all)));
      std::vector<std::string> texts;
      for (std::size_t first = 0; first < all.size(); first += frame.size()) {
        std::size_t digits = 0;
        const std::size_t length = std::stoull(all.substr(first, frame.size()), &digits);
        texts.push_back(all.substr(first + digits + 1, length));
        room = std::max(room, digits + 1 + length);
      }
      if (room == frame.size()) return texts;
    }
  }

  /// Only the caller can reach the others.
  void abort(std::string_view) { has_failed_ = true; }

 private:
  static constexpr std::size_t most_numbers = 1 << 17;

  hedgerow_ranks ranks_;
  std::vector<std::int64_t> gathered_;
  bool has_failed_ = false;
};

}  // namespace

hr::AnyCollective join_ranks(const hedgerow_ranks& ranks, [[maybe_unused]] std::chrono::milliseconds timeout) {
  hr::detail::check_rank(ranks.rank, ranks.size);
  if (ranks.size == 1) return {};
  require(ranks.all_gather != nullptr, "all_gather is NULL");
  Gathering gathering(ranks);
  const std::vector<std::string> ways = gathering.all_gather_texts(ranks.address != nullptr ? "Gloo" : "gathering");
  require(std::ranges::count(ways, ways[0]) == ranks.size, "some ranks have an address, and others have none");
  if (ranks.address == nullptr) return gathering;
#ifdef HEDGEROW_WITH_GLOO
  hr::GatheringStore store([&](const std::string& mine) { return gathering.all_gather_texts(mine); });
  return hr::Gloo(store, {ranks.rank, ranks.size, ranks.address, timeout});
#else
  throw hr::InputError("this build has no Gloo: train on one rank, or build where Gloo is installed");
#endif
}

}  // namespace c
