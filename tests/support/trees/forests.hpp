// A forest small enough to follow by hand.
#pragma once

#include <hedgerow/model/forest.hpp>

/// The first tree gives 1 if f0 < 2; else 2 if f1 < 0, and 3 if not. Missing f0 goes right and missing f1 left.
/// The second is one leaf of 0.5.
inline hedgerow::Forest small_forest() {
  const hedgerow::Tree first{{{.left = 1, .right = 2, .feature = 0, .threshold = 2, .gain = 7.5, .cover = 10},
                              {.value = 1},
                              {.left = 3, .right = 4, .feature = 1, .missing_left = true, .threshold = 0},
                              {.value = 2},
                              {.value = 3}}};
  return {.features = 2, .base_score = {10}, .trees = {first, {{{.value = 0.5}}}}, .round_ends = {1, 2}};
}
