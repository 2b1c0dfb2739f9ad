// Training the same rows in every setting that must give one model.
#pragma once

#include "support/backend.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

class Everywhere : public OnBackend {
 protected:
  /// Runs `fit(context, rows, collective)` on one CPU thread, on the backend under test and on three of its ranks.
  template <class Fit>
  hr::Forest fit_everywhere(const Table& table, Fit fit) {
    hr::DeviceContext<hr::Cpu> cpu{{.threads = 1}};
    hr::Forest forest = fit(cpu, table, hr::AnyCollective{});
    EXPECT_EQ(bits_of(fit(context(), table, hr::AnyCollective{})), bits_of(forest));
    const auto shards = table.shards(3);
    const auto on_each = on_ranks(3, [&](const hr::ThreadRank& rank) {
      Context own(test_options());
      return bits_of(fit(own, shards[rank.rank()], hr::AnyCollective(rank)));
    });
    EXPECT_EQ(on_each, std::vector(3, bits_of(forest)));
    return forest;
  }

  /// The same with the shipped parts.
  template <class Objective>
  hr::Forest fit_everywhere(const Table& table, Objective objective, const hr::Parameters& parameters, Index rounds,
                            const hr::Categories& categories = {}) {
    return fit_everywhere(table, [&](auto& where, const Table& rows, const hr::AnyCollective& collective) {
      hr::Dataset data = rows.dataset();
      data.categories = categories;
      return hr::HistTrainer(where, objective, parameters, collective).fit(data, rounds);
    });
  }

  std::vector<float> predict(const hr::Forest& forest, const Table& table) {
    return hr::Predictor(context(), forest).predict(table.view());
  }

  /// Whether the margin never falls as the feature rises, from the first rows of the table.
  bool rises_with(const hr::Forest& forest, const Table& table, Index feature) {
    constexpr Index steps = 40;
    Table lines{table.features};
    for (Index at = 0; at < 200 * steps; ++at) {
      const auto first = table.x.begin() + at / steps * table.features;
      lines.x.insert(lines.x.end(), first, first + table.features);
      lines.x[at * table.features + feature] = static_cast<float>(2 * (at % steps) - steps) / 16;
      lines.y.push_back(0);
    }
    const std::vector<float> values = predict(forest, lines);
    for (Index at = 1; at < std::ssize(values); ++at) {
      if (at % steps > 0 && values[at] < values[at - 1]) return false;
    }
    return true;
  }
};
