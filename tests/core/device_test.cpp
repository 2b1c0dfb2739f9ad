#include <map>

#include <hedgerow/backend/detail/cuda/choose_ordinal.hpp>
#include <hedgerow/backend/detail/sycl/choose_device.hpp>
#include <hedgerow/core/device.hpp>

#include "support/expect.hpp"

namespace device_test {

using hedgerow::Device;

TEST(Device, ReadsEverySpelling) {
  const std::map<std::string, std::string> names = {
      {"cpu", "cpu"},   {"CPU", "cpu"},           {"cuda", "cuda"},
      {"gpu", "cuda"},  {"Cuda:0", "cuda:0"},     {"GPU:12", "cuda:12"},
      {"SYCL", "sycl"}, {"sycl:cpu", "sycl:cpu"}, {"sycl:GPU:01", "sycl:gpu:1"}};
  for (const auto& [typed, name] : names) EXPECT_EQ(Device::parse(typed).name(), name);
  EXPECT_EQ(Device::parse("hip:gpu:2"), (Device{"hip", "gpu", 2}));
}

TEST(Device, RefusesAllElse) {
  for (const char* typed : {"", "0", ":", "cuda:", "cuda:-1", "cuda:1x", "cuda:0,1", "cuda:4294967296", " cpu",
                            "sycl::0", "sycl:gpu:", "sycl:0:gpu", "sycl:gpu:cpu"}) {
    EXPECT_REFUSED(Device::parse(typed), typed, "cuda:N", "sycl:gpu:N");
  }
}

int choose(std::optional<int> requested, int visible, const std::map<std::string, std::string>& environment = {}) {
  return hedgerow::detail::choose_ordinal(requested, visible, [&](const char* name) {
    return environment.contains(name) ? environment.at(name).c_str() : nullptr;
  });
}

TEST(Device, ABareCudaFollowsTheLauncher) {
  EXPECT_EQ(choose({}, 4), 0);
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID", "LOCAL_RANK",
                               "PALS_LOCAL_RANKID", "MV2_COMM_WORLD_LOCAL_RANK", "FLUX_TASK_LOCAL_ID"}) {
    EXPECT_EQ(choose({}, 4, {{variable, "3"}}), 3);
    EXPECT_EQ(choose({}, 1, {{variable, "3"}}), 0) << "the launcher already chose, through CUDA_VISIBLE_DEVICES";
    EXPECT_EQ(choose(1, 4, {{variable, "3"}}), 1);
  }
  EXPECT_EQ(choose({}, 4, {{"SLURM_LOCALID", "0"}, {"LOCAL_RANK", "2"}}), 2);
}

TEST(Device, DaskCudasChoiceStandsAgainstAnInheritedLocalRank) {
  std::map<std::string, std::string> environment = {{"SLURM_LOCALID", "1"}, {"CUDA_VISIBLE_DEVICES", "2,3,0,1"}};
  EXPECT_EQ(choose({}, 4, environment), 1);
  environment["__DASK_PARENT_PID"] = "7";
  EXPECT_EQ(choose({}, 4, environment), 1) << "srun starts a plain worker for each GPU";
  environment["RAPIDS_NO_INITIALIZE"] = "True";
  EXPECT_EQ(choose({}, 4, environment), 0);
  EXPECT_EQ(choose(2, 4, environment), 2);
}

TEST(Device, AnOrdinalNeverWrapsAround) {
  EXPECT_REFUSED(choose(4, 4), "cuda:4", "4 GPU");
  EXPECT_REFUSED(choose(-1, 4), "cuda:-1");
  EXPECT_REFUSED(choose({}, 0), "no GPU");
  EXPECT_REFUSED(choose({}, 2, {{"LOCAL_RANK", "2"}}), "LOCAL_RANK=2");
  EXPECT_REFUSED(choose({}, 2, {{"LOCAL_RANK", "first"}}), "LOCAL_RANK=first");
}

TEST(Device, SyclsOrdinalsFollowTheSameRules) {
  const auto choose_among = [](int visible, std::optional<int> requested, const char* local_rank) {
    return hedgerow::detail::choose_sycl_ordinal("sycl:gpu", requested, visible,
                                                 [&](const char*) { return local_rank; });
  };
  EXPECT_EQ(choose_among(4, {}, nullptr), 0);
  EXPECT_EQ(choose_among(4, {}, "3"), 3);
  EXPECT_EQ(choose_among(4, 1, "3"), 1);
  EXPECT_REFUSED(choose_among(0, {}, nullptr), "sycl:gpu does not exist");
  EXPECT_REFUSED(choose_among(2, 2, nullptr), "sycl:gpu:2 does not exist", "from 0", "sees 2");
  EXPECT_REFUSED(choose_among(2, {}, "2"), "device=sycl:gpu:N");
}

TEST(Device, OneThatLacksAnAspectIsRefusedByName) {
  using hedgerow::detail::check_aspects;
  check_aspects("sycl:gpu (Some GPU)", {true, true, true});
  EXPECT_REFUSED(check_aspects("sycl:gpu (Some GPU)", {false, true, true}), "Some GPU", "doubles", "fp64");
  EXPECT_REFUSED(check_aspects("sycl:gpu (Some GPU)", {true, false, true}), "Some GPU", "64-bit atomics");
  EXPECT_REFUSED(check_aspects("sycl:gpu (Some GPU)", {true, true, false}), "Some GPU", "unified shared memory");
}

}  // namespace device_test
