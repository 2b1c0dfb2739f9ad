#include "files/ranks/agreement.hpp"

#include <filesystem>
#include <numeric>
#include <utility>

#include "files/messages.hpp"

namespace cli {
namespace {

/// A refusal that every rank has heard.
struct CommonRefusal : hedgerow::InputError {
  using InputError::InputError;
};

/// Each rank's refusal travels as its last text, which is empty if it has none.
std::vector<Texts> exchange(const Peers& peers, Texts mine, std::string refusal) {
  mine.push_back(std::move(refusal));
  std::vector<Texts> all = peers.gather(mine);
  for (int rank = 0; rank < peers.size; ++rank) {
    if (!all[rank].back().empty()) throw CommonRefusal(join("rank ", rank, ": ", all[rank].back()));
    all[rank].pop_back();
  }
  return all;
}

}  // namespace

void together(const Peers& peers, const std::function<void()>& work) {
  if (peers.size == 1) return work();
  std::string refusal;
  try {
    work();
  } catch (const CommonRefusal&) {
    throw;
  } catch (const hedgerow::InputError& error) {
    refusal = error.what();
  } catch (const std::filesystem::filesystem_error& error) {
    refusal = error.what();
  }
  exchange(peers, {}, std::move(refusal));
}

std::vector<Texts> gather_texts(const Peers& peers, Texts mine) {
  if (peers.size > 1) return exchange(peers, std::move(mine), "");
  std::vector<Texts> all;
  all.push_back(std::move(mine));
  return all;
}

std::int64_t sum_over(const Peers& peers, std::int64_t mine) { return locate_rows(peers, mine).total; }

Extent locate_rows(const Peers& peers, std::int64_t rows) {
  const std::vector<std::int64_t> counts = gather(peers, rows);
  return {.first = std::reduce(counts.begin(), counts.begin() + peers.rank),
          .rows = rows,
          .total = std::reduce(counts.begin(), counts.end())};
}

std::string ask(const Peers& peers, int rank, const std::function<std::string()>& answer) {
  return gather_texts(peers, {rank == peers.rank ? answer() : ""})[rank].front();
}

void settle(const Peers& peers) { gather_texts(peers, {}); }

void defer_to(const Peers& peers, int rank) {
  if (rank != peers.rank) settle(peers);
}

}  // namespace cli
