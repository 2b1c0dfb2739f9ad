# Tests of the transports between processes, all on loopback. Those that need a GPU are run by .ci/check/gpu.

add_test(NAME ranks.launcher COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/launcher_test.py)

if(TARGET hedgerow::gloo)
  add_executable(lone_rank lone_rank.cpp)
  target_include_directories(lone_rank PRIVATE ..)
  target_link_libraries(lone_rank PRIVATE hedgerow_boosters hedgerow::gloo hedgerow_warnings)
  add_test(NAME ranks.faults COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/faults_test.py)
  set_tests_properties(ranks.faults PROPERTIES ENVIRONMENT LONE_RANK=$<TARGET_FILE:lone_rank>)

  add_executable(broken_pipe_tests broken_pipe_test.cpp)
  target_include_directories(broken_pipe_tests PRIVATE ..)
  target_link_libraries(broken_pipe_tests PRIVATE hedgerow::gloo hedgerow_warnings GTest::gtest_main)
  add_test(NAME ranks.broken_pipe COMMAND broken_pipe_tests)
endif()

if(TARGET hedgerow::nccl)
  add_executable(cuda_lone_rank)
  hedgerow_add_unit(cuda_lone_rank lone_rank cu lone_rank.cpp)
  target_include_directories(cuda_lone_rank PRIVATE ..)
  target_link_libraries(cuda_lone_rank PRIVATE hedgerow_boosters hedgerow::nccl hedgerow_warnings)
  hedgerow_mark_for_gpu(cuda_lone_rank)
endif()

if(NOT TARGET hedgerow::mpi)
  return()
endif()

add_executable(rank_tests transports_test.cpp)
target_link_libraries(rank_tests PRIVATE hedgerow_boosters hedgerow_transports hedgerow_warnings reference_maths GTest::gtest)
add_test(NAME ranks.transports COMMAND ${PROJECT_SOURCE_DIR}/.ci/mpirun_here 4 $<TARGET_FILE:rank_tests> --gtest_brief=1)
add_test(NAME ranks.command COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/cli/ranks_test.py)
# MPI never frees some of its memory, nor do we what a failed call may still write to.
set_tests_properties(ranks.transports ranks.command PROPERTIES TIMEOUT 600 PROCESSORS 2
  ENVIRONMENT "HEDGEROW=$<TARGET_FILE:hedgerow_command>;ASAN_OPTIONS=detect_leaks=0")

if(TARGET hedgerow::nccl)
  add_executable(cuda_rank_tests)
  hedgerow_add_unit(cuda_rank_tests rank_tests cu transports_test.cpp nccl_test.cu)
  target_link_libraries(cuda_rank_tests PRIVATE hedgerow_boosters hedgerow::mpi hedgerow::nccl hedgerow_warnings
    reference_maths GTest::gtest)
  target_compile_definitions(cuda_rank_tests PRIVATE HEDGEROW_WITH_NCCL)
  hedgerow_mark_for_gpu(cuda_rank_tests)
endif()
