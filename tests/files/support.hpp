// What the tests of data files share.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include <hedgerow/core/messages.hpp>

#include "files/output.hpp"
#include "files/readers.hpp"
#include "files/text/cell.hpp"

namespace cli::test {

using hedgerow::join;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Names = std::vector<std::string>;
using Floats = std::vector<float>;

inline Dataset read_text(std::string_view text, DatasetSource source = {}, const Schema* schema = nullptr) {
  source.path = "data.csv";
  return read_delimited({source, schema}, text);
}

/// The features as "1 2 | 3 nan". Floats print so that they parse back, so equal text means equal values.
inline std::string cells_of(const Dataset& dataset) {
  const Matrix& features = dataset.features;
  std::string text;
  for (std::int64_t index = 0; index < features.rows * features.columns; ++index) {
    if (index > 0) text += index % features.columns == 0 ? " | " : " ";
    text += hedgerow::join(features.data()[index]);
  }
  return text;
}

/// The message of the InputError that `call` raises.
template <class Call>
std::string refusal_of(Call call) {
  try {
    call();
  } catch (const hedgerow::InputError& error) {
    return error.what();
  }
  return "nothing was refused";
}

inline std::string refusal(std::string_view text, const DatasetSource& source = {}, const Schema* schema = nullptr) {
  return refusal_of([&] { read_text(text, source, schema); });
}

/// Lays the file out as numpy.save does, with no help from the code under test.
template <class Element>
std::string npy(std::string_view type, std::string_view shape, const std::vector<Element>& elements,
                std::string_view fortran_order = "False", char version = 1) {
  const std::string header =
      join("{'descr': '", type, "', 'fortran_order': ", fortran_order, ", 'shape': ", shape, ", }\n");
  std::string bytes = "\x93NUMPY";
  bytes += {version, 0, static_cast<char>(header.size()), 0};
  if (version > 1) bytes.append(2, 0);
  bytes += header;
  for (const Element element : elements) {
    auto image = std::bit_cast<std::array<char, sizeof(Element)>>(element);
    if (type.starts_with('>') != (std::endian::native == std::endian::big)) std::ranges::reverse(image);
    bytes.append(image.data(), image.size());
  }
  return bytes;
}

inline Dataset read_array(std::string_view bytes, DatasetSource source = {}, const Schema* schema = nullptr) {
  source.path = "data.npy";
  return read_npy({source, schema}, bytes);
}

inline std::string array_refusal(std::string_view bytes, const DatasetSource& source = {}) {
  return refusal_of([&] { read_array(bytes, source); });
}

/// A temporary folder that removes itself.
class Folder {
 public:
  Folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "hedgerow-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw hedgerow::Error("cannot make a temporary folder");
    path_ = pattern;
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string path(std::string_view name) const { return path_ / name; }

  std::string write(std::string_view name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  std::string read(std::string_view name) const {
    std::ifstream stream(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

 private:
  std::filesystem::path path_;
};

/// In batches of one row.
inline void write_rows(const std::filesystem::path& path, std::span<const float> cells, std::int64_t columns) {
  write_results(path, {.rows = std::ssize(cells) / columns}, [&](const AddRows& add) {
    for (std::size_t first = 0; first < cells.size(); first += columns) add(cells.subspan(first, columns), columns);
  });
}

}  // namespace cli::test
