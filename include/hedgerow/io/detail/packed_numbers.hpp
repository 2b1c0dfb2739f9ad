// Numbers as UBJSON packs them: big-endian, with a letter for their type.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace hedgerow::inline v1::detail {

/// The types that a file may hold. In memory there are also 'u' and 'm', the unsigned twins of 'I' and 'l'.
inline constexpr std::string_view number_markers = "iUIlLdD";

/// Calls `visit` with a zero of the marker's type.
template <class Visit>
constexpr auto with_number_of(char marker, Visit visit) {
  if (marker == 'i') return visit(std::int8_t{});
  if (marker == 'U') return visit(std::uint8_t{});
  if (marker == 'I') return visit(std::int16_t{});
  if (marker == 'u') return visit(std::uint16_t{});
  if (marker == 'l') return visit(std::int32_t{});
  if (marker == 'm') return visit(std::uint32_t{});
  if (marker == 'L') return visit(std::int64_t{});
  if (marker == 'd') return visit(float{});
  return visit(double{});
}

inline int size_of_number(char marker) {
  return with_number_of(marker, [](auto zero) { return int{sizeof zero}; });
}

template <class ValueT>
consteval char marker_of() {
  const char* marker = "iUIulmLdD";
  while (!with_number_of(*marker, []<class Marked>(Marked) { return std::same_as<Marked, ValueT>; })) ++marker;
  return *marker;
}

/// Converts to big-endian or from it. The bits stay in an integer, where no NaN is altered.
template <class ValueT>
auto big_endian_bits(const void* bytes) {
  using Wide = std::conditional_t<sizeof(ValueT) == 4, std::uint32_t, std::uint64_t>;
  std::conditional_t<sizeof(ValueT) == 1, std::uint8_t, std::conditional_t<sizeof(ValueT) == 2, std::uint16_t, Wide>>
      bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  if constexpr (std::endian::native == std::endian::little) {
    if constexpr (sizeof bits == 2) bits = __builtin_bswap16(bits);
    if constexpr (sizeof bits == 4) bits = __builtin_bswap32(bits);
    if constexpr (sizeof bits == 8) bits = __builtin_bswap64(bits);
  }
  return bits;
}

template <class ValueT>
ValueT load_big_endian(const void* bytes) {
  return std::bit_cast<ValueT>(big_endian_bits<ValueT>(bytes));
}

template <class ValueT>
void store_big_endian(ValueT number, void* bytes) {
  const auto bits = big_endian_bits<ValueT>(&number);
  std::memcpy(bytes, &bits, sizeof bits);
}

}  // namespace hedgerow::inline v1::detail
