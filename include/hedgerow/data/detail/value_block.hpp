// A block of a dense batch, transposed so that a CPU can take one feature at a time while its tables stay in cache.
#pragma once

#include <hedgerow/backend/vectors.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/core/views.hpp>

namespace hedgerow::inline v1::detail {

struct alignas(64) ValueBlock {
  static constexpr Index most_rows = 1024;
  static constexpr Index most_features = 16;  // a cache line holds so many floats
  static constexpr Key missing_key = 0;       // no number has this key

  float values[most_features][most_rows + 16];  // the padding keeps one row's values out of one cache set

  void load(InputView from, Index first_row, Index rows, Index first_feature, Index features) {
    constexpr Index lookahead = 16;
    for (Index row = 0; row < rows; ++row) {
      const Index later = min(first_row + row + lookahead, from.rows() - 1);
      from.prefetch(later, first_feature);
      from.prefetch(later, first_feature + features - 1);
      for (Index k = 0; k < features; ++k) values[k][row] = from(first_row + row, first_feature + k);
    }
  }

  /// Writes the keys of one of the block's features, and returns whether any of its values is infinite.
  bool find_keys(Index feature, Index rows, Key* keys, Vectors vectors) const {
    return vectorised(vectors, [column = values[feature], rows, keys] {
      unsigned infinite = 0;
      for (Index row = 0; row < rows; ++row) {
        const float value = column[row];
        infinite |= static_cast<unsigned>(is_infinite(value));
        keys[row] = key_of(value) & (0U - static_cast<Key>(!is_missing(value)));
      }
      return infinite != 0;
    });
  }
};

}  // namespace hedgerow::inline v1::detail
