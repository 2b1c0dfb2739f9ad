// The features in order of their total gain, as a table with bars.
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <tuple>

#include <hedgerow/model/importance.hpp>

#include "files/messages.hpp"
#include "views/printable.hpp"
#include "views/views.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;
using hr::Index;

struct Ranked {
  Index feature;
  hr::Importance importance;

  /// The total gain as something to sort and draw, since a file may hold any number there, or NaN.
  double merit() const {
    return importance.total_gain > 0 ? std::min<double>(importance.total_gain, std::numeric_limits<float>::max()) : 0;
  }
};

std::vector<Ranked> ranking_of(const hr::Forest& forest) {
  std::vector<Ranked> ranking;
  for (const auto& [feature, importance] : hr::feature_importance(forest)) ranking.push_back({feature, importance});
  std::ranges::sort(ranking, {},
                    [](const Ranked& one) { return std::tuple(-one.merit(), -one.importance.count, one.feature); });
  return ranking;
}

double merit_of(std::span<const Ranked> features) {
  double sum = 0;
  for (const Ranked& one : features) sum += one.merit();
  return sum;
}

long in_units(double part, double whole, int units) { return whole > 0 ? std::lround(part / whole * units) : 0; }

std::string percentage(double part, double whole) {
  const long tenths = in_units(part, whole, 1000);
  return join(tenths / 10, ".", tenths % 10, "%");
}

std::string bar(double part, double whole) {
  constexpr int width = 16;
  constexpr std::array tips = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const long eighths = in_units(part, whole, 8 * width);
  std::string text;
  for (long block = 0; block < eighths / 8; ++block) text += "█";
  return text + tips[eighths % 8];
}

using Row = std::array<std::string, 8>;

/// The name and the bar stand on the left of their columns, and the numbers on the right. A very long name moves only
/// its own row.
void print_table(std::ostream& out, const std::vector<Row>& rows) {
  constexpr std::size_t text_columns = 2, widest = 40;
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t width = width_of(row[column]);
      if (width <= widest) widths[column] = std::max(widths[column], width);
    }
  }
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& cell = row[column];
      const std::string padding(widths[column] - std::min(widths[column], width_of(cell)), ' ');
      out << (column == 0 ? "" : "  ") << (column < text_columns ? cell + padding : padding + cell);
    }
    out << '\n';
  }
}

}  // namespace

void print_importance(std::ostream& out, const Labels& labels, Index most) {
  const std::vector<Ranked> ranking = ranking_of(labels.forest);
  if (ranking.empty()) {
    out << "The model has no splits, so no feature is important.\n";
    return;
  }
  const auto shown = std::span(ranking).first(std::min(most, std::ssize(ranking)));
  const auto others = std::span(ranking).subspan(shown.size());
  const double total = merit_of(ranking);

  std::vector<Row> rows = {{"Feature", "", "Share", "Gain", "Cover", "Splits", "Mean gain", "Mean cover"}};
  for (const Ranked& one : shown) {
    const hr::Importance& importance = one.importance;
    rows.push_back({labels.feature(one.feature), bar(one.merit(), ranking[0].merit()), percentage(one.merit(), total),
                    rounded(importance.total_gain), rounded(importance.total_cover), join(importance.count),
                    rounded(importance.mean_gain()), rounded(importance.mean_cover())});
  }
  print_table(out, rows);
  if (!others.empty()) {
    out << join("Not shown: ", count_of(std::ssize(others), "feature"), " with ", percentage(merit_of(others), total),
                " of the gain. --top ", ranking.size(), " shows all.\n");
  }
  const Index unused = labels.forest.features - std::ssize(ranking);
  if (unused > 0) out << join("In no split: ", count_of(unused, "feature"), ".\n");
}

}  // namespace cli
