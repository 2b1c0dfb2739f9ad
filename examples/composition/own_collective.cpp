// A transport of your own. Here the ranks are threads that read one another's buffers between two barriers.
#include <algorithm>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <vector>

#include "instances.hpp"
#include "table.hpp"

constexpr int ranks = 3;

struct Board {
  std::barrier<> barrier{ranks};
  const std::byte* posts[ranks] = {};
};

class BoardRank {
 public:
  BoardRank(Board& board, int rank) : board_(&board), rank_(rank) {}

  hr::CollectiveTraits traits() const { return {.memory = hr::Memory::host}; }  // a GPU's buffers are staged for it
  int rank() const { return rank_; }
  int size() const { return ranks; }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) const {
    board_->posts[rank_] = mine.data();
    board_->barrier.arrive_and_wait();
    for (int peer = 0; peer < ranks; ++peer) std::copy_n(board_->posts[peer], mine.size(), &all[peer * mine.size()]);
    board_->barrier.arrive_and_wait();
  }

  void all_reduce(std::span<std::int64_t> numbers, hr::Reduction how) const {
    const std::vector<std::int64_t> all = gathered(numbers);
    std::copy_n(all.begin(), numbers.size(), numbers.begin());
    for (std::size_t at = numbers.size(); at < all.size(); ++at) {
      std::int64_t& number = numbers[at % numbers.size()];
      if (how == hr::Reduction::sum) number += all[at];
      if (how == hr::Reduction::min) number = std::min(number, all[at]);
      if (how == hr::Reduction::max) number = std::max(number, all[at]);
    }
  }

  void broadcast(std::span<std::byte> bytes, int root) const {
    std::copy_n(gathered(bytes).data() + root * bytes.size(), bytes.size(), bytes.begin());
  }

  /// A real transport would make its peers raise hr::CollectiveError instead.
  void abort(std::string_view reason) const {
    std::fwrite(reason.data(), 1, reason.size(), stderr);
    std::_Exit(1);
  }

 private:
  template <class ValueT>
  std::vector<ValueT> gathered(std::span<ValueT> mine) const {
    std::vector<ValueT> all(ranks * mine.size());
    all_gather(std::as_bytes(mine), std::as_writable_bytes(std::span<ValueT>(all)));
    return all;
  }

  Board* board_;
  int rank_;
};

hr::Forest fit(const Table& table, const hr::AnyCollective& collective) {
  hr::DeviceContext<Backend> context;
  return hr::HistTrainer{context, hr::SquaredError{}, {}, collective}.fit(table.dataset(), 10);
}

int main() {
  const hr::Forest alone = fit(Table(0, ranks * 2000), hr::SingleRank{});
  Board board;
  std::future<hr::Forest> forests[ranks];
  for (int rank = 0; rank < ranks; ++rank)
    forests[rank] = std::async(std::launch::async, fit, Table(rank * 2000, 2000), BoardRank(board, rank));
  for (auto& forest : forests) std::printf("the model of one rank: %d\n", forest.get() == alone);
}

//> the model of one rank: 1
//> the model of one rank: 1
//> the model of one rank: 1
