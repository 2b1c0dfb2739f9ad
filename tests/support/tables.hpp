// Seeded tables that are the same under every compiler, and forests as bytes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include <hedgerow/data/dataset.hpp>
#include <hedgerow/model/forest.hpp>

inline constexpr float missing = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinite = std::numeric_limits<float>::infinity();

/// The standard fixes the engine's sequence but not its distributions'.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int below(std::int64_t end) { return static_cast<int>(engine_() % end); }
  hedgerow::Real uniform() { return hedgerow::Real(static_cast<double>(engine_() >> 11)) * 0x1p-53; }
  hedgerow::Real between(double low, double high) { return low + uniform() * (high - low); }

  /// Close to normal.
  hedgerow::Real bell() {
    hedgerow::Real sum = -3;
    for (int i = 0; i < 3; ++i) sum += 2 * uniform();
    return sum;
  }

  std::vector<std::int64_t> permutation(std::int64_t size) {
    std::vector<std::int64_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    for (std::int64_t i = 1; i < size; ++i) std::swap(order[i], order[below(i + 1)]);
    return order;
  }

 private:
  std::mt19937_64 engine_;
};

struct TableShape {
  std::int64_t rows = 2000;
  std::int64_t features = 6;
  int classes = 0;  ///< 0 for real labels.
  bool weighted = false;
  std::uint64_t seed = 1;
};

struct Table {
  std::int64_t features = 0;
  std::vector<float> x = {}, y = {}, w = {};

  /// Features take turns at being smooth, often missing, few-valued and mostly zero. Some weights are zero.
  static Table random(const TableShape& shape) {
    using hedgerow::Real;
    Random random(shape.seed);
    Table table{shape.features};
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      Real signal = 0.3 * random.bell();
      for (std::int64_t f = 0; f < shape.features; ++f) {
        Real value = f % 4 == 2 ? Real(random.below(5) - 2) : random.bell();
        if (f % 4 == 3 && random.below(10) > 0) value = 0;
        const bool absent = f % 4 == 1 && random.below(4) == 0;
        table.x.push_back(absent ? missing : value.to_float());
        signal += (absent ? Real(1.5) : f % 2 == 0 ? value : hedgerow::abs(value) - 1) / static_cast<double>(1 + f % 7);
      }
      const int label =
          std::clamp(static_cast<int>((signal + shape.classes / 2.0).to_double()), 0, std::max(0, shape.classes - 1));
      table.y.push_back(shape.classes == 0 ? signal.to_float() : static_cast<float>(label));
      if (shape.weighted) table.w.push_back(random.below(10) == 0 ? 0 : hedgerow::exp(random.bell()).to_float());
    }
    return table;
  }

  std::int64_t rows() const { return static_cast<std::int64_t>(y.size()); }
  hedgerow::MatrixView<const float> view() const { return hedgerow::row_major(x.data(), rows(), features); }
  hedgerow::Dataset dataset() const { return {.features = view(), .labels = y, .weights = w}; }

  Table select(const std::vector<std::int64_t>& chosen) const {
    Table part{features};
    for (const std::int64_t row : chosen) {
      part.x.insert(part.x.end(), x.begin() + row * features, x.begin() + (row + 1) * features);
      part.y.push_back(y[row]);
      if (!w.empty()) part.w.push_back(w[row]);
    }
    return part;
  }

  /// Deals the rows out unevenly and at random. Of several ranks, the first gets none.
  std::vector<Table> shards(int ranks) const {
    Random random(ranks);
    std::vector<std::vector<std::int64_t>> dealt(ranks);
    for (const std::int64_t row : random.permutation(rows())) {
      dealt[ranks == 1 ? 0 : 1 + random.below(1 + random.below(ranks - 1))].push_back(row);
    }
    std::vector<Table> parts;
    parts.reserve(ranks);
    for (const auto& chosen : dealt) parts.push_back(select(chosen));
    return parts;
  }
};

/// Unlike ==, this tells -0 from +0.
inline std::vector<std::uint32_t> bits_of(const std::vector<float>& values) {
  std::vector<std::uint32_t> bits(values.size());
  std::ranges::transform(values, bits.begin(), [](float value) { return std::bit_cast<std::uint32_t>(value); });
  return bits;
}

inline std::vector<std::uint32_t> bits_of(const hedgerow::Forest& forest) {
  std::vector<float> all = forest.base_score;
  for (const hedgerow::Tree& tree : forest.trees) {
    all.insert(all.end(), tree.vector_values.begin(), tree.vector_values.end());
    all.insert(all.end(), tree.vector_base_weights.begin(), tree.vector_base_weights.end());
    for (const hedgerow::TreeNode& node : tree.nodes) {
      for (const int whole : {tree.output, node.left, node.right, node.feature, node.missing_left ? 1 : 0}) {
        all.push_back(static_cast<float>(whole));
      }
      all.insert(all.end(), {node.threshold, node.value, node.base_weight, node.gain, node.cover});
      if (!node.is_categorical()) continue;
      for (const int code : tree.category_sets[node.categories]) all.push_back(static_cast<float>(code));
    }
  }
  return bits_of(all);
}
