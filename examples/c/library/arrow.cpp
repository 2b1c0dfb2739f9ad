// A record batch of Arrow's C data interface, read in place.
#include "library/arrow.hpp"

#include <map>
#include <string_view>

#include "library/data.hpp"

namespace c {
namespace {

bool is_null(const ArrowArray& array, Index at) {
  const auto* bits = static_cast<const std::uint8_t*>(array.buffers[0]);
  return array.null_count != 0 && bits != nullptr &&
         (bits[(array.offset + at) / 8] >> (array.offset + at) % 8 & 1) == 0;
}

void check_buffers(const ArrowArray& array, Index buffers, const std::string& name) {
  require(array.n_buffers == buffers && array.buffers != nullptr && array.length >= 0 && array.offset >= 0 &&
              (array.length == 0 || buffers == 1 || array.buffers[1] != nullptr),
          name, " is not laid out as its type says");
}

std::vector<std::string> names_in(const ArrowSchema& type, const ArrowArray& strings, const std::string& column) {
  const std::string format = text_of(type.format, "a dictionary's format");
  require(format == "u" || format == "U", "the dictionary of ", column, " must hold strings");
  check_buffers(strings, 3, column);
  const hr::IndexView ends(strings.buffers[1], format == "U");
  const auto* letters = static_cast<const char*>(strings.buffers[2]);
  std::vector<std::string> names;
  for (Index at = 0; at < strings.length; ++at) {
    require(!is_null(strings, at), "the dictionary of ", column, " has a null: make the rows null instead");
    names.emplace_back(letters + ends[strings.offset + at], letters + ends[strings.offset + at + 1]);
  }
  if (names.empty()) names.emplace_back();
  return names;
}

hr::ColumnView column_of(const ArrowSchema& type, const ArrowArray& values, const ArrowArray& batch,
                         const std::string& column) {
  using enum hr::Element;
  static const std::map<std::string, hr::Element> elements = {
      {"b", bit},    {"c", int8},  {"C", uint8},  {"s", int16},   {"S", uint16},  {"i", int32},
      {"I", uint32}, {"l", int64}, {"L", uint64}, {"f", float32}, {"g", float64}, {"tdD", int32}};
  const std::string format = text_of(type.format, "a column's format");
  require(elements.contains(format), column, " has Arrow's format '", format,
          "': ", format == "u" || format == "U" ? "dictionary-encode it" : "cast it to numbers");
  check_buffers(values, 2, column);
  require(values.length - batch.offset >= batch.length, column, " is shorter than its batch");
  return {values.buffers[1], elements.at(format), values.null_count != 0 ? values.buffers[0] : nullptr,
          batch.offset + values.offset};
}

}  // namespace
}  // namespace c

hedgerow_status hedgerow_data_from_arrow(const ArrowSchema* schema, const ArrowArray* batch, int32_t memory,
                                         hedgerow_data** data) {
  using namespace c;
  return make_handle(data, [&] {
    require(given(schema, "the schema").release != nullptr && given(batch, "the batch").release != nullptr,
            "the schema or the batch has been released");
    require(text_of(schema->format, "the schema's format") == "+s" && schema->n_children == batch->n_children,
            "the array must be a record batch, which is a struct of the schema's columns");
    check_buffers(*batch, 1, "the batch");
    require(batch->null_count == 0 || batch->buffers[0] == nullptr,
            "the batch has null rows: make their cells null instead");
    const auto types = list_of(schema->children, schema->n_children, "the schema's columns");
    const auto arrays = list_of(batch->children, batch->n_children, "the batch's columns");
    auto made = std::make_unique<hedgerow_data>();
    hr::ColumnarView view{.rows = batch->length, .memory = memory_of(memory)};
    for (Index at = 0; at < std::ssize(types); ++at) {
      const ArrowSchema& type = given(types[at], "a column's type");
      const ArrowArray& values = given(arrays[at], "a column");
      const std::string column =
          hr::join("the column '", made->rows.feature_names.emplace_back(type.name != nullptr ? type.name : ""), "'");
      view.columns.push_back(column_of(type, values, *batch, column));
      if (type.dictionary == nullptr) continue;
      made->rows.categories.resize(types.size());
      if (view.memory == hr::Memory::device) {
        made->unlisted.insert(at);
      } else {
        made->rows.categories[at] = names_in(*type.dictionary, given(values.dictionary, "a dictionary"), column);
      }
    }
    made->rows.features = hr::Features(std::move(view));
    return made;
  });
}
