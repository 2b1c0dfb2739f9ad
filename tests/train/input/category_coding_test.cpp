// A model does not depend on how categories are listed, and there may be more of them than a page has codes.
#include "support/backend.hpp"
#include "support/levels.hpp"
#include "support/ranks/ranks.hpp"

namespace category_coding_test {

class CategoryCoding : public OnBackend {
 protected:
  std::vector<float> predict(const hr::Forest& forest, const Table& table) {
    return hr::Predictor(context(), forest).predict(table.view());
  }

  /// The error that training reports for rows that it is not trained on, less that of the model's predictions.
  double validation_gap(const hr::Dataset& data, const Table& held_out, const hr::Parameters& parameters = {}) {
    double reported = 0;
    const hr::FitOptions options{.validation = {{"held out", held_out.dataset()}},
                                 .on_round = [&](const hr::Progress& now) { reported = now.scores.back().value; }};
    const hr::Forest forest = hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit(data, 3, options);
    return reported - std::sqrt(mean_squared_error(predict(forest, held_out), held_out.y));
  }
};

/// 65,534 common categories have two rows each, and the rare ones have one, with a higher label.
struct Crowd {
  static constexpr int common = 65534;

  explicit Crowd(int rare) : levels(common + rare) {
    for (int level = 0; level < levels; ++level) {
      categories[0].push_back(std::to_string(level));
      for (int copy = is_rare(level) ? 1 : 0; copy < 2; ++copy) {
        table.x.push_back(static_cast<float>(level));
        table.y.push_back(is_rare(level) ? 10 : 0);
      }
    }
  }

  bool is_rare(int level) const { return level >= 1000 && level < 1000 + levels - common; }
  hr::Dataset dataset() const { return {.features = table.view(), .labels = table.y, .categories = categories}; }

  int levels;
  Table table{1};
  hr::Categories categories = hr::Categories(1);
};

const hr::Parameters stump{.max_depth = 1, .eta = 1, .lambda = 0, .base_score = {0}};

TEST_F(CategoryCoding, TheOrderOfAListChangesNoPrediction) {
  LevelTable table({.rows = 1500, .levels = 400, .effect = 3, .missing_share = 0.1});
  for (float& label : table.table.y) label = label > 0 ? 1 : 0;  // so that many categories tie
  const LevelTable relisted = table.relisted(7);
  for (const hr::CatEncoding encoding : {hr::CatEncoding::native, hr::CatEncoding::target}) {
    hr::HistTrainer trainer{context(), hr::Logistic{}, {.min_child_weight = 0, .cat_encoding = encoding}};
    const hr::Forest first = trainer.fit(table.dataset(), 4), second = trainer.fit(relisted.dataset(), 4);
    EXPECT_EQ(second.categories, relisted.categories);
    EXPECT_EQ(bits_of(predict(second, relisted.table)), bits_of(predict(first, table.table)));
  }
}

TEST_F(CategoryCoding, ValidationRowsGoWhereTheyArePredictedTo) {
  const LevelTable table = LevelTable({.rows = 3000, .levels = 60, .missing_share = 0.1}).relisted(1);
  Table held_out = LevelTable({.rows = 500, .levels = 61, .missing_share = 0.1, .seed = 2}).table;  // one is unseen
  EXPECT_NEAR(validation_gap(table.dataset(), held_out), 0, 1e-7);
  EXPECT_NEAR(validation_gap(table.dataset(), held_out, {.cat_encoding = hr::CatEncoding::target}), 0, 1e-7);
}

TEST_F(CategoryCoding, CodesBeyondAListAreRefused) {
  LevelTable table = LevelTable({.rows = 100, .levels = 20}).relisted(1);
  for (const hr::CatEncoding encoding : {hr::CatEncoding::native, hr::CatEncoding::target}) {
    hr::HistTrainer trainer{context(), hr::SquaredError{}, {.cat_encoding = encoding}};
    for (const float code : {-1.0F, 0.5F, 20.0F}) {
      table.table.x[2] = code;
      EXPECT_REFUSED(trainer.fit(table.dataset(), 1), "feature 0 in row 1", "0 to 19");
    }
  }
}

TEST_F(CategoryCoding, TheRarestShareACodeWithTheUnseen) {
  for (const int rare : {3000, 70000}) {
    Crowd crowd(rare);
    const hr::Forest forest = hr::HistTrainer{context(), hr::SquaredError{}, stump}.fit(crowd.dataset(), 1);
    EXPECT_EQ(forest.categories, crowd.categories);
    EXPECT_EQ(forest.trees[0].category_sets.at(0).size(), std::min(rare, Crowd::common)) << "the shorter side";
    crowd.table.x.push_back(static_cast<float>(crowd.levels));
    crowd.table.y.push_back(10);
    EXPECT_EQ(predict(forest, crowd.table), crowd.table.y);
  }
}

TEST_F(CategoryCoding, TheRarestAreTheSameOnAnyRanksAndValidateAsTheyPredict) {
  Crowd crowd(500);
  for (int level = 0; level < 300; ++level) {  // of the rare, some now tie with the common
    crowd.table.x.push_back(static_cast<float>(1000 + level));
    crowd.table.y.push_back(10);
  }
  const hr::Parameters shallow{.max_depth = 2};
  const hr::Forest expected = hr::HistTrainer{context(), hr::SquaredError{}, shallow}.fit(crowd.dataset(), 1);
  const std::vector<Table> shards = crowd.table.shards(3);
  on_ranks(3, [&](const hr::ThreadRank& rank) {
    Context own(test_options());
    hr::Dataset data = shards[rank.rank()].dataset();
    data.categories = crowd.categories;
    EXPECT_EQ(bits_of(hr::HistTrainer{own, hr::SquaredError{}, shallow, rank}.fit(data, 1)), bits_of(expected));
    return 0;
  });
  const Table held_out{1, {0, 1100, 1499, 9999, static_cast<float>(crowd.levels), missing}, {0, 1, 2, 3, 4, 5}};
  EXPECT_NEAR(validation_gap(crowd.dataset(), held_out, shallow), 0, 1e-6);
}

TEST_F(CategoryCoding, ASplitOnPresenceListsNoneOfACrowd) {
  Crowd crowd(10);
  std::ranges::fill(crowd.table.y, 0);
  crowd.table.x.push_back(missing);
  crowd.table.y.push_back(8);
  const hr::Forest forest = hr::HistTrainer{context(), hr::SquaredError{}, stump}.fit(crowd.dataset(), 1);
  EXPECT_TRUE(forest.trees[0].category_sets.empty());
  EXPECT_EQ(predict(forest, crowd.table), crowd.table.y);
}

}  // namespace category_coding_test
