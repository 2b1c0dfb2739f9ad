// What every transport must do. Each rank of a group of at least three makes these calls.
#pragma once

#include <chrono>
#include <numeric>

#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/ranks/transport.hpp"

inline hr::Settings settings_for_tested(const std::vector<std::pair<const char*, const char*>>& pairs) {
  hr::Settings settings;
  settings.set("device", Tested::memory == hr::Memory::host ? "cpu" : "cuda");
  settings.nthread = 1;
  settings.num_round = 3;
  for (const auto& [name, value] : pairs) settings.set(name, value);
  return settings;
}

inline hr::Forest alone_on_the_cpu(hr::Settings settings, const hr::Dataset& data) {
  settings.device = {};
  return hr::make_booster<hr::Cpu>(settings)->fit(data);
}

/// Sparse rows in order, of which the first rank has none and the last has most. Only the last has feature 7, and each
/// knows feature 0's categories only as far as it has met them.
struct UnevenShard {
  UnevenShard(int rank, int size, std::uint64_t seed = 1) {
    const Table whole = Table::random({.rows = 900, .features = 8, .classes = 2, .weighted = true, .seed = seed});
    const auto edge = [&](Index at) { return at == size ? 900 : std::max<Index>(0, at - 1) * 50; };
    std::vector<Index> chosen(edge(rank + 1) - edge(rank));
    std::iota(chosen.begin(), chosen.end(), edge(rank));
    table = whole.select(chosen);
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      const std::string name(1,
                             static_cast<char>('z' - (chosen[at] < 20 ? 9 : chosen[at] % (chosen[at] < 300 ? 3 : 6))));
      if (std::ranges::count(names, name) == 0) names.push_back(name);
      own_names.push_back(name);
      if (chosen[at] < 300) table.x[at * 8 + 7] = missing;
    }
    if (size == 1) std::ranges::sort(names);
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      table.x[at * 8] = static_cast<float>(std::ranges::find(names, own_names[at]) - names.begin());
      if (own_names[at] == "q" || own_names[at] == "v") table.y[at] = 1;
    }
    sparse.emplace(table);
    sparse->columns = rank == size - 1 ? 8 : 7;
  }

  hr::Dataset dataset() const {
    if (table.rows() == 0) return {};
    hr::Dataset data{sparse->view(), table.y, table.w};
    data.categories.resize(sparse->columns);
    data.categories[0] = names;
    return data;
  }

  Table table;
  std::vector<std::string> names, own_names;
  std::optional<Compressed<>> sparse;
};

class Conformance {
 public:
  Conformance(Context& context, Transport<Tested> transport) : context_(&context), transport_(std::move(transport)) {}

  void check_calls() {
    const hr::AnyCollective group = transport_.connect(context_->backend());
    ASSERT_GE(group.size(), 3);
    for (const Index count : {0, 1, 1000, 1100000}) check_reductions(group, count);
    for (const Index bytes : {0, 1, 13, 1100001}) check_copies(group, bytes);
    std::vector<std::byte> three(3);
    EXPECT_REFUSED(group.broadcast(three, group.size()), "broadcast from rank");
    EXPECT_REFUSED(group.all_gather(three, three), "all_gather needs");

    const hr::Team<Tested> team(*context_, group);
    const auto texts = team.all_gather_texts(std::vector<std::string>(group.rank(), std::string("a\0b", 3)));
    EXPECT_EQ(texts[0].size(), 0U);
    EXPECT_EQ(texts[2], std::vector<std::string>(2, std::string("a\0b", 3)));
    EXPECT_REFUSED(team.agree([&] { hr::require(group.rank() != 2, "bad"); }), "rank 2: bad");
    EXPECT_EQ(team.all_reduce(1, hr::Reduction::sum), group.size());
  }

  void check_training() {
    for (const char* method : {"hist", "approx"}) {
      const hr::Settings settings = settings_for_tested({{"tree_method", method},
                                                         {"objective", "binary:logistic"},
                                                         {"eval_metric", "auc"},
                                                         {"early_stopping_rounds", "5"},
                                                         {"subsample", "0.8"},
                                                         {"max_bin", "32"}});
      const hr::Ranks<Tested> ranks = transport_.ranks();
      const int rank = ranks.host.rank(), size = ranks.host.size();
      const UnevenShard mine(rank, size), my_unseen(rank, size, 2), all(0, 1), all_unseen(0, 1, 2);
      hr::Settings lone = settings;
      lone.device = {};
      const hr::Forest expected =
          hr::make_booster<hr::Cpu>(lone)->fit(all.dataset(), {.validation = {{.data = all_unseen.dataset()}}});
      EXPECT_FALSE(expected.trees[0].category_sets.empty());

      const auto booster = hr::make_booster<Tested>(settings, ranks);
      hr::FitOptions options{.validation = {{.data = my_unseen.dataset()}}};
      options.on_round = [&](const hr::Progress&) { hr::require(rank != 1, "enough"); };
      EXPECT_REFUSED(booster->fit(mine.dataset(), options), "rank 1: enough");
      options.on_round = {};
      EXPECT_TRUE(booster->fit(mine.dataset(), options) == expected) << method;
      EXPECT_EQ(booster->memory_use().current, 0U);
    }
  }

  /// `timeout` must be long enough to connect in. `barrier` keeps a rank's group alive until all have done with theirs.
  template <class Barrier>
  void check_failures(std::chrono::milliseconds timeout, Barrier barrier) {
    for (const bool aborts : {true, false}) {
      const hr::AnyCollective group = transport_.connect(context_->backend(), {timeout});
      const hr::Team<Tested> team(*context_, group);
      EXPECT_EQ(team.all_reduce(1, hr::Reduction::sum), group.size());
      barrier();
      if (aborts && group.rank() == 1) group.abort("its disk is full");
      for (int attempt = 0; attempt < 2 && (aborts || group.rank() != 1); ++attempt) {
        EXPECT_TRUE(raises<hr::CollectiveError>({"rank"}, [&] { team.all_reduce(1, hr::Reduction::sum); }))
            << (aborts ? "after an abort" : "with a rank absent");
      }
      barrier();
    }
  }

 private:
  /// Makes a call on a copy of the items in the collective's memory.
  template <class ValueT, class Call>
  std::vector<ValueT> through(const hr::AnyCollective& group, std::vector<ValueT> items, Call call) {
    if (group.traits().memory == hr::Memory::host) {
      call(std::span<ValueT>(items));
      return items;
    }
    hr::Buffer<ValueT, Tested> there(*context_, std::span<const ValueT>(items));
    call(there.span());
    items = context_->download(there.span());
    group.confirm();
    return items;
  }

  void check_reductions(const hr::AnyCollective& group, Index count) {
    // Of both signs, and too wide for a double.
    const auto number = [](int rank, Index at) { return static_cast<Index>(hr::RandomKey(rank)[at].bits()) / 16; };
    for (const hr::Reduction how : {hr::Reduction::sum, hr::Reduction::min, hr::Reduction::max}) {
      std::vector<Index> mine(count), expected(count);
      for (Index at = 0; at < count; ++at) {
        mine[at] = number(group.rank(), at);
        expected[at] = number(0, at);
        for (int rank = 1; rank < group.size(); ++rank) {
          const Index a = expected[at], b = number(rank, at);
          expected[at] = how == hr::Reduction::sum   ? a + b
                         : how == hr::Reduction::min ? std::min(a, b)
                                                     : std::max(a, b);
        }
      }
      EXPECT_TRUE(through(group, mine, [&](std::span<Index> there) { group.all_reduce(there, how); }) == expected)
          << count << " numbers";
    }
  }

  void check_copies(const hr::AnyCollective& group, Index bytes) {
    std::vector<std::byte> all(bytes * group.size());
    for (std::size_t at = 0; at < all.size(); ++at) all[at] = static_cast<std::byte>(hr::RandomKey(at).bits());
    const auto part = [&](int rank) {
      return std::vector<std::byte>(all.begin() + rank * bytes, all.begin() + (rank + 1) * bytes);
    };
    std::vector<std::byte> room = part(group.rank());
    room.resize(bytes + all.size());
    room = through(group, room,
                   [&](std::span<std::byte> there) { group.all_gather(there.first(bytes), there.subspan(bytes)); });
    EXPECT_TRUE(std::equal(all.begin(), all.end(), room.begin() + bytes)) << bytes << " bytes";
    for (int root = 0; root < group.size(); ++root) {
      const auto broadcast = [&](std::span<std::byte> there) { group.broadcast(there, root); };
      EXPECT_TRUE(through(group, part(group.rank()), broadcast) == part(root)) << bytes << " bytes";
    }
  }

  Context* context_;
  Transport<Tested> transport_;
};
