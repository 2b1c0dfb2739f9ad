// What CPU work leaves behind in a process. g++ compiles this file and it is linked with nvcc's booster. Each test runs
// in a child, so this process itself never touches CUDA.
#include <fstream>
#include <sstream>

#include <sys/wait.h>
#include <unistd.h>

#include <hedgerow/io/model_file.hpp>
#include <hedgerow/train/booster.hpp>

#include "support/expect.hpp"
#include "support/tables.hpp"

namespace {

namespace hr = hedgerow;

std::string train_on(const char* device) {
  hr::Settings settings;
  settings.set("device", device);
  const auto booster =
      settings.device.backend == "cpu" ? hr::make_booster<hr::Cpu>(settings) : hr::make_booster<hr::Cuda>(settings);
  const Table table = Table::random({});
  const hr::Forest forest = hr::from_bytes(hr::to_json(booster->fit(table.dataset())));
  booster->predictor(forest)->predict(table.view());
  return hr::to_json(forest);
}

bool gpu_is_refused() {
  return raises({"cuda"}, [] { train_on("cuda"); });
}

bool driver_is_loaded() {
  std::ostringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return maps.str().find("/libcuda.so") != std::string::npos;
}

template <class Check>
bool holds_in_child(Check check) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(check() ? 0 : 1);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

/// CTest puts a stand-in for the driver on the library path, so this has teeth on a machine without a GPU.
TEST(WithoutGpu, CpuWorkNeverLoadsTheDriver) {
  EXPECT_TRUE(holds_in_child([] {
    hr::Device::parse("cuda:1");
    return !train_on("cpu").empty() && !driver_is_loaded();
  }));
  EXPECT_TRUE(holds_in_child([] {
    static_cast<void>(gpu_is_refused());
    return driver_is_loaded();
  })) << "the check above cannot see the driver being loaded";
}

class AfterCpuWork : public testing::Test {
  void SetUp() override {
    if (holds_in_child(gpu_is_refused)) skip_without_gpu("there is no usable GPU");
  }
};

TEST_F(AfterCpuWork, TheVisibleDevicesCanStillBeChosen) {
  EXPECT_TRUE(holds_in_child([] {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    const std::string later = visible == nullptr ? "0" : visible;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const std::string expected = train_on("cpu");
    setenv("CUDA_VISIBLE_DEVICES", later.c_str(), 1);
    return train_on("cuda") == expected;
  }));
  EXPECT_TRUE(holds_in_child([] {
    train_on("cpu");
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    return gpu_is_refused();
  }));
}

TEST_F(AfterCpuWork, AForkedChildTrainsOnTheGpu) {
  EXPECT_TRUE(holds_in_child([] {
    const std::string expected = train_on("cpu");
    return holds_in_child([&] { return train_on("cuda") == expected; });
  }));
}

}  // namespace
