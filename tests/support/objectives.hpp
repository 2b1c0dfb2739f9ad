// Calling objectives and metrics on a few rows that a test writes out.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "support/backend.hpp"

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

struct Labelled {
  Floats labels = {};  ///< Row after row.
  Floats weights = {};
  Floats upper_labels = {};
  Index targets = 1;

  Index rows() const { return hr::detail::length(labels) / targets; }
};

class OnRows : public OnBackend {
 protected:
  using Objective = hr::AnyObjective<Tested>;

  template <class Work>
  auto with_targets(const Labelled& rows, Work work) {
    const auto labels = upload(rows.labels), weights = upload(rows.weights), upper = upload(rows.upper_labels);
    return work(hr::Targets{hr::row_major(labels.data(), rows.rows(), rows.targets, Tested::memory), weights.span(),
                            upper.span()});
  }

  /// The cells, row after row, serve as both predictions and margins.
  double evaluate(const hr::AnyMetric<Tested>& metric, const Floats& cells, const Labelled& rows) {
    const auto scores = upload(cells);
    const auto view = hr::row_major(scores.data(), rows.rows(), scores.size() / rows.rows(), Tested::memory);
    return with_targets(rows, [&](const hr::Targets& targets) {
      return metric.evaluate(hr::Team(context()), {targets, view, view}).to_double();
    });
  }

  std::vector<hr::GradientPair> gradients(const Objective& objective, const Doubles& at, const Labelled& rows) {
    const auto margins = upload(Floats(at.begin(), at.end()));
    const Index outputs = margins.size() / rows.rows();
    hr::Buffer<hr::GradientPair, Tested> out(context(), margins.size());
    return with_targets(rows, [&](const hr::Targets& targets) {
      objective.gradients(hr::Team(context()),
                          {targets, hr::row_major(margins.data(), rows.rows(), outputs, Tested::memory)},
                          hr::row_major(out.data(), rows.rows(), outputs, Tested::memory));
      return download(out.span());
    });
  }

  Floats base_score(const Objective& objective, const Labelled& rows) {
    return with_targets(rows,
                        [&](const hr::Targets& targets) { return objective.base_score(hr::Team(context()), targets); });
  }

  void check(const Objective& objective, const Labelled& rows) {
    with_targets(rows, [&](const hr::Targets& targets) { objective.check(context(), targets); });
  }

  /// Compares each margin's derivatives with finite differences of the loss. `bound` makes the Hessian to expect
  /// from the loss's first and second derivatives. An empty one leaves out the Hessians.
  void expect_derivatives(
      const Objective& objective, const Doubles& at, const Labelled& rows,
      const std::function<double(const Doubles&)>& loss,
      const std::function<double(double, double)>& bound = [](double, double second) { return second; }) {
    for (std::size_t k = 0; const hr::GradientPair& pair : gradients(objective, at, rows)) {
      constexpr double step = 1.0 / 2048;
      Doubles above = at, below = at;
      above[k] += step;
      below[k] -= step;
      const double first = (loss(above) - loss(below)) / (2 * step);
      const double second = (loss(above) - 2 * loss(at) + loss(below)) / (step * step);
      SCOPED_TRACE(hr::join(objective.name(), " at margin ", k, " of ", hr::detail::list_text(at)));
      EXPECT_NEAR(pair.gradient, first, 1e-6 * std::max(1.0, std::abs(first)));
      if (bound) {
        EXPECT_NEAR(pair.hessian, bound(first, second), 1e-6 * std::max(1.0, std::abs(second)));
      }
      ++k;
    }
  }
};
