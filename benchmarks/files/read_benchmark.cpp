// How fast data files are read. The bytes are in memory, so the figures leave out the disk.
#include <charconv>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "files/messages.hpp"
#include "files/npy/npy_array.hpp"
#include "files/readers.hpp"

namespace {

constexpr int columns = 28;
constexpr std::size_t file_bytes = 32 << 20;

using Random = std::mt19937;
using MakeCell = std::string (*)(Random&, int column);

std::string normal_number(Random& random, int decimals) {
  char digits[32];
  const double value = std::normal_distribution()(random);
  return {digits, std::to_chars(digits, digits + sizeof digits, value, std::chars_format::fixed, decimals).ptr};
}

std::string short_decimal(Random& random, int) { return normal_number(random, 3); }
std::string long_decimal(Random& random, int) { return normal_number(random, 16); }
std::string small_integer(Random& random, int) { return std::to_string(random() % 256); }
std::string single_digit(Random& random, int) { return std::to_string(random() % 2); }
std::string quoted_decimal(Random& random, int) { return cli::join("\"", normal_number(random, 3), "\""); }

std::string decimal_comma(Random& random, int) {
  std::string text = normal_number(random, 3);
  text[text.find('.')] = ',';
  return text;
}

std::string half_words(Random& random, int column) {
  return column % 2 == 0 ? normal_number(random, 3) : cli::join("category-", std::to_string(random() % 40));
}

std::string make_text(MakeCell make_cell, char delimiter) {
  Random random(1);
  std::string text;
  for (bool header = true; text.size() < file_bytes; header = false) {
    for (int column = 0; column < columns; ++column) {
      text += header ? cli::join("f", std::to_string(column)) : make_cell(random, column);
      text += column + 1 < columns ? delimiter : '\n';
    }
  }
  return text;
}

void measure(benchmark::State& state, decltype(cli::read_npy)& read, const std::string& bytes,
             const char* label = "f0") {
  const cli::DatasetSource source{
      .path = "benchmark", .label = label, .use = cli::Use::training, .threads = static_cast<int>(state.range(0))};
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(read({source}, bytes));
  state.SetBytesProcessed(state.iterations() * std::ssize(bytes));
}

void read_csv(benchmark::State& state, MakeCell make_cell, char delimiter) {
  measure(state, cli::read_delimited, make_text(make_cell, delimiter));
}

/// Rows of 32 entries among 4,000 features.
void read_libsvm(benchmark::State& state, MakeCell make_value) {
  Random random(1);
  std::string text;
  while (text.size() < file_bytes) {
    text += single_digit(random, 0);
    for (int entry = 0; entry < 32; ++entry) {
      text += cli::join(" ", std::to_string(125 * entry + static_cast<int>(random() % 125)), ":",
                        make_value(random, entry));
    }
    text += '\n';
  }
  measure(state, cli::read_libsvm, text, "");
}

void read_npy(benchmark::State& state) {
  const std::int64_t rows = file_bytes / sizeof(float) / columns;
  const std::vector<float> cells(rows * columns, 1.5F);
  std::string bytes = cli::npy_float_header(rows, columns);
  bytes.append(reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(float));
  measure(state, cli::read_npy, bytes);
}

void on_one_and_two_threads(benchmark::internal::Benchmark* settings) {
  settings->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(read_csv, short_decimals, short_decimal, ',')->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_csv, long_decimals, long_decimal, ',')->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_csv, small_integers, small_integer, ',')->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_csv, single_digits, single_digit, ',')->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_csv, quoted_decimals, quoted_decimal, ',')->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_csv, decimal_commas, decimal_comma, ';')->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_csv, half_words, half_words, ',')->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_libsvm, short_decimals, short_decimal)->Apply(on_one_and_two_threads);
BENCHMARK_CAPTURE(read_libsvm, single_digits, single_digit)->Apply(on_one_and_two_threads);
BENCHMARK(read_npy)->Apply(on_one_and_two_threads);

}  // namespace
