// A port that is written outside the library, as docs/porting.md describes: a dialect, a backend with a device name and
// groups of threads, and tuned loops.
#include <set>
#include <string>
#include <vector>

#include <hedgerow/port.hpp>
#include <hedgerow/train/make_booster.hpp>

#include "compatibility/manual/minimal_backend.hpp"
#include "support/expect.hpp"
#include "train/pinned_model.hpp"

namespace hr = hedgerow;

struct Toy : MinimalBackend {
  using MinimalBackend::MinimalBackend;

  static Options options_for(const hr::Device& device, int /*threads*/) {
    hr::require(device.backend == "toy", "device=", device.name(), " is not a toy");
    return {};
  }
  static std::string description() { return "toy"; }
  static hr::MemoryUse memory_use() { return {}; }

  static hr::GroupLimits group_limits() { return {.own_room = 2048, .at_once = 2}; }

  template <class Job>
  static void for_each_group(hr::Index count, const Job& job, hr::GroupShape shape) {
    std::vector<hr::Index> memory(shape.own_room, -1);
    for (hr::Index item = 0; item < count; ++item) job(hr::SingleThread{memory.data()}, item);
  }

  template <class Value, class Map>
  void exclusive_scan(hr::Index count, const Map& map, Value* out) {
    hr::scan_on_groups(*this, count, map, out);
  }

  template <class Key, class Value>
  void sort(std::span<Key> keys, std::span<Value> values) {
    hr::sort_on_groups(*this, keys, values);
  }
};

std::multiset<std::string> calls;

template <>
class hr::port::HistogramLoop<Toy> : public hr::port::PortableHistogramLoop<Toy> {
 public:
  explicit HistogramLoop(hr::DeviceContext<Toy>& context) : hr::port::PortableHistogramLoop<Toy>(context) {}

  template <int Channels>
  void run(const hr::port::HistogramWork<Channels>& work) {
    calls.insert("histograms");
    hr::port::PortableHistogramLoop<Toy>::run(work);
  }
};

template <>
class hr::port::SplitLoop<Toy> : public hr::port::PortableSplitLoop<Toy> {
 public:
  explicit SplitLoop(hr::DeviceContext<Toy>& context) : hr::port::PortableSplitLoop<Toy>(context) {}

  template <class Search, int Channels>
  hr::Index search(const Search& search, hr::Subtraction<Channels>& pending, hr::Split<Channels>* candidates) {
    calls.insert("splits");
    return hr::port::PortableSplitLoop<Toy>::search(search, pending, candidates);
  }
};

template <>
class hr::port::PartitionLoop<Toy> : public hr::port::PortablePartitionLoop<Toy> {
 public:
  explicit PartitionLoop(hr::DeviceContext<Toy>& context) : hr::port::PortablePartitionLoop<Toy>(context) {}

  void run(const hr::port::PartitionWork& work) {
    calls.insert("partition");
    hr::port::PortablePartitionLoop<Toy>::run(work);
  }
};

template <>
struct hr::port::CountingLoop<Toy> {
  static void run(hr::DeviceContext<Toy>& context, const hr::port::RowBatch& batch,
                  const hr::port::Counting<Toy>& work) {
    calls.insert("counting");
    hr::port::ReferenceCountingLoop<Toy>::run(context, batch, work);
  }
};

template <>
struct hr::port::BinningLoop<Toy> : hr::port::ReferenceBinningLoop<Toy> {
  static void bin(hr::DeviceContext<Toy>& context, const hr::port::BinDenseRows<Toy>& work) {
    calls.insert("binning");
    ReferenceBinningLoop::bin(context, work);
  }
};

template <>
class hr::port::Walk<Toy> : public hr::port::ReferenceWalk<Toy> {
 public:
  using ReferenceWalk::ReferenceWalk;

  void run(const hr::port::WalkWork& work) const {
    calls.insert("walk");
    ReferenceWalk::run(work);
  }
};

namespace {

hr::Settings settings_for(const char* objective, int classes) {
  hr::Settings settings{.parameters = {.alpha = 0.1}, .objective = objective};
  settings.set("device", "Toy:0");
  settings.set("num_round", "8");
  if (classes > 2) settings.num_class = classes;
  return settings;
}

TEST(Port, TrainsThePinnedModelWithItsOwnProductsAndLoops) {
  ModelHash hash;
  for (const auto& [objective, classes] :
       {std::pair("reg:squarederror", 0), std::pair("binary:logistic", 2), std::pair("multi:softprob", 3)}) {
    const Table table = pinned_table(classes);
    const auto booster = hr::make_booster<Toy>(settings_for(objective, classes));
    const hr::Forest forest = booster->fit(table.dataset());
    hash.add(forest, booster->predictor(forest)->predict(table.view()));
  }
  EXPECT_EQ(hash.value, pinned_hash);
  EXPECT_GT(hr::dialect::products, 5000 * 8);
  hr::make_booster<Toy>(settings_for("reg:squarederror", 0))
      ->fit(Table::random({.rows = 100000, .features = 1}).dataset());
  for (const char* loop : {"counting", "binning", "histograms", "splits", "partition", "walk"})
    EXPECT_TRUE(calls.contains(loop)) << loop;
}

TEST(Port, RefusesAnotherBackendsDevice) { EXPECT_REFUSED(hr::make_booster<Toy>({}), "cpu is not a toy"); }

}  // namespace
