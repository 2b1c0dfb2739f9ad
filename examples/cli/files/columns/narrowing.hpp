// Keeps the evidence on which training refuses a feature whose values merge when they become floats.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "files/columns/columns.hpp"
#include "files/text/cell.hpp"

namespace cli {

/// Numbers of so many characters differ by more than a float's step, unless they have an exponent.
inline constexpr std::size_t short_length = 7;

/// Whether a cell may share its float with another value. A feature that has no such cell need not be logged.
inline bool is_wide(const Cell& cell, std::string_view text) {
  const double size = std::abs(cell.exact);
  if (cell.spelling == Spelling::date) return cell.exact != cell.value;
  return (size >= 0 && text.size() - text.starts_with('-') > short_length + 1) || size >= 0x1p24 ||
         (size > 0 && size < std::numeric_limits<float>::min());
}

/// Shows the values that one thread reads to the library's NarrowingCheck.
class NarrowingLog {
 public:
  explicit NarrowingLog(const Request& request) : idle_rows_(&request.idle_rows) {}

  static std::vector<NarrowingLog> for_threads(const Request& request, std::size_t threads) {
    std::vector<NarrowingLog> logs;
    while (logs.size() < threads) logs.emplace_back(request);
    return logs;
  }

  static void merge(std::vector<NarrowingLog> logs, Dataset& dataset) {
    for (NarrowingLog& log : logs) log.flush();
    dataset.narrowing = std::make_unique<hedgerow::NarrowingCheck>(std::move(logs.front().check_));
    for (const NarrowingLog& log : std::span(logs).subspan(1)) dataset.narrowing->merge(log.check_);
  }

  template <class Number>
  void add(std::int64_t row, std::int64_t feature, Number value) {
    if (!idle_rows_->empty() && (*idle_rows_)[row]) return;
    waiting_.emplace_back(feature, hedgerow::NarrowingCheck::digest_of(value));
    if (waiting_.size() == most_waiting) flush();
  }

  void add(std::int64_t row, std::int64_t feature, const Cell& cell, std::string_view text) {
    // From 2^53 even a double skips whole numbers.
    const std::optional<std::int64_t> whole = std::abs(cell.exact) >= 0x1p53 ? parse_whole(text) : std::nullopt;
    if (!whole) return add(row, feature, cell.exact);
    cell.exact < 0 ? add(row, feature, *whole) : add(row, feature, static_cast<std::uint64_t>(*whole));
  }

 private:
  static constexpr std::size_t most_waiting = 1 << 16;

  /// Counting misses the cache. In a loop of its own the misses overlap, which between parsed cells they cannot.
  void flush() {
    for (const auto& [feature, digest] : waiting_) check_.add(feature, digest);
    waiting_.clear();
  }

  hedgerow::NarrowingCheck check_;
  const std::vector<bool>* idle_rows_;
  std::vector<std::pair<std::int64_t, hedgerow::NarrowingCheck::Digest>> waiting_;
};

}  // namespace cli
