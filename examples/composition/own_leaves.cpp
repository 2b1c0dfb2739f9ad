// A leaf estimator of one's own: the rows of a leaf vote on the direction of a fixed step, so no outlier can drag it.
#include <cstdio>
#include <vector>

#include <hedgerow/testing/model.hpp>

#include "instances.hpp"
#include "table.hpp"

template <class BackendT>
struct Vote {
  hr::TreeRows rows;
  std::int64_t* votes;  // for each node, those to go down and those to go up

  HEDGEROW_HOST_DEVICE void operator()(hr::Index row) const {
    const hr::Index up = rows.residual(row) > 0 ? 1 : 0;
    if (rows.weight(row) > 0) BackendT::atomic_add(&votes[2 * hr::Index{rows.leaves[row]} + up], std::int64_t{1});
  }
};

struct VotingLeaves {
  double step = 0.1;

  template <class BackendT>
  std::vector<double> leaf_values(const hr::Team<BackendT>& team, const hr::Tree& tree,
                                  const hr::TreeRows& rows) const {
    hr::Buffer votes(team.context(), std::vector<std::int64_t>(2 * tree.nodes.size()));
    team.context().for_each(rows.count(), Vote<BackendT>{rows, votes.data()});
    team.all_reduce(votes.span(), hr::Reduction::sum, BackendT::memory);  // integers, so any order gives the same
    const std::vector<std::int64_t> counts = team.context().download(votes.span());
    std::vector<double> values;
    for (std::size_t at = 0; at < counts.size(); at += 2) {
      const auto down = static_cast<double>(counts[at]), up = static_cast<double>(counts[at + 1]);
      values.push_back(step * (up - down) / (up + down + 1));
    }
    return values;
  }
};

int main() {
  hr::DeviceContext<Backend> context;
  const hr::Stages voting{.leaves = VotingLeaves{}};
  hr::check_stages(context, voting);

  const Table spoilt(
      0, 5000, [](const float* row, hr::RandomKey random) { return random.below(50) == 0 ? 10 : row[0] * row[1]; });
  const Table clean(5000, 1000);
  const auto error_of = [&](auto trainer) {
    return clean.mean_error(hr::Predictor(context, trainer.fit(spoilt.dataset(), 100)).predict(clean.features()));
  };
  std::printf("the error with Newton's leaves: %.2f\n", error_of(hr::Trainer{context, hr::SquaredError{}}));
  std::printf("with votes: %.2f\n",
              error_of(hr::Trainer{context, hr::SquaredError{}, {}, hr::Parts{.stages = voting}}));
}

//> the error with Newton's leaves: 0.36
//> with votes: 0.06
