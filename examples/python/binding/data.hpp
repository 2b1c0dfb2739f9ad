// The toolkit's views, each with the arrays that keep its memory alive.
#pragma once

#include <optional>
#include <vector>

#include <nanobind/ndarray.h>

#include <hedgerow/data/dataset.hpp>

#include "module.hpp"

namespace binding {

struct Array {
  nb::ndarray<nb::ro> held;

  hr::Memory memory() const;
  hr::Index rows() const { return static_cast<hr::Index>(held.shape(0)); }
  hr::Index columns() const { return held.ndim() == 2 ? static_cast<hr::Index>(held.shape(1)) : 1; }

  hr::InputView numbers() const;
  hr::IdView ids() const;

  /// Of a contiguous matrix of floats that the package has made for a result.
  hr::MatrixView<float> result() const;
};

struct Features {
  hr::Features view;
  std::vector<Array> held;
};

struct Batch {
  hr::Batch view;
  std::vector<Array> held;
};

struct Bins {
  nb::object booster = {};  ///< Whose context holds them.
  hr::BinnedFeatures features = {};
};

struct Dataset {
  std::vector<Batch> batches;
  std::vector<std::string> feature_names;
  hr::Categories categories;
  Bins bins = {};          ///< If there are any, the one batch has no features.
  nb::object source = {};  ///< In place of the batches, a function that gives an iterator of them.

  /// It reads the batches where they are, so it sees later changes to their views.
  hr::Dataset view() const;
};

}  // namespace binding
