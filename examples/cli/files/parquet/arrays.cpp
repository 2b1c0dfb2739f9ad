#include "files/parquet/arrays.hpp"

#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/type_traits.h>

#include "files/messages.hpp"

namespace cli {
namespace {

using Array = std::shared_ptr<arrow::Array>;

Array cast(const Array& array, const std::shared_ptr<arrow::DataType>& type, const std::string& place) {
  return checked(arrow::compute::Cast(*array, type, arrow::compute::CastOptions::Unsafe()), place);
}

double ticks_in_day(const arrow::DataType& type) {
  constexpr double in_second[] = {1, 1e3, 1e6, 1e9};
  if (const auto* stamp = dynamic_cast<const arrow::TimestampType*>(&type)) return 86'400 * in_second[stamp->unit()];
  if (const auto* span = dynamic_cast<const arrow::DurationType*>(&type)) return 86'400 * in_second[span->unit()];
  if (const auto* time = dynamic_cast<const arrow::TimeType*>(&type)) return 86'400 * in_second[time->unit()];
  return type.id() == arrow::Type::DATE64 ? 86'400e3 : 1;
}

}  // namespace

void check(const arrow::Status& status, const std::string& place) {
  if (!status.ok()) refuse(place, "Arrow says: ", status.message());
}

Kind kind_of(const arrow::DataType& type) {
  using Type = arrow::Type;
  const Type::type id = type.id();
  if (id == Type::DICTIONARY) return kind_of(*dynamic_cast<const arrow::DictionaryType&>(type).value_type());
  if (id == Type::TIMESTAMP || id == Type::DATE32 || id == Type::DATE64) return Kind::dates;
  if (id == Type::DURATION || id == Type::TIME32 || id == Type::TIME64) return Kind::durations;
  if (arrow::is_numeric(id) || arrow::is_decimal(id) || id == Type::BOOL || id == Type::NA) return Kind::numbers;
  const bool is_text =
      arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id) || id == Type::FIXED_SIZE_BINARY;
  return is_text ? Kind::text : Kind::other;
}

Array plain(const Array& array, const std::string& place) {
  const auto* coded = dynamic_cast<const arrow::DictionaryArray*>(array.get());
  return coded == nullptr ? array : checked(arrow::compute::Take(*coded->dictionary(), *coded->indices()), place);
}

std::shared_ptr<arrow::DoubleArray> as_doubles(const Array& array, const std::string& place) {
  const arrow::DataType& type = *array->type();
  const bool is_time = kind_of(type) != Kind::numbers;
  Array numbers = array;
  if (is_time) numbers = checked(array->View(type.bit_width() == 32 ? arrow::int32() : arrow::int64()), place);
  if (arrow::is_decimal(type.id()))
    numbers = cast(array, arrow::utf8(), place);  // a direct cast does not round to nearest
  const auto doubles = std::static_pointer_cast<arrow::DoubleArray>(cast(numbers, arrow::float64(), place));
  if (is_time) {  // then the cast has made a copy
    auto* const values = doubles->data()->GetMutableValues<double>(1);
    const double ticks = ticks_in_day(type);
    for (std::int64_t row = 0; row < doubles->length(); ++row) values[row] /= ticks;
  }
  return doubles;
}

std::shared_ptr<arrow::LargeBinaryArray> as_text(const Array& array, const std::string& place) {
  const Array text = kind_of(*array->type()) == Kind::text ? array : cast(array, arrow::large_utf8(), place);
  return std::static_pointer_cast<arrow::LargeBinaryArray>(cast(text, arrow::large_binary(), place));
}

}  // namespace cli
