#include "files/npy/npy_array.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

#include "files/columns/codes.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/text/encoding.hpp"

namespace cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr std::string_view save_again = "; save the array again with numpy.save";

/// IEEE half precision, which C++20 lacks.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
    return (bits >> 15) != 0 ? -magnitude : magnitude;
  }
};

template <class Element>
struct Loader {
  bool reversed;

  double operator()(const char* address) const { return static_cast<double>(exact(address)); }

  Element exact(const char* address) const {
    std::array<char, sizeof(Element)> bytes;
    std::copy_n(address, bytes.size(), bytes.begin());
    if (reversed) std::ranges::reverse(bytes);
    return std::bit_cast<Element>(bytes);
  }
};

/// What follows a key and its colon in the header's dictionary. Empty if the key is absent.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

/// What lies between the bracket or quote that opens `text` and the next of `closers`.
std::string_view enclosed(std::string_view text, std::string_view closers) {
  return text.empty() ? text : text.substr(1, text.find_first_of(closers, 1) - 1);
}

bool parse_count(std::string_view text, std::int64_t& count) {
  text = trim(text);
  if (text.ends_with('L')) text.remove_suffix(1);  // as Python 2 wrote it
  count = parse_whole(text).value_or(-1);
  return count >= 0;
}

}  // namespace

template <class Visit>
bool NpyArray::with_loader(Visit visit) const {
  const auto attempt = [&]<class Element>(char kind, Element) {
    if (kind != element_kind_ || sizeof(Element) != element_bytes_) return false;
    visit(Loader<Element>{reversed_bytes_});
    return true;
  };
  return attempt('f', float{}) || attempt('f', double{}) || attempt('f', Half{}) || attempt('b', std::uint8_t{}) ||
         attempt('i', std::int8_t{}) || attempt('i', std::int16_t{}) || attempt('i', std::int32_t{}) ||
         attempt('i', std::int64_t{}) || attempt('u', std::uint8_t{}) || attempt('u', std::uint16_t{}) ||
         attempt('u', std::uint32_t{}) || attempt('u', std::uint64_t{});
}

NpyArray::NpyArray(std::string file_name, std::string_view bytes) : file_name_(std::move(file_name)) {
  if (!bytes.starts_with(magic)) refuse(file_name_, "this is not an NPY file", save_again);
  const auto take = [&](std::size_t count) {
    if (bytes.size() < count) refuse(file_name_, "the file is truncated in its header", save_again);
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
  };
  const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) refuse(file_name_, "NPY version ", version, " is not known", save_again);
  std::size_t header_bytes = 0;
  for (int shift = 0; const unsigned char byte : take(version == 1 ? 2 : 4)) {
    header_bytes |= std::size_t{byte} << shift;
    shift += 8;
  }
  const std::string_view header = take(header_bytes);
  elements_ = bytes;

  const std::string_view order = after_key(header, "fortran_order");
  const std::string_view shape = after_key(header, "shape");
  column_major_ = order.starts_with("True");
  if (!shape.starts_with('(') || !(column_major_ || order.starts_with("False"))) {
    refuse(file_name_, "the header ", in_quotes(header), " is damaged", save_again);
  }
  read_element_type(enclosed(after_key(header, "descr"), "'\"]"));
  read_shape(enclosed(shape, ")"));
  file_rows_ = rows_;
}

NpyArray NpyArray::slice(std::int64_t first, std::int64_t rows) const {
  NpyArray part = *this;
  part.first_row_ += first;
  part.rows_ = rows;
  return part;
}

std::string_view NpyArray::bytes_of(std::int64_t first, std::int64_t last) const {
  return column_major_ ? std::string_view() : std::string_view(address(first, 0), address(last, 0));
}

std::string NpyArray::place(std::int64_t row) const { return join(file_name_, ", row index ", first_row_ + row); }

void NpyArray::read_element_type(std::string_view description) {
  if (description.find_first_of("<>|=") == 0 && description.size() == 3) {
    reversed_bytes_ = description.find_first_of("<>") == 0 && description[0] != native_order;
    element_kind_ = description[1];
    element_bytes_ = description[2] - '0';
  }
  if (with_loader([](auto) {})) return;
  refuse(file_name_, "the element type ", in_quotes(description),
         " is not a float, an integer or a boolean; convert the array with astype(\"float32\")");
}

void NpyArray::read_shape(std::string_view shape) {
  const std::size_t comma = shape.find(',');
  const std::string_view second = comma == std::string_view::npos ? "" : trim(shape.substr(comma + 1));
  if (!parse_count(shape.substr(0, comma), rows_) || !(second.empty() || parse_count(second, columns_))) {
    refuse(file_name_, "the shape ", in_quotes(shape), " is not that of a table; reshape the array to (rows, columns)");
  }
  if (columns_ == 0 || std::cmp_greater(columns_, max_columns)) {
    refuse(file_name_, "the array has ", columns_, " columns, outside the limits of 1 to ", max_columns,
           "; reshape it to (rows, columns)");
  }
  // Dividing, since the product of a damaged shape can overflow.
  const std::int64_t row_bytes = columns_ * element_bytes_;
  if (const std::int64_t present = std::ssize(elements_) / row_bytes; present < rows_) {
    refuse(file_name_, "the file is truncated, with data for ", present, " of its ", count_of(rows_, "row"),
           save_again);
  }
  if (const std::int64_t spare = std::ssize(elements_) - rows_ * row_bytes; spare > 0) {
    refuse(file_name_, "the file goes on for ", count_of(spare, "byte"), " after its array", save_again);
  }
}

const char* NpyArray::address(std::int64_t row, std::int64_t column) const {
  row += first_row_;
  return elements_.data() + element_bytes_ * (column_major_ ? column * file_rows_ + row : row * columns_ + column);
}

double NpyArray::at(std::int64_t row, std::int64_t column) const {
  double value = 0;
  with_loader([&](auto load) { value = load(address(row, column)); });
  return value;
}

void NpyArray::copy_column(std::int64_t column, std::int64_t first, std::int64_t last, const Column& target) const {
  if (target.ids) {
    for (std::int64_t row = first; row < last; ++row) target.ids[row] = id(row, column, target);
    return;
  }
  std::int64_t row = first;
  with_loader([&](auto load) {
    for (; row < last; ++row) {
      const auto value = static_cast<float>(load(address(row, column)));
      if (std::isinf(value) && target.role == Role::feature) break;
      target.at(row) = value;
    }
  });
  if (row == last) return;
  refuse(target.cell_place(place(row)), at(row, column),
         " is infinite or beyond the range of a float; clip it to 3.4e38 or less, or make it NaN");
}

void NpyArray::log_column(std::int64_t column, std::int64_t first, std::int64_t last, std::int64_t feature,
                          NarrowingLog& log) const {
  with_loader([&]<class Element>(Loader<Element> load) {
    using Exact = std::conditional_t<sizeof(Element) == 8, Element, double>;
    for (std::int64_t row = first; row < last; ++row) log.add(row, feature, Exact(load.exact(address(row, column))));
  });
}

std::string NpyArray::text(std::int64_t row, std::int64_t column) const {
  std::string digits;
  with_loader([&]<class Element>(Loader<Element> load) {
    if constexpr (std::integral<Element>) {
      digits = join(+load.exact(address(row, column)));
    } else if (const double value = load(address(row, column)); !std::isnan(value)) {
      digits = sizeof(Element) == 8 && value != std::trunc(value) ? join(value) : name_of_number(value);
    }
  });
  return digits;
}

std::optional<std::int64_t> NpyArray::id(std::int64_t row, std::int64_t column, const Column& target) const {
  std::optional<std::int64_t> whole;
  with_loader([&]<class Element>(Loader<Element> load) {
    if constexpr (std::integral<Element>) {
      whole = static_cast<std::int64_t>(+load.exact(address(row, column)));
    } else if (const double value = load(address(row, column)); !std::isnan(value)) {
      // Beyond this a float skips whole numbers, so ids may have been merged before the array was saved.
      constexpr double exact_below = sizeof(Element) == 8 ? 0x1p53 : sizeof(Element) == 4 ? 0x1p24 : 0x1p11;
      if (value != std::trunc(value) || std::abs(value) >= exact_below) {
        refuse(target.cell_place(place(row)), value,
               " is not a whole number that the array's floats hold exactly; give --", option_of(target.role).name,
               " a .npy file of integers");
      }
      whole = static_cast<std::int64_t>(value);
    }
  });
  return whole;
}

std::string npy_float_header(std::int64_t rows, std::int64_t columns) {
  constexpr std::size_t aligned_bytes = 128;  // NumPy starts the elements at a multiple of 64
  std::string header(magic);
  header += {1, 0, static_cast<char>(aligned_bytes - magic.size() - 4), 0};
  header += join("{'descr': '", std::string(1, native_order), "f4', 'fortran_order': False, 'shape': (", rows,
                 columns == 1 ? "," : join(", ", columns), "), }");
  header.resize(aligned_bytes - 1, ' ');
  return header + '\n';
}

}  // namespace cli
