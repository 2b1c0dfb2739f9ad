// A metric that is an ordinary function of all the rows, for code that cannot run on a device, such as Python's.
#pragma once

#include <bit>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/metric/metric.hpp>

namespace hedgerow::inline v1 {
namespace detail {

struct CountWeightedRow {
  Targets targets;
  HEDGEROW_HOST_DEVICE Index operator()(Index row) const { return targets.weight(row) > 0 ? 1 : 0; }
};

/// Writes a row's weight, whether it begins a group, its labels and its predictions.
struct PackScoredRow {
  Evaluation rows;
  const Index* places;
  MatrixView<float> table;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Targets& targets = rows.targets;
    if (places[row] == places[row + 1]) return;
    const Index later_group =
        partition_point(0, targets.groups(), [&](Index group) { return targets.group_starts[group] <= row; });
    float* cell = &table(places[row], 0);
    *cell++ = targets.weight(row);
    *cell++ = later_group > 0 && places[targets.group_starts[later_group - 1]] == places[row] ? 1 : 0;
    for (Index column = 0; column < targets.labels.columns; ++column) *cell++ = targets.labels(row, column);
    if (!targets.upper_labels.empty()) *cell++ = targets.upper_labels[row];
    for (Index column = 0; column < rows.predictions.columns; ++column) *cell++ = rows.predictions(row, column);
  }
};

}  // namespace detail

/// The rows of all ranks that have weight, in host memory and in rank order. They last for the call.
struct HostRows {
  MatrixView<const float> labels = {};        ///< A column for each target, and then any upper labels.
  MatrixView<const float> predictions = {};   ///< After the objective's transform; for classes, their probabilities.
  MatrixView<const float> weights = {};       ///< One column.
  MatrixView<const float> group_begins = {};  ///< One column, of 1 in the first row of each group and else 0.
};

/// A Metric whose function runs on the first rank's host. Each call copies all the scored rows to every rank, so it
/// takes longer than a metric that sums them where they are.
class HostMetric {
 public:
  using Function = std::function<double(const HostRows&)>;

  HostMetric(std::string name, Function function, bool higher_is_better = false)
      : name_(std::move(name)), function_(std::move(function)), higher_is_better_(higher_is_better) {}

  std::string_view name() const { return name_; }
  bool higher_is_better() const { return higher_is_better_; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    const bool has_upper = team.all_reduce(detail::length(rows.targets.upper_labels), Reduction::max) > 0;
    const Index labels = rows.targets.labels.columns + (has_upper ? 1 : 0), outputs = rows.predictions.columns;
    const Index width = 2 + labels + outputs;
    const std::vector<float> table = gathered(team, weighted_rows(team.context(), rows, width));
    const auto columns = [&](Index first, Index count) {
      return MatrixView<const float>{table.data() + first, detail::length(table) / width, count, width, 1};
    };
    std::int64_t bits = 0;
    team.agree([&] {
      if (team.collective().rank() > 0) return;
      const HostRows all{columns(2, labels), columns(2 + labels, outputs), columns(0, 1), columns(1, 1)};
      bits = std::bit_cast<std::int64_t>(function_(all));
    });
    return std::bit_cast<double>(team.all_reduce(bits, Reduction::sum));
  }

 private:
  template <Backend BackendT>
  static std::vector<float> weighted_rows(DeviceContext<BackendT>& context, const Evaluation& rows, Index width) {
    const Index count = rows.targets.rows();
    Buffer<Index, BackendT> places(context, count + 1);
    context.exclusive_scan(count, detail::CountWeightedRow{rows.targets}, places.data());
    const Index kept = context.download(places.data() + count);
    Buffer<float, BackendT> table(context, kept * width);
    context.for_each(
        count, detail::PackScoredRow{rows, places.data(), row_major(table.data(), kept, width, BackendT::memory)});
    return context.download(table.span());
  }

  template <Backend BackendT>
  static std::vector<float> gathered(const Team<BackendT>& team, std::vector<float> mine) {
    if (team.alone()) return mine;
    std::string all;
    const std::string bytes(reinterpret_cast<const char*>(mine.data()), mine.size() * sizeof(float));
    for (const std::vector<std::string>& of_rank : team.all_gather_texts({bytes})) all += of_rank[0];
    mine.resize(all.size() / sizeof(float));
    all.copy(reinterpret_cast<char*>(mine.data()), all.size());
    return mine;
  }

  std::string name_;
  Function function_;
  bool higher_is_better_;
};

}  // namespace hedgerow::inline v1
