// A leaf estimator that takes a full step only where the rows of a leaf agree on its direction.
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include <hedgerow/hedgerow.hpp>
#include <hedgerow/testing/model.hpp>

namespace hr = hedgerow;

std::vector<float> read_numbers(const char* path) {
  std::ifstream file(path);
  return {std::istream_iterator<float>(file), {}};
}

// The functor, which runs on the device for each row. It adds integers, whose sum is the same in any order.
template <class Backend>
struct AddRow {
  hr::TreeRows rows;
  std::int64_t* sums;  // three for each node, in thousandths: of the weights, the residuals and their squares

  HEDGEROW_HOST_DEVICE void operator()(hr::Index row) const {
    std::int64_t* leaf = sums + 3 * hr::Index{rows.leaves[row]};
    const hr::Real weight = hr::Real(rows.weight(row)) * 1000, residual = rows.residual(row);
    Backend::atomic_add(&leaf[0], static_cast<std::int64_t>(weight.to_double()));
    Backend::atomic_add(&leaf[1], static_cast<std::int64_t>((weight * residual).to_double()));
    Backend::atomic_add(&leaf[2], static_cast<std::int64_t>((weight * residual * residual).to_double()));
  }
};

// The stage, which runs on the host for each tree.
struct AgreedLeaves {
  double doubt = 10;

  template <class Backend>
  std::vector<double> leaf_values(const hr::Team<Backend>& team, const hr::Tree& tree, const hr::TreeRows& rows) const {
    hr::Buffer sums(team.context(), std::vector<std::int64_t>(3 * tree.nodes.size()));
    team.context().for_each(rows.count(), AddRow<Backend>{rows, sums.data()});
    team.all_reduce(sums.span(), hr::Reduction::sum, Backend::memory);
    const std::vector<std::int64_t> totals = team.context().download(sums.span());
    const auto total = [&](std::size_t at) { return hr::Real(static_cast<double>(totals[at])) / 1000; };

    std::vector<double> values(tree.nodes.size());
    for (std::size_t node = 0; node < values.size(); ++node) {
      const hr::Real weight = total(3 * node), sum = total(3 * node + 1), squares = total(3 * node + 2);
      if (weight == 0 || squares == 0) continue;
      const hr::Real agreement = sum * sum / squares;  // about 1 by chance, and the number of rows if all are alike
      values[node] = (sum / weight * agreement / (agreement + doubt)).to_double();
    }
    return values;
  }
};

int main() {
  const std::vector<float> x = read_numbers("train_x.txt"), y = read_numbers("train_y.txt");
  const hr::Dataset training{.features = hr::row_major(x.data(), std::ssize(y), 6), .labels = y};
  const std::vector<float> valid_x = read_numbers("valid_x.txt"), valid_y = read_numbers("valid_y.txt");
  const hr::Dataset held_out{.features = hr::row_major(valid_x.data(), std::ssize(valid_y), 6), .labels = valid_y};

  hr::DeviceContext<hr::Cpu> context;
  const hr::Stages agreed{.leaves = AgreedLeaves{}};
  hr::check_stages(context, agreed);

  const auto error_of = [&](auto trainer) {
    double error = 0;
    const auto keep_score = [&](const hr::Progress& progress) { error = progress.scores[0].value; };
    trainer.fit(training, 30, {.validation = {{"valid", held_out}}, .on_round = keep_score});
    return error;
  };
  const hr::Parameters deep{.max_depth = 14, .eta = 0.5};
  std::printf("rmse with the usual leaves: %.2f\n", error_of(hr::Trainer{context, hr::SquaredError{}, deep}));
  std::printf("with agreed leaves: %.2f\n",
              error_of(hr::Trainer{context, hr::SquaredError{}, deep, hr::Parts{.stages = agreed}}));
}

//> rmse with the usual leaves: 15.69
//> with agreed leaves: 15.35
