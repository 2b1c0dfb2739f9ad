// Training refuses a feature that narrowing to floats has robbed of its bins, whatever holds it.
#include <cstdint>
#include <vector>

#include <hedgerow/train/booster.hpp>

#include "support/backend.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace narrowing_test {

constexpr Index rows = 6000, early_rows = 4000;

/// Row-major: a continuous feature, one of three levels, and a time that ticks once, after the early rows.
std::vector<double> table_with_tick(double tick) {
  std::vector<double> cells;
  for (Index row = 0; row < rows; ++row) {
    const double time = 1.7e9 + (row < early_rows ? 0 : tick);
    cells.insert(cells.end(), {0.37 * static_cast<double>(row), 0.1 * static_cast<double>(row % 3), time});
  }
  return cells;
}

class Narrowing : public OnBackend {
 protected:
  void start(hr::Dataset data) {
    if (!data.batches) data.labels = labels_;
    hr::Trainer<Tested>(context(), hr::SquaredError{}).start(data);
  }

  /// The CPU under another name takes the paths of a device.
  static void scan_as_a_device(const hr::Features& features) {
    hr::DeviceContext<Plain> plain(test_options());
    hr::detail::narrowing_of(plain, features, {}).verify();
  }

  /// The features hold `table_with_tick(60)`, and `near` is a view of them in backend memory.
  void expect_refused(const hr::Features& on_host, const hr::Features& near) {
    const std::vector<float>& weights = early_weights_;
    const auto near_weights = upload(weights);
    for (const hr::Features& features : {on_host, near}) {
      EXPECT_REFUSED(start(hr::Dataset{.features = features}), "feature 2", "2 bins, but only 1", "float");
      EXPECT_TRUE(raises({"feature 2"}, [&] { scan_as_a_device(features); }));
      for (const hr::InputView& view :
           {hr::InputView(weights), hr::InputView(hr::row_major(near_weights.data(), rows, 1, Tested::memory))}) {
        EXPECT_NO_THROW(start(hr::Dataset{.features = features, .weights = view}));
      }
    }
  }

  template <class ValueT>
  void expect_column_refused() {
    std::vector<ValueT> times(early_rows, 1700000000);
    times.resize(rows, 1700000060);
    const auto near_times = upload(times);
    const auto near_labels = upload(labels_);
    const auto table = [](const float* floats, const ValueT* last, hr::Memory memory) {
      return hr::ColumnarView{rows, {hr::column_of(floats), hr::column_of(floats), hr::column_of(last)}, memory};
    };
    hr::ColumnarView on_host = table(labels_.data(), times.data(), hr::Memory::host);
    expect_refused(on_host, table(near_labels.data(), near_times.data(), Tested::memory));
    std::vector<std::uint8_t> validity(early_rows / 8, 0xff);
    validity.resize(rows / 8);
    on_host.columns[2].validity = validity.data();
    EXPECT_NO_THROW(start(hr::Dataset{.features = on_host}));
  }

  const std::vector<float> labels_ = std::vector<float>(rows, 1);
  const std::vector<float> early_weights_ = [] {
    std::vector<float> weights(early_rows, 1);
    weights.resize(rows);
    return weights;
  }();
  const std::vector<double> cells_ = table_with_tick(60);
};

TEST_F(Narrowing, RefusesDenseDoubles) {
  const auto near = upload(cells_);
  expect_refused(hr::row_major(cells_.data(), rows, 3), hr::row_major(near.data(), rows, 3, Tested::memory));
  const std::vector<double> apart = table_with_tick(600);
  EXPECT_NO_THROW(start(hr::Dataset{.features = hr::row_major(apart.data(), rows, 3)}));
}

TEST_F(Narrowing, CountsEachCellOnceWhateverTheShape) {
  for (const auto& [height, width] : {std::pair<Index, Index>{140000, 9}, {4100, 260}, {1000, 1100}}) {
    std::vector<double> cells(height * width);
    hr::NarrowingCheck expected;
    for (Index at = 0; at < height * width; ++at) {
      cells[at] = 1.7e9 + 1e-4 * static_cast<double>(at);  // which no sample clears
      expected.add(at % width, cells[at]);
    }
    const auto near = upload(cells);
    hr::DeviceContext<Plain> plain(test_options());
    const auto expect_counts = [&, features = width](const hr::NarrowingCheck& check) {
      for (Index feature = 0; feature < features; ++feature) {
        std::vector<std::int64_t> got(hr::detail::ValueHash::cells), wanted = got;
        check.find(feature)->add_to(got.data());
        expected.find(feature)->add_to(wanted.data());
        ASSERT_EQ(got, wanted) << "feature " << feature << " of " << features;
      }
    };
    expect_counts(hr::detail::narrowing_of(context(), hr::row_major(cells.data(), height, width), {}));
    expect_counts(hr::detail::narrowing_of(plain, hr::row_major(near.data(), height, width, Tested::memory), {}));
  }
}

TEST_F(Narrowing, GivesTallColumnsTheVerdictOfAllTheirRows) {
  constexpr Index height = 100000;
  const auto refused = [](const auto& verify) { return static_cast<bool>(raises({"feature 0"}, verify)); };
  Random random(5);
  int refusals = 0;
  for (int trial = 0; trial < 40; ++trial) {
    // Some rows are zeros or missing. The others are times, of which some lie within a minute, perhaps periodically.
    const double rare = trial % 2 == 0 ? 1 : std::pow(0.1, trial % 5), close = random.below(3) * 0.49;
    std::vector<double> column(height, trial % 3 == 0 ? missing : 0);
    hr::NarrowingCheck all;
    for (Index row = 0; row < height; ++row) {
      const bool merges = trial % 4 == 0 ? row % 24 > 0 : random.uniform() < close * close;
      if (random.uniform() < rare) column[row] = 1.7e9 + random.between(0, merges ? 60 : 3e7).to_double();
      all.add(0, column[row]);
    }
    const bool expected = refused([&] { all.verify(); });
    refusals += static_cast<int>(expected);
    const auto near = upload(column);
    for (const auto& view : {hr::row_major(std::as_const(column).data(), height, 1),
                             hr::row_major(near.data(), height, 1, Tested::memory)})
      EXPECT_EQ(refused([&] { hr::detail::narrowing_of(context(), view, {}).verify(); }), expected) << trial;
  }
  EXPECT_GT(refusals, 10);
  EXPECT_LT(refusals, 30);
}

TEST_F(Narrowing, RefusesColumnsOfEachWideType) {
  expect_column_refused<double>();
  expect_column_refused<std::int32_t>();
  expect_column_refused<std::uint32_t>();
  expect_column_refused<std::int64_t>();
  expect_column_refused<std::uint64_t>();
}

TEST_F(Narrowing, RefusesSparseDoubles) {
  for (const bool by_column : {false, true}) {
    const Index width = by_column ? rows : 3;
    std::vector<Index> offsets, indices;
    std::vector<double> values;
    for (Index entry = 0; entry <= 3 * rows; entry += width) offsets.push_back(entry);
    for (Index entry = 0; entry < 3 * rows; ++entry) {
      indices.push_back(entry % width);
      values.push_back(cells_[by_column ? entry % rows * 3 + entry / rows : entry]);
    }
    const auto near_offsets = upload(offsets), near_indices = upload(indices);
    const auto near_values = upload(values);
    const auto make = by_column ? hr::csc<const double> : hr::csr<const double>;
    const hr::SparseView on_host = make(rows, 3, offsets.data(), indices.data(), values.data(), 3 * rows, {});
    expect_refused(
        on_host, make(rows, 3, near_offsets.data(), near_indices.data(), near_values.data(), 3 * rows, Tested::memory));
    indices[5] = Index{1} << 40;
    EXPECT_REFUSED(start(hr::Dataset{.features = on_host}), "has an index outside");
  }
}

TEST_F(Narrowing, RefusesValuesThatMergeAcrossBatches) {
  hr::Dataset data;
  data.feature_names = {"x", "level", "time"};
  data.batches = [&](const auto& visit) {
    const auto all = hr::row_major(cells_.data(), rows, 3);
    visit(hr::Batch{all.slice(0, early_rows), hr::InputView(labels_).slice(0, early_rows)});
    visit(hr::Batch{all.slice(early_rows, rows - early_rows), hr::InputView(labels_).slice(0, rows - early_rows)});
  };
  EXPECT_REFUSED(start(data), "feature 'time'", "precision");
}

TEST_F(Narrowing, RefusesFeaturesThatABoosterHasUploaded) {
  hr::Settings settings;
  settings.set("device", tested_device);
  settings.num_round = 1;
  const auto booster = hr::make_booster<Tested>(settings);
  const auto fit = [&](const std::vector<float>& weights) {
    const hr::Uploaded copy = booster->upload(hr::row_major(cells_.data(), rows, 3), weights);
    booster->fit(hr::Dataset{.features = copy.view, .labels = labels_, .weights = weights});
  };
  EXPECT_REFUSED(fit({}), "feature 2", "precision");
  EXPECT_NO_THROW(fit(early_weights_));
}

TEST_F(Narrowing, TakesTheWordOfAReaderThatMadeTheFloats) {
  hr::NarrowingCheck check;
  check.add(0, std::int64_t{100000001});
  check.add(0, 100000002.0);
  hr::Features features = labels_;
  features.set_narrowing(&check);
  EXPECT_REFUSED(start(hr::Dataset{.features = features}), "feature 0", "precision");
}

TEST_F(Narrowing, JudgesTheRowsOfAllRanksTogether) {
  const auto refusals = [](const std::vector<std::vector<double>>& times) {
    return on_ranks(static_cast<int>(times.size()), [&](const hr::ThreadRank& rank) {
      Context own(test_options());
      const std::vector<double>& mine = times[rank.rank()];
      const std::vector<float> labels(mine.size(), 1);
      hr::HistTrainer<Tested> trainer(own, hr::SquaredError{}, hr::Parameters{}, rank);
      const hr::Dataset data{.features = mine, .labels = labels};
      return raises({"feature 0", "precision"}, [&] { trainer.start(data); }) ? 1 : 0;
    });
  };
  const auto spread = [](int count, double step) {
    std::vector<double> times(count);
    for (int at = 0; at < count; ++at) times[at] = 1.7e9 + step * at;
    return times;
  };
  EXPECT_EQ(refusals({{1700000000}, {}, {1700000001}}), std::vector<int>(3, 1));
  EXPECT_EQ(refusals({spread(60, 1), spread(365, 86400)}), std::vector<int>(2, 0));
  EXPECT_EQ(refusals({spread(60, 1), spread(100, 86400)}), std::vector<int>(2, 0));
  EXPECT_EQ(refusals({spread(9000, 0.005), spread(200, 86400)}), std::vector<int>(2, 1));
  EXPECT_EQ(refusals({spread(60, 1), spread(10, 86400)}), std::vector<int>(2, 1));
}

}  // namespace narrowing_test
