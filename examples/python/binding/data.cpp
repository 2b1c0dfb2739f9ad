#include "data.hpp"

#include <tuple>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace binding {
namespace {

using hr::Index;
using MaybeArray = std::optional<Array>;

template <class ValueT>
bool holds(const Array& array) {
  return array.held.dtype() == nb::dtype<ValueT>();
}

bool is_contiguous_column(const Array& array) {
  return array.held.ndim() == 1 && (array.rows() <= 1 || array.held.stride(0) == 1);
}

template <class ValueT>
hr::MatrixView<const ValueT> matrix_of(const Array& array) {
  const Index across = array.held.ndim() == 2 ? array.held.stride(1) : 1;
  return {static_cast<const ValueT*>(array.held.data()),
          array.rows(),
          array.columns(),
          array.held.stride(0),
          across,
          array.memory()};
}

template <class... Types>
hr::Element element_among(const Array& array) {
  std::optional<hr::Element> found;
  ((found = holds<Types>(array) ? hr::column_of<Types>(nullptr).element : found), ...);
  require(found.has_value(), "an array must hold booleans, integers, or floats of 32 or 64 bits");
  return *found;
}

hr::ColumnView column_in(const Array& array, Index column) {
  const hr::Element element = element_among<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                                            std::uint32_t, std::int64_t, std::uint64_t, float, double>(array);
  const Index first = column == 0 ? 0 : column * array.held.stride(1) * static_cast<Index>(array.held.itemsize());
  return {
      .data = static_cast<const char*>(array.held.data()) + first, .element = element, .stride = array.held.stride(0)};
}

Features dense(const Array& array) {
  if (holds<float>(array) || holds<double>(array)) return {array.numbers(), {array}};
  hr::ColumnarView view{.rows = array.rows(), .memory = array.memory()};
  for (Index column = 0; column < array.columns(); ++column) view.columns.push_back(column_in(array, column));
  return {view, {array}};
}

Features sparse(Index rows, Index columns, const Array& offsets, const Array& indices, const Array& values,
                bool by_column, bool omits_zeros) {
  require(offsets.rows() == (by_column ? columns : rows) + 1 && indices.rows() == values.rows(),
          "the arrays of the sparse matrix do not have the lengths that its shape needs");
  return {hr::SparseView{rows, columns, offsets.ids().ids, indices.ids().ids, values.numbers(), by_column, false,
                         omits_zeros ? hr::Absent::zero : hr::Absent::missing},
          {offsets, indices, values}};
}

/// Values, validity, offset, and whether the values are packed bits.
using Column = std::tuple<Array, MaybeArray, Index, bool>;

Features columnar(Index rows, const std::vector<Column>& columns) {
  hr::ColumnarView view{rows};
  std::vector<Array> held;
  for (const auto& [values, validity, offset, bits] : columns) {
    require(values.rows() * (bits ? 8 : 1) >= offset + rows && (!validity || validity->rows() * 8 >= offset + rows),
            "a column is shorter than its table");
    hr::ColumnView& column = view.columns.emplace_back(column_in(held.emplace_back(values), 0));
    column.offset = offset;
    if (bits) column.element = hr::Element::bit;
    if (validity) column.validity = held.emplace_back(*validity).held.data();
  }
  return {view, held};
}

Batch batch_of(const Features& features, const MaybeArray& labels, const MaybeArray& weights,
               const MaybeArray& upper_labels, const MaybeArray& base_margin, const MaybeArray& groups,
               const MaybeArray& row_ids) {
  std::vector<Array> held = features.held;
  const auto numbers = [&](const MaybeArray& array) {
    return array ? held.emplace_back(*array).numbers() : hr::InputView();
  };
  const auto ids = [&](const MaybeArray& array) { return array ? held.emplace_back(*array).ids() : hr::IdView(); };
  const hr::Batch view{features.view,        numbers(labels), numbers(weights), numbers(upper_labels),
                       numbers(base_margin), ids(groups),     ids(row_ids)};
  return {view, held};
}

}  // namespace

hr::Memory Array::memory() const {
  const int place = held.device_type();
  if (place == nb::device::cpu::value || place == nb::device::cuda_host::value) return hr::Memory::host;
  require(place == nb::device::cuda::value || place == nb::device::cuda_managed::value,
          "an array is on a device other than the CPU or a CUDA GPU");
  return hr::Memory::device;
}

hr::InputView Array::numbers() const {
  if (holds<float>(*this)) return matrix_of<float>(*this);
  require(holds<double>(*this), "an array must hold floats of 32 or 64 bits");
  return matrix_of<double>(*this);
}

hr::IdView Array::ids() const {
  require(is_contiguous_column(*this) && (holds<std::int32_t>(*this) || holds<std::int64_t>(*this)),
          "indices and ids must be one contiguous column of int32 or int64");
  return {hr::IndexView(held.data(), holds<std::int64_t>(*this)), rows(), memory()};
}

hr::MatrixView<float> Array::result() const {
  require(holds<float>(*this), "a result must hold float32");
  return hr::row_major(static_cast<float*>(const_cast<void*>(held.data())), rows(), columns(), memory());
}

hr::Dataset Dataset::view() const {
  if (source.is_valid()) {
    const auto read = [this](const auto& visit) {
      const nb::gil_scoped_acquire locked;
      for (const nb::handle item : source()) {
        const auto& batch = nb::cast<const Batch&>(item);
        const nb::gil_scoped_release unlocked;
        visit(batch.view);
      }
    };
    return {.feature_names = feature_names, .categories = categories, .batches = read};
  }
  if (batches.size() == 1) {
    const hr::Batch& all = batches[0].view;
    return {all.features,  all.labels, all.weights, all.upper_labels, all.base_margin, all.groups, all.row_ids,
            feature_names, categories, {},          bins.features};
  }
  const auto visit_each = [this](const auto& visit) {
    for (const Batch& batch : batches) visit(batch.view);
  };
  return {.feature_names = feature_names, .categories = categories, .batches = visit_each};
}

void bind_data(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Array>(module, "Array").def("__init__", [](Array* self, const nb::ndarray<nb::ro>& array) {
    require(array.ndim() == 1 || array.ndim() == 2, "an array must have one or two dimensions");
    new (self) Array{array};
  });
  nb::class_<Features>(module, "Features")
      .def(nb::init())
      .def_static("dense", dense)
      .def_static("sparse", sparse)
      .def_static("columnar", columnar)
      .def_prop_ro("rows", [](const Features& features) { return features.view.rows(); });
  nb::class_<Batch>(module, "Batch")
      .def(nb::new_(&batch_of), "features"_a, "labels"_a = nb::none(), "weights"_a = nb::none(),
           "upper_labels"_a = nb::none(), "base_margin"_a = nb::none(), "groups"_a = nb::none(),
           "row_ids"_a = nb::none());
  const nb::class_<Bins> opaque(module, "Bins");
  nb::class_<Dataset>(module, "Dataset")
      .def(nb::init<std::vector<Batch>, std::vector<std::string>, hr::Categories>())
      .def(nb::init<std::vector<Batch>, std::vector<std::string>, hr::Categories, Bins>())
      .def_static("streamed",
                  [](const nb::callable& source, std::vector<std::string> names, hr::Categories categories) {
                    return Dataset{{}, std::move(names), std::move(categories), {}, source};
                  });
}

}  // namespace binding
