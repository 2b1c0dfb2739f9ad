// Metrics that are Python functions, and one of the toolkit's for Python to call.
#include <memory>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/metric/ranking.hpp>
#include <hedgerow/train/settings.hpp>

#include "data.hpp"

namespace binding {
namespace {

nb::object copy_of(const hr::MatrixView<const float>& view) {
  const auto rows = static_cast<std::size_t>(view.rows), columns = static_cast<std::size_t>(view.columns);
  return nb::ndarray<nb::numpy, const float>(view.data, {rows, columns}, {}, {view.row_stride, view.column_stride})
      .cast(nb::rv_policy::copy);
}

/// The toolkit copies its metrics without the GIL, so they share one reference to the function.
void add_metric(hr::Settings& settings, const std::string& name, const nb::callable& function, bool higher_is_better) {
  const std::shared_ptr<nb::object> held(new nb::object(function), [](const nb::object* last) {
    const nb::gil_scoped_acquire locked;
    delete last;
  });
  const auto call = [held](const hr::HostRows& rows) {
    const nb::gil_scoped_acquire locked;
    return nb::cast<double>(
        (*held)(copy_of(rows.labels), copy_of(rows.predictions), copy_of(rows.weights), copy_of(rows.group_begins)));
  };
  settings.own_metrics.emplace_back(name, call, higher_is_better);
  settings.eval_metric.push_back(name);
}

template <class ValueT>
using Column = nb::ndarray<const ValueT, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

double ndcg(const Column<float>& grades, const Column<float>& scores, const Column<float>& weights,
            const Column<hr::Index>& starts, bool exponential_gain) {
  const auto rows = static_cast<hr::Index>(grades.size());
  require(scores.size() == grades.size() && weights.size() == grades.size() && starts.size() > 1 &&
              starts(starts.size() - 1) == rows,
          "NDCG needs a grade, a score, a weight and a query for each row");
  const auto predictions = hr::row_major(scores.data(), rows, 1);
  const hr::Targets targets{.labels = hr::row_major(grades.data(), rows, 1),
                            .weights = {weights.data(), weights.size()},
                            .group_starts = {starts.data(), starts.size()}};
  hr::DeviceContext<hr::Cpu> context({.threads = 1});
  const hr::Ndcg metric{.exponential_gain = exponential_gain};
  return metric.evaluate(hr::Team(context), {targets, predictions, predictions}).to_double();
}

}  // namespace

void bind_metrics(nb::module_& module) {
  module.def("add_metric", add_metric);
  module.def("ndcg", ndcg, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace binding
