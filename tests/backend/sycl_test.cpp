// What is particular to SYCL: its devices, and the queue and the allocator that a caller lends.
#include <map>

#include <hedgerow/train/booster.hpp>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace sycl_test {

using OnSycl = OnBackend;

hr::Settings settings_for(const char* device) {
  hr::Settings settings;
  settings.set("device", device);
  return settings;
}

template <class BackendT>
hr::Forest fit(hr::DeviceContext<BackendT>& context, const Table& table) {
  return hr::HistTrainer(context, hr::SquaredError{}).fit(table.dataset(), 3);
}

TEST_F(OnSycl, ABoosterOpensTheDeviceThatIsNamed) {
  const Table table = Table::random({});
  const hr::Forest expected = hr::make_booster<hr::Cpu>({})->fit(table.dataset());
  const std::string kind = context().backend().queue().get_device().is_cpu() ? "sycl:cpu" : "sycl:gpu";
  for (const std::string& name : {std::string("SYCL"), kind, kind + ":0"}) {
    const auto booster = hr::make_booster<hr::Sycl>(settings_for(name.c_str()));
    EXPECT_TRUE(booster->description().starts_with(kind + " (")) << booster->description();
    EXPECT_EQ(bits_of(booster->fit(table.dataset())), bits_of(expected));
  }
}

TEST_F(OnSycl, RanksKnowThatTheyShareADevice) {
  EXPECT_NE(context().backend().memory_name(), "");
  EXPECT_EQ(Context(test_options()).backend().memory_name(), context().backend().memory_name());
}

TEST_F(OnSycl, AnAbsentDeviceIsAnError) {
  EXPECT_REFUSED(hr::make_booster<hr::Sycl>(settings_for("sycl:gpu:63")), "sycl:gpu:63 does not exist");
  EXPECT_REFUSED(hr::make_booster<hr::Sycl>(settings_for("sycl:tpu")), "sycl:tpu", "sycl:gpu:N");
  EXPECT_REFUSED(hr::make_booster<hr::Sycl>(settings_for("cpu")), "not a device of the backend Sycl");
  if (sycl::device::get_devices(sycl::info::device_type::gpu).empty())
    EXPECT_REFUSED(hr::make_booster<hr::Sycl>(settings_for("sycl:gpu")), "sycl:gpu does not exist");
}

/// It spoils what it gets back through another queue, which only works if nothing uses that any more.
struct SpoilingAllocator {
  std::map<void*, std::size_t>* live;
  sycl::queue lent, other;

  void* allocate(std::size_t bytes, sycl::queue& queue) {
    EXPECT_TRUE(queue == lent);
    return live->emplace(sycl::aligned_alloc_device(64, bytes, queue), bytes).first->first;
  }

  void deallocate(void* block, std::size_t bytes, sycl::queue& queue) {
    EXPECT_EQ(live->extract(block).mapped(), bytes);
    other.memset(block, 0xa5, bytes).wait();
    sycl::free(block, queue);
  }
};

TEST_F(OnSycl, ItWorksOnALentQueueAndInLentMemory) {
  const sycl::device device = context().backend().queue().get_device();
  const sycl::context own(device);
  const sycl::queue queue(own, device, sycl::property::queue::in_order{});
  std::map<void*, std::size_t> live;
  Context borrowing({.queue = queue, .allocator = SpoilingAllocator{&live, queue, sycl::queue(own, device)}});
  const Table table = Table::random({.rows = 20000});
  EXPECT_EQ(bits_of(fit(borrowing, table)), bits_of(fit(context(), table)));
  EXPECT_GT(borrowing.backend().memory_use().peak, table.x.size());
  EXPECT_TRUE(live.empty());

  const auto elsewhere = upload(table.x);
  const auto view = hr::row_major(elsewhere.data(), table.rows(), table.features, hr::Memory::device);
  EXPECT_REFUSED(hr::HistTrainer(borrowing, hr::SquaredError{}).fit({view, table.y}, 1), "features", "queue's context");
}

TEST_F(OnSycl, AQueueThatWillNotDoIsRefused) {
  const sycl::queue& ordered = context().backend().queue();
  EXPECT_REFUSED(Context({.queue = sycl::queue(ordered.get_device())}), "in_order");
  EXPECT_REFUSED(Context({.ordinal = 0, .queue = ordered}), "decides the device");
}

}  // namespace sycl_test
