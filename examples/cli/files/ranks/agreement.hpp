// How ranks confer while they read. Every rank must call each of these at the same point, and from the calling thread.
//
// A rank may refuse its input anywhere inside `together`. Its refusal then takes the place of its part in the next
// exchange, which raises it on every rank. So the readers throw as they would alone, and no rank is left waiting.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "files/ranks/peers.hpp"

namespace cli {

using Texts = std::vector<std::string>;

/// Runs `work`. If it refuses its input on any rank, all raise the same InputError: that of the lowest such rank.
void together(const Peers& peers, const std::function<void()>& work);

/// Every rank's texts, in rank order.
std::vector<Texts> gather_texts(const Peers& peers, Texts mine);

/// Every rank's values, in rank order. They travel as bytes, since all ranks run the same program.
template <class Value>
  requires std::is_trivially_copyable_v<Value>
std::vector<std::vector<Value>> gather_arrays(const Peers& peers, const std::vector<Value>& mine) {
  const std::string bytes(reinterpret_cast<const char*>(mine.data()), mine.size() * sizeof(Value));
  std::vector<std::vector<Value>> arrays;
  for (const Texts& texts : gather_texts(peers, {bytes})) {
    std::vector<Value>& values = arrays.emplace_back(texts.front().size() / sizeof(Value));
    if (!values.empty()) std::memcpy(values.data(), texts.front().data(), texts.front().size());
  }
  return arrays;
}

/// One value from each rank.
template <class Value>
std::vector<Value> gather(const Peers& peers, const Value& mine) {
  std::vector<Value> values;
  for (const std::vector<Value>& array : gather_arrays(peers, std::vector{mine})) values.push_back(array.front());
  return values;
}

std::int64_t sum_over(const Peers& peers, std::int64_t mine);

/// Where a rank's rows lie among those of all ranks.
struct Extent {
  std::int64_t first = 0;
  std::int64_t rows = 0;
  std::int64_t total = 0;
};

Extent locate_rows(const Peers& peers, std::int64_t rows);

/// Calls `answer` on one rank, and gives its result to all.
std::string ask(const Peers& peers, int rank, const std::function<std::string()>& answer);

/// Raises any refusal made so far, before its consequences can be mistaken for the fault.
void settle(const Peers& peers);

/// For a fault that all ranks know of but only one can describe. Returns on that rank alone, which must then refuse.
void defer_to(const Peers& peers, int rank);

}  // namespace cli
