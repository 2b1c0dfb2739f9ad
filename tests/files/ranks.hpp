// Runs ranks as threads, and compares what they read with what one rank reads.
#pragma once

#include <barrier>
#include <functional>
#include <span>
#include <thread>
#include <tuple>

#include "files/columns/roles.hpp"
#include "support.hpp"

namespace cli::test {

/// Fails the test, instead of hanging, if some ranks return while others still gather.
inline void run_ranks(int size, const std::function<void(const Peers&)>& work) {
  std::barrier<> barrier(size);
  std::vector<Names> board(size);
  std::vector<int> gathers(size);
  const auto run = [&](int rank) {
    const auto gather = [&](const Names& mine) {
      board[rank] = mine;
      ++gathers[rank];
      barrier.arrive_and_wait();
      std::vector<Names> all = board;
      const bool in_step = std::ranges::count(gathers, gathers[rank]) == size;
      barrier.arrive_and_wait();
      if (!in_step) throw hedgerow::CollectiveError("a rank was left waiting");
      return all;
    };
    EXPECT_NO_THROW(work({rank, size, gather}));
    barrier.arrive_and_drop();
  };
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) threads.emplace_back(run, rank);
}

inline Dataset read_as(const Peers& peers, DatasetSource source, const Schema* schema = nullptr) {
  source.peers = peers;
  return schema != nullptr ? read_dataset(source, *schema) : read_dataset(source);
}

inline std::vector<Dataset> read_on(int size, const DatasetSource& source, const Schema* schema = nullptr) {
  std::vector<Dataset> shares(size);
  run_ranks(size, [&](const Peers& peers) { shares[peers.rank] = read_as(peers, source, schema); });
  return shares;
}

/// The refusal, which must be the same on every rank.
inline std::string refusal_on(int size, const DatasetSource& source, const Schema* schema = nullptr) {
  Names refusals(size);
  run_ranks(size,
            [&](const Peers& peers) { refusals[peers.rank] = refusal_of([&] { read_as(peers, source, schema); }); });
  EXPECT_THAT(refusals, testing::Each(refusals.front()));
  return refusals.front();
}

/// One line for each row, with all its cells and targets.
inline Names lines_of(std::span<const Dataset> shares) {
  Names lines;
  for (const Dataset& share : shares) {
    for (std::int64_t row = 0; row < share.rows(); ++row) {
      std::string& line = lines.emplace_back();
      const auto add = [&](const auto* cells, std::int64_t first, std::int64_t last) {
        for (std::int64_t index = first; index < last; ++index) line += join(cells[index], " ");
        line += "| ";
      };
      const auto add_row = [&](const auto* cells, std::int64_t width) { add(cells, row * width, (row + 1) * width); };
      const auto add_target = [&](const auto& cells) { add_row(cells.data(), std::ssize(cells) / share.rows()); };
      add_row(share.features.data(), share.features.columns);
      if (const auto& sparse = share.sparse) {
        add(sparse->indices.data(), sparse->offsets[row], sparse->offsets[row + 1]);
        add(sparse->values.data(), sparse->offsets[row], sparse->offsets[row + 1]);
      }
      for (const TargetOption& option : target_options) {
        option.floats != nullptr ? add_target(share.*option.floats) : add_target(share.*option.ids);
      }
    }
  }
  return lines;
}

/// The law of shares: joined they are the whole, and each knows what is known of the whole.
inline void expect_shares_of(const Dataset& whole, const std::vector<Dataset>& shares) {
  EXPECT_EQ(lines_of(shares), lines_of({&whole, 1}));
  const auto facts = [](const Dataset& data) {
    const Schema& schema = data.schema;
    return std::tuple(schema.features, schema.feature_names, schema.categories, schema.class_names,
                      data.sparse ? data.sparse->columns : data.features.columns, data.label_columns,
                      data.margin_columns, data.grouped, data.total_rows, data.dropped_rows);
  };
  EXPECT_EQ(whole.total_rows, whole.rows());
  const std::int64_t* last_group = nullptr;
  for (const Dataset& share : shares) {
    EXPECT_EQ(facts(share), facts(whole));
    EXPECT_EQ(share.warnings, shares.front().warnings);
    if (share.groups.empty()) continue;
    EXPECT_TRUE(last_group == nullptr || *last_group != share.groups.front()) << "a group is on two ranks";
    last_group = &share.groups.back();
  }
}

/// Checks the law for a file that the ranks share, where even the warnings are those of one rank.
inline std::vector<Dataset> expect_law(int size, const DatasetSource& source, const Schema* schema = nullptr) {
  SCOPED_TRACE(join(size, " ranks"));
  const Dataset whole = read_as({}, source, schema);
  std::vector<Dataset> shares = read_on(size, source, schema);
  expect_shares_of(whole, shares);
  EXPECT_EQ(shares.front().warnings, whole.warnings);
  return shares;
}

/// `count` copies of a piece of text.
inline std::string repeat(std::string_view piece, int count) {
  std::string text;
  for (; count > 0; --count) text += piece;
  return text;
}

}  // namespace cli::test
