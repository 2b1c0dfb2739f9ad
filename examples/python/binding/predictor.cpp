// Predicting. The GIL is released meanwhile.
#include <algorithm>
#include <memory>

#include <hedgerow/train/booster.hpp>

#include "data.hpp"

namespace binding {
namespace {

using hr::Index;

hr::PredictOptions options_of(hr::Output output, Index rounds) { return {output, {0, rounds}}; }

/// A long call for the host goes in batches, between which Ctrl-C is felt.
void predict(const hr::BoosterPredictor& predictor, const Dataset& data, const Array& result, hr::Output output,
             Index rounds, Index rows_at_once) {
  const hr::MatrixView<float> all = result.result();
  hr::PredictOptions options = options_of(output, rounds);
  const nb::gil_scoped_release unlocked;
  Index done = 0;
  for (const Batch& batch : data.batches) {
    const hr::MatrixView<float> out = all.slice(done, batch.view.features.rows());
    done += out.rows;
    require(done <= all.rows && out.columns == predictor.columns(options), "the result has the wrong shape");
    options.base_margin = batch.view.base_margin;
    if (out.memory == hr::Memory::device || out.rows <= rows_at_once) {
      predictor.predict(batch.view.features, out, options);
      continue;
    }
    const auto receive = [&](Index first, hr::MatrixView<const float> part) {
      std::copy_n(part.data, part.rows * part.columns, out.slice(first, part.rows).data);
      const nb::gil_scoped_acquire locked;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    };
    predictor.predict_in_batches(batch.view.features, {receive, rows_at_once}, options);
  }
}

/// A few dense rows in host memory, with as little work in Python as can be.
auto predict_few(const hr::BoosterPredictor& predictor, const nb::ndarray<nb::ro, nb::ndim<2>>& rows, hr::Output output,
                 Index rounds) {
  const Array features{nb::ndarray<nb::ro>(rows)};
  const hr::PredictOptions options = options_of(output, rounds);
  const Index columns = predictor.columns(options);
  auto values = std::make_unique<float[]>(features.rows() * columns);
  {
    const nb::gil_scoped_release unlocked;
    predictor.predict(features.numbers(), hr::row_major(values.get(), features.rows(), columns), options);
  }
  const nb::capsule owner(values.get(), [](void* cells) noexcept { delete[] static_cast<float*>(cells); });
  const std::size_t shape[] = {rows.shape(0), static_cast<std::size_t>(columns)};
  return nb::ndarray<nb::numpy, float>(values.release(), columns == 1 ? 1 : 2, shape, owner);
}

}  // namespace

void bind_predictor(nb::module_& module) {
  using enum hr::Output;
  nb::enum_<hr::Output>(module, "Output")
      .value("value", value)
      .value("margin", margin)
      .value("leaf", leaf)
      .value("contribs", contribs)
      .value("interactions", interactions);
  nb::class_<hr::BoosterPredictor>(module, "Predictor")
      .def("predict", predict)
      .def("predict_few", predict_few)
      .def("columns", [](const hr::BoosterPredictor& predictor, hr::Output output, Index rounds) {
        return predictor.columns(options_of(output, rounds));
      });
}

}  // namespace binding
