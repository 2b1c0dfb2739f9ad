// One hash for every compiler, flag and device. A change to the arithmetic changes it on purpose.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include <hedgerow/model/predictor.hpp>

#include "support/tables.hpp"

class ModelHash {
 public:
  void add(const hedgerow::Forest& forest, const std::vector<float>& predictions) {
    add(bits_of(forest));
    add(bits_of(predictions));
  }

  template <class BackendT>
  void add(hedgerow::DeviceContext<BackendT>& context, const hedgerow::Forest& forest, const Table& table) {
    add(forest, hedgerow::Predictor(context, forest).predict(table.view()));
  }

  std::uint64_t value = 0;

 private:
  void add(const std::vector<std::uint32_t>& words) {
    for (const std::uint32_t word : words) value = std::rotl((value ^ word) * 0x9e3779b97f4a7c15U, 29);
  }
};

inline Table pinned_table(int classes) {
  return Table::random({.rows = 5000, .features = 11, .classes = classes, .weighted = true});
}

/// Of 8 rounds with an alpha of 0.1, by squared error and then for two and for three classes.
inline constexpr std::uint64_t pinned_hash = 5555519306306455629U;
