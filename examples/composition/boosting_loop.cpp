// A boosting loop written on the grower. Each tree is scaled by the step that lowers the loss on other rows the most.
#include <cstdio>
#include <vector>

#include "instances.hpp"
#include "table.hpp"

struct Rows {
  Rows(hr::DeviceContext<Backend>& context, const Table& table, const hr::Cuts& cuts)
      : bins(context, cuts, table.features()),
        labels(context, table.y),
        margins(context, std::vector<float>(table.y.size())) {}

  hr::BinnedMatrix<Backend> bins;
  hr::Buffer<float, Backend> labels, margins;
};

struct WriteGradient {
  const float *labels, *margins;
  hr::GradientPair* out;
  HEDGEROW_HOST_DEVICE void operator()(hr::Index row) const { out[row] = {margins[row] - labels[row], 1}; }
};

/// A row's step, times its residual if there are labels, or else times itself.
struct StepProduct {
  const float *steps, *labels = nullptr, *margins = nullptr;
  HEDGEROW_HOST_DEVICE hr::Real operator()(hr::Index row) const {
    return steps[row] * (labels != nullptr ? hr::Real(labels[row]) - margins[row] : steps[row]);
  }
};

int main() {
  const Table table(0, 5000), other_table(5000, 1000), test(6000, 1000);
  hr::DeviceContext<Backend> context;
  const hr::Team team(context);
  hr::QuantileSketch sketch(context, Table::columns);
  while (sketch.needs_pass()) sketch.push(table.features());
  Rows rows(context, table, sketch.cuts()), others(context, other_table, sketch.cuts());

  hr::Grower grower(context, {.max_depth = 4, .eta = 1});
  hr::Buffer<hr::GradientPair, Backend> gradients(context, rows.bins.rows());
  hr::Forest forest{.features = Table::columns, .base_score = {0}};
  for (hr::Index round = 0; round < 20; ++round) {
    context.for_each(gradients.size(), WriteGradient{rows.labels.data(), rows.margins.data(), gradients.data()});
    hr::Tree tree = grower.grow(rows.bins, gradients.span(), {.round = round});

    hr::Buffer steps(context, std::vector<float>(others.bins.rows()));
    hr::apply_tree(context, tree, others.bins, steps.span());
    const hr::Real along =
        team.sum(steps.size(), StepProduct{steps.data(), others.labels.data(), others.margins.data()});
    const double scale = (along / team.sum(steps.size(), StepProduct{steps.data()})).to_double();
    for (Rows* set : {&rows, &others}) hr::apply_tree(context, tree, set->bins, set->margins.span(), scale);

    tree.weight = static_cast<float>(scale);
    forest.trees.push_back(tree);
    forest.round_ends.push_back(round + 1);
  }
  std::printf("error: %.3f\n", test.mean_error(hr::Predictor(context, forest).predict(test.features())));
}

//> error: 0.012
