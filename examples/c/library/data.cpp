#include "library/data.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

namespace c {
namespace {

/// With its strides filled in.
hedgerow_array checked(const hedgerow_array* pointer, const char* what) {
  hedgerow_array array = given(pointer, what);
  require(array.type >= HEDGEROW_FLOAT32 && array.type <= HEDGEROW_INT64, what, ": there is no type ", array.type);
  Index cells = 0;
  require(array.rows >= 0 && array.columns >= 0 && array.columns <= INT32_MAX &&
              !__builtin_mul_overflow(array.rows, array.columns, &cells),
          what, " cannot be ", array.rows, " by ", array.columns);
  require(array.rows == 0 || array.columns > 0, what, " have no columns: a vector has one");
  require(cells == 0 || array.data != nullptr, what, " have ", cells, " values at NULL");
  memory_of(array.memory);
  if (array.row_stride == 0 && array.column_stride == 0) {
    array.row_stride = array.columns;
    array.column_stride = 1;
  }
  require(
      cells == 0 || ((array.rows == 1 || array.row_stride != 0) && (array.columns == 1 || array.column_stride != 0)),
      what, " have only one of their two strides: give both, or neither");
  return array;
}

bool holds_floats(const hedgerow_array& array) {
  return array.type == HEDGEROW_FLOAT32 || array.type == HEDGEROW_FLOAT64;
}

template <class ValueT>
hr::MatrixView<const ValueT> matrix_of(const hedgerow_array& array) {
  return {static_cast<const ValueT*>(array.data),
          array.rows,
          array.columns,
          array.row_stride,
          array.column_stride,
          memory_of(array.memory)};
}

hr::IdView ids_of(const hedgerow_array* pointer, const char* what) {
  const hedgerow_array array = checked(pointer, what);
  require(!holds_floats(array) && array.columns <= 1 && (array.rows <= 1 || array.row_stride == 1), what,
          " must be one contiguous column of integers");
  return {hr::IndexView(array.data, array.type == HEDGEROW_INT64), array.rows, memory_of(array.memory)};
}

hr::ColumnView column_in(const hedgerow_array& array, Index column) {
  constexpr hr::Element elements[] = {hr::Element::float32, hr::Element::float64, hr::Element::int32,
                                      hr::Element::int64};
  const Index size = array.type == HEDGEROW_FLOAT32 || array.type == HEDGEROW_INT32 ? 4 : 8;
  const Index first = array.rows > 0 ? column * array.column_stride * size : 0;
  return {.data = static_cast<const char*>(array.data) + first,
          .element = elements[array.type],
          .stride = array.row_stride};
}

hr::ColumnarView columns_of(const hedgerow_array& array) {
  hr::ColumnarView view{.rows = array.rows, .memory = memory_of(array.memory)};
  for (Index column = 0; column < array.columns; ++column) view.columns.push_back(column_in(array, column));
  return view;
}

hr::ColumnarView columns_of(const hr::Features& features) {
  require(!features.sparse(), "the columns of a sparse matrix must have the model's names, in its order");
  if (features.columnar()) return *features.columnar();
  const hr::InputView& dense = *features.dense();
  return columns_of(hedgerow_array{dense.data(), dense.holds_doubles() ? HEDGEROW_FLOAT64 : HEDGEROW_FLOAT32,
                                   dense.rows(), dense.columns(), dense.row_stride(), dense.column_stride(),
                                   dense.memory() == hr::Memory::host ? HEDGEROW_HOST : HEDGEROW_DEVICE});
}

/// Keeps the columns that have these names, in their order.
void select_columns(const std::vector<std::string>& names, hr::Dataset& rows) {
  std::multimap<std::string_view, std::size_t> places;
  for (std::size_t at = 0; at < rows.feature_names.size(); ++at) places.emplace(rows.feature_names[at], at);
  const hr::ColumnarView all = columns_of(rows.features);
  hr::ColumnarView chosen{.rows = all.rows, .memory = all.memory};
  hr::Categories categories;
  for (const std::string& name : names) {
    require(places.count(name) == 1, "the data has ", places.contains(name) ? "more than one" : "no", " column '", name,
            "'");
    const std::size_t place = places.find(name)->second;
    chosen.columns.push_back(all.columns[place]);
    if (!rows.categories.empty()) categories.push_back(std::move(rows.categories[place]));
  }
  rows.features = hr::Features(std::move(chosen));
  rows.feature_names = names;
  rows.categories = std::move(categories);
}

/// Such a column has no type in R or Julia, as when one row is scored.
bool is_all_nan(const hr::Features& features, Index feature) {
  if (features.sparse() != nullptr) return false;
  const hr::ColumnarView view = columns_of(features);
  const hr::ColumnView& column = view.columns[feature];
  const auto all_are = [&](const auto* values) {
    return std::ranges::all_of(std::views::iota(Index{0}, view.rows),
                               [&](Index row) { return std::isnan(values[row * column.stride]); });
  };
  if (view.memory != hr::Memory::host) return false;
  if (column.element == hr::Element::float32) return all_are(static_cast<const float*>(column.data));
  return column.element == hr::Element::float64 && all_are(static_cast<const double*>(column.data));
}

auto data_of(const hr::Features& features) { return std::make_unique<hedgerow_data>(hedgerow_data{{features}}); }

}  // namespace

hr::InputView numbers_of(const hedgerow_array* pointer, const char* what) {
  const hedgerow_array array = checked(pointer, what);
  require(holds_floats(array), what, " must be floats");
  return array.type == HEDGEROW_FLOAT32 ? hr::InputView(matrix_of<float>(array))
                                        : hr::InputView(matrix_of<double>(array));
}

hr::Dataset dataset_of(const hedgerow_data& data, hr::Absent absent) {
  if (!data.unlisted.empty()) {
    throw hr::InputError(hr::join("the dictionary of ",
                                  hr::describe_feature(*data.unlisted.begin(), data.rows.feature_names),
                                  " is on a device: give its names with hedgerow_data_set_categories"));
  }
  hr::Dataset rows = data.rows;
  if (const hr::SparseView* sparse = rows.features.sparse()) {
    hr::SparseView view = *sparse;
    view.absent = absent;
    rows.features = hr::Features(view);
  }
  return rows;
}

hr::Dataset matched_to(const std::vector<std::string>& names, const hr::Categories& categories,
                       const hedgerow_data& data, hr::Absent absent) {
  hr::Dataset rows = dataset_of(data, absent);
  if (!names.empty() && !rows.feature_names.empty() && rows.feature_names != names) select_columns(names, rows);
  const auto has_list = [](const hr::Categories& lists, Index at) {
    return at < std::ssize(lists) && !lists[at].empty();
  };
  for (Index at = 0;
       at < std::min(rows.features.columns(), std::max(std::ssize(categories), std::ssize(rows.categories))); ++at) {
    if (has_list(rows.categories, at) == has_list(categories, at)) continue;
    if (has_list(categories, at) && is_all_nan(rows.features, at)) {
      rows.categories.resize(rows.features.columns());
      rows.categories[at] = categories[at];
      continue;
    }
    throw hr::InputError(
        hr::join(hr::describe_feature(at, names),
                 has_list(categories, at) ? " has numbers, but had categories" : " has categories, but had numbers",
                 " in training"));
  }
  return rows;
}

}  // namespace c

using namespace c;

hedgerow_status hedgerow_data_from_dense(const hedgerow_array* values, hedgerow_data** data) {
  return make_handle(data, [&] {
    const hedgerow_array array = checked(values, "the values");
    return holds_floats(array) ? data_of(numbers_of(values, "the values")) : data_of(columns_of(array));
  });
}

hedgerow_status hedgerow_data_from_columns(const hedgerow_array* columns, int64_t count, hedgerow_data** data) {
  return make_handle(data, [&] {
    hr::ColumnarView view;
    for (const hedgerow_array& column : list_of(columns, count, "the columns")) {
      const hedgerow_array array = checked(&column, "a column's values");
      require(array.columns == 1 && array.rows == columns->rows && array.memory == columns->memory, "column ",
              view.columns.size(), " is ", array.rows, " by ", array.columns, ", and must be a vector of ",
              columns->rows, " in the same memory as the first");
      view.columns.push_back(column_in(array, 0));
      view.rows = array.rows;
      view.memory = memory_of(array.memory);
    }
    return data_of(view);
  });
}

hedgerow_status hedgerow_data_from_sparse(int64_t rows, int64_t columns, const hedgerow_array* offsets,
                                          const hedgerow_array* indices, const hedgerow_array* values,
                                          int32_t by_column, hedgerow_data** data) {
  return make_handle(data, [&] {
    const hr::IdView starts = ids_of(offsets, "the offsets"), places = ids_of(indices, "the indices");
    const hr::InputView numbers = numbers_of(values, "the values");
    require(rows >= 0 && columns >= 0 && columns <= INT32_MAX && starts.rows - 1 == (by_column != 0 ? columns : rows),
            "a matrix of ", rows, " by ", columns, " cannot have ", starts.rows, " offsets");
    require(places.rows == numbers.rows(), "there are ", places.rows, " indices but ", numbers.rows(), " values");
    require(starts.memory == numbers.memory() && places.memory == numbers.memory(),
            "the offsets, indices and values must be in one memory");
    return data_of(hr::SparseView{rows, columns, starts.ids, places.ids, numbers, by_column != 0});
  });
}

hedgerow_status hedgerow_data_set_target(hedgerow_data* data, const char* target, const hedgerow_array* values) {
  return guarded([&] {
    using Dataset = hr::Dataset;
    static const std::map<std::string, hr::Kept<hr::InputView> Dataset::*> numbers = {
        {"labels", &Dataset::labels},
        {"weights", &Dataset::weights},
        {"upper_labels", &Dataset::upper_labels},
        {"base_margin", &Dataset::base_margin}};
    Dataset& rows = given(data, "the data").rows;
    const std::string name = text_of(target, "the target");
    require(numbers.contains(name) || name == "groups" || name == "row_ids", "there is no target '", name,
            "': use labels, weights, upper_labels, base_margin, groups or row_ids");
    const Index count = given(values, "the array").rows;
    require(count == rows.features.rows(), "there are ", rows.features.rows(), " rows but ", count, " ", name);
    if (numbers.contains(name)) {
      rows.*numbers.at(name) = numbers_of(values, target);
    } else {
      (name == "groups" ? rows.groups : rows.row_ids) = ids_of(values, target);
    }
  });
}

hedgerow_status hedgerow_data_set_names(hedgerow_data* data, const char* const* names, int64_t count) {
  return guarded([&] {
    hr::Dataset& rows = given(data, "the data").rows;
    require(count == rows.features.columns(), "there are ", rows.features.columns(), " features but ", count, " names");
    rows.feature_names = texts_of(names, count, "the names");
  });
}

hedgerow_status hedgerow_data_set_categories(hedgerow_data* data, int64_t feature, const char* const* names,
                                             int64_t count) {
  return guarded([&] {
    hr::Dataset& rows = given(data, "the data").rows;
    std::vector<std::string> list = texts_of(names, count, "the names");
    if (feature == HEDGEROW_LABELS) return data->class_names.swap(list);
    require(feature >= 0 && feature < rows.features.columns(), "there is no feature ", feature, " among ",
            rows.features.columns());
    if (list.empty()) list.emplace_back();  // or it would be taken for numbers
    rows.categories.resize(rows.features.columns());
    rows.categories[feature] = std::move(list);
    data->unlisted.erase(feature);
  });
}

void hedgerow_data_free(hedgerow_data* data) { delete data; }
