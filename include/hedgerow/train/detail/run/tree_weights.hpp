// The weights of a run's trees under dropout, and the rounds that its next round leaves out.
#pragma once

#include <span>
#include <vector>

#include <hedgerow/train/detail/trainer_config.hpp>

namespace hedgerow::inline v1::detail {

class TreeWeights {
 public:
  TreeWeights() = default;

  /// Of a forest that may be a checkpoint.
  explicit TreeWeights(const Forest& forest) : latest_(latest_weights(forest)) {
    for (const Tree& tree : forest.trees) at_best_round_.push_back(tree.weight);
  }

  std::span<const float> latest() const { return latest_; }

  /// Collective.
  template <Backend BackendT>
  void choose_dropped(const TrainerConfig<BackendT>& config, const Forest& forest) {
    if (!config.dropout) return;
    RandomKey hash;
    config.team.agree([&] {
      constexpr std::uint64_t no_tree = ~std::uint64_t{0};
      dropped_ = config.dropout.choose(by_round(forest), RandomKey(config.parameters.seed)[forest.rounds()][no_tree]);
      for (Index at = 0; at < length(dropped_); ++at) {
        require(dropped_[at] > (at == 0 ? -1 : dropped_[at - 1]) && dropped_[at] < forest.rounds(),
                "the dropout chose the rounds ", list_text(dropped_), " of ", forest.rounds(),
                ": give earlier rounds, counted from 0, once each and in ascending order");
        hash = hash[dropped_[at]];
      }
    });
    config.team.agree_on({join(dropped_.size(), " rounds, fingerprint ", hash.bits())}, "dropped rounds");
  }

  /// The latest, with zeros for the dropped trees.
  std::vector<float> without_dropped(const Forest& forest) const { return scaled(forest, 0); }

  /// Collective. What a round at this learning rate does to the weights.
  template <Backend BackendT>
  Reweighting reweighting(const TrainerConfig<BackendT>& config, double eta) const {
    Reweighting by;
    if (dropped_.empty()) return by;
    config.team.agree([&] {
      by = config.dropout.reweigh(length(dropped_), eta);
      check_amount("the dropout's factor for dropped trees", by.dropped);
      check_amount("the dropout's weight for new trees", by.added);
    });
    config.team.agree_on({join(by.dropped, " and ", by.added)}, "weights of the dropout");
    return by;
  }

  /// Takes in the forest's last round.
  void add_round(const Reweighting& by, Forest& forest) {
    latest_ = scaled(forest, by.dropped);
    latest_.resize(forest.trees.size(), Real(by.added).to_float());
    dropped_.clear();
    store_weights(latest_, at_best_round_, forest);
  }

  /// Once the forest says which round is the best.
  void end_round(Forest& forest) {
    if (forest.best_rounds() == forest.rounds()) at_best_round_ = latest_;
    store_weights(latest_, at_best_round_, forest);
  }

 private:
  static TreeRange trees_of(const Forest& forest, Index round) {
    return trees_in(RoundRange(round, round + 1), forest.round_ends, forest.rounds());
  }

  std::vector<double> by_round(const Forest& forest) const {
    std::vector<double> means(forest.rounds());
    for (Index round = 0; round < forest.rounds(); ++round) {
      const TreeRange trees = trees_of(forest, round);
      for (Index tree = trees.begin; tree < trees.end; ++tree) means[round] += latest_[tree];
      means[round] /= static_cast<double>(max<Index>(trees.end - trees.begin, 1));
    }
    return means;
  }

  std::vector<float> scaled(const Forest& forest, Real factor) const {
    std::vector<float> weights = latest_;
    for (const Index round : dropped_) {
      const TreeRange trees = trees_of(forest, round);
      for (Index tree = trees.begin; tree < trees.end; ++tree) weights[tree] = (factor * weights[tree]).to_float();
    }
    return weights;
  }

  std::vector<float> latest_, at_best_round_;
  std::vector<Index> dropped_;
};

}  // namespace hedgerow::inline v1::detail
