find_package(GTest REQUIRED)
include(GoogleTest)
set(CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST)

# The components are linked from examples/c, as optimised as they ship. The tests' own code is mostly not worth the time.
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_library(reference_maths STATIC support/reference_maths.cpp)
target_include_directories(reference_maths PUBLIC .)
target_link_libraries(reference_maths PRIVATE hedgerow::hedgerow hedgerow_warnings)
target_compile_options(reference_maths PRIVATE -O2)

# The programs that test a GPU take minutes to compile, so without one only the target `gpu_tests` builds them.
set(with_gpu_tests ${HEDGEROW_GPU_TESTS})
if(HEDGEROW_GPU_TESTS STREQUAL AUTO)
  include(${PROJECT_SOURCE_DIR}/cmake/cuda_architectures.cmake)
  hedgerow_find_gpus(with_gpu_tests)
endif()
add_custom_target(gpu_tests)
function(hedgerow_mark_for_gpu target)
  add_dependencies(gpu_tests ${target})
  if(NOT with_gpu_tests)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

function(hedgerow_add_tests target prefix)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE hedgerow::hedgerow hedgerow_warnings reference_maths GTest::gmock GTest::gtest_main)
  if(NOT target MATCHES "native|race|port|fast_math|other_card")  # whose flags must reach the components
    target_link_libraries(${target} PRIVATE hedgerow_boosters)
  endif()
  if(prefix STREQUAL "cuda")
    hedgerow_mark_for_gpu(${target})
  endif()
  if(prefix AND (with_gpu_tests OR NOT prefix STREQUAL "cuda"))
    gtest_discover_tests(${target} TEST_PREFIX ${prefix}. PROPERTIES TIMEOUT 300)
  endif()
endfunction()

# Each of these files is compiled for every backend: support/backend.hpp takes the one that the compiler implies.
# `kind` tells apart the units that have one extension.
function(hedgerow_add_backend_tests target extension kind)
  hedgerow_add_unit(${target} ${kind}component_tests ${extension}
    core/real_test.cpp core/ordering_test.cpp backend/primitives_test.cpp collective/team_test.cpp data/quantile_sketch_test.cpp
    data/features_test.cpp data/targets_test.cpp data/ellpack_page_test.cpp data/tuned_loops_test.cpp
    tree/quantiser_test.cpp tree/histogram_builder_test.cpp
    tree/split_evaluator_test.cpp tree/row_partitioner_test.cpp)
  hedgerow_add_unit(${target} ${kind}objective_tests ${extension}
    core/special_functions_test.cpp model/links_test.cpp metric/mean_losses_test.cpp metric/survival_losses_test.cpp
    objective/objective_test.cpp objective/quantiles_test.cpp objective/survival_test.cpp objective/every_objective_test.cpp
    objective/label_scales_test.cpp
    objective/ranking_test.cpp objective/position_bias_test.cpp metric/ranking_test.cpp metric/auc_test.cpp)
  hedgerow_add_unit(${target} ${kind}training_tests ${extension}
    tree/grower_test.cpp train/trainer_test.cpp
    train/memory_test.cpp train/composition_test.cpp train/one_model_test.cpp train/concepts_test.cpp
    tree/categories_test.cpp tree/shrinkage_test.cpp train/input/category_coding_test.cpp train/input/target_encoding_test.cpp
    train/input/narrowing_test.cpp train/approx_test.cpp train/input/data_forms_test.cpp tree/leaf_limit_test.cpp tree/low_words_test.cpp
    tree/column_cache_test.cpp tree/fused_search_test.cpp train/several_trees_test.cpp
    tree/sampling_test.cpp train/constraints_test.cpp train/rounds_test.cpp train/folds_test.cpp
    model/predictor_test.cpp model/walk_test.cpp model/shap_test.cpp model/threads_test.cpp
    compatibility/manual/skeletons_test.cpp ${ARGN})
  hedgerow_add_unit(${target} ${kind}stage_tests ${extension}
    tree/grower_results_test.cpp tree/stages/own_stages_test.cpp tree/stages/symmetric_test.cpp
    tree/stages/random_thresholds_test.cpp tree/stages/quantile_leaves_test.cpp tree/stages/refit_test.cpp
    train/dropout_test.cpp train/vector_leaves_test.cpp train/min_data_test.cpp train/paging_test.cpp data/page_file_test.cpp
    train/input/absent_test.cpp tree/sparse_search_test.cpp
    train/input/binned_input_test.cpp testing/checks_test.cpp compatibility/manual/stages_test.cpp bindings/c_test.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/examples/c)
  target_link_libraries(${target} PRIVATE hedgerow::c hedgerow::json)
endfunction()

hedgerow_add_tests(cpu_tests cpu support/heap.cpp)
hedgerow_add_backend_tests(cpu_tests cpp "" backend/cpu_test.cpp backend/thread_group_test.cpp model/one_row_test.cpp
  tree/stages/own_fusion_test.cpp)
if(CMAKE_BUILD_TYPE STREQUAL Release)  # these compile loops of their own, whose vector instructions are under test
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/objective_tests.cpp ${CMAKE_CURRENT_BINARY_DIR}/component_tests.cpp
    PROPERTIES COMPILE_OPTIONS -O2)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)  # its reference loops would take minutes under a sanitizer
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/component_tests.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

hedgerow_add_tests(host_tests host support/heap.cpp)
hedgerow_add_unit(host_tests host_tests cpp
  model/coded_test.cpp model/importance_test.cpp model/slice_test.cpp
  core/containers_test.cpp data/narrowing_rule_test.cpp core/device_test.cpp core/exact_test.cpp core/unsigned128_test.cpp collective/threads_test.cpp train/booster_test.cpp io/model_file_test.cpp
  io/model_damage_test.cpp io/model_syntax_test.cpp model/forest_test.cpp
  io/cuts_json_test.cpp io/objective_document_test.cpp train/named_test.cpp
  collective/gpu_claims_test.cpp collective/listening_address_test.cpp train/traffic_test.cpp)
target_link_libraries(host_tests PRIVATE hedgerow::json)

# With this machine's fused and vector instructions, which must change no bit.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  hedgerow_add_tests(native_tests native)
  hedgerow_add_unit(native_tests native_tests cpp core/real_test.cpp train/one_model_test.cpp model/shap_test.cpp)
  target_compile_options(native_tests PRIVATE -O3 -march=native -ffp-contract=fast)
endif()

# Built on request, since not every compiler or kernel supports ThreadSanitizer.
hedgerow_add_tests(race_tests "" EXCLUDE_FROM_ALL)
hedgerow_add_unit(race_tests race_tests cpp model/threads_test.cpp tree/histogram_builder_test.cpp backend/thread_group_test.cpp)
target_compile_options(race_tests PRIVATE -O1 -fsanitize=thread)
target_link_options(race_tests PRIVATE -fsanitize=thread)

add_test(NAME build.FastMathIsRefused COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -ffast-math -fsyntax-only -x c++
  -I${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/hedgerow/core/real.hpp)
set_tests_properties(build.FastMathIsRefused PROPERTIES PASS_REGULAR_EXPRESSION "error.*without -ffast-math")

if(HEDGEROW_FUZZ)
  set(fuzz_flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz_model io/fuzz_model.cpp)
  target_compile_definitions(fuzz_model PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(fuzz_model PRIVATE ${fuzz_flags})
  target_link_libraries(fuzz_model PRIVATE hedgerow::json hedgerow_warnings ${fuzz_flags})
endif()

add_subdirectory(files)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_test(NAME command COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/command_test.py)
set_tests_properties(command PROPERTIES ENVIRONMENT HEDGEROW=$<TARGET_FILE:hedgerow_command>)
foreach(job classes cv paging inspect interrupt rounds stages streams targets)
  add_test(NAME command.${job} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/${job}_test.py)
  set_tests_properties(command.${job} PROPERTIES ENVIRONMENT HEDGEROW=$<TARGET_FILE:hedgerow_command>)
endforeach()

add_subdirectory(ranks)
add_subdirectory(compatibility)

if(CMAKE_BUILD_TYPE STREQUAL Release)  # these only compile, or make builds of their own
  add_library(only_compiled OBJECT compatibility/manual/snippets.cpp)
  target_link_libraries(only_compiled PRIVATE hedgerow::json)
  if(TARGET hedgerow::nccl AND TARGET hedgerow::mpi)
    add_library(cuda_only_compiled OBJECT)
    hedgerow_add_unit(cuda_only_compiled only_compiled cu compatibility/manual/snippets.cu)
    target_link_libraries(cuda_only_compiled PRIVATE hedgerow::json hedgerow::nccl hedgerow::mpi)
    hedgerow_mark_for_gpu(cuda_only_compiled)
  endif()

  add_test(NAME build.WrongPolicies
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/build_rules/wrong_policies_test.py)
  set_tests_properties(build.WrongPolicies PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
  add_test(NAME build.Architectures
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/build_rules/architectures_test.py)
  add_test(NAME build.Including COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/package/package_test.py)
  if(HEDGEROW_HAS_CUDA)
    set_property(TEST build.WrongPolicies build.Including APPEND PROPERTY ENVIRONMENT CUDACXX=${CMAKE_CUDA_COMPILER})
  endif()
endif()

if(HEDGEROW_SYCL)
  hedgerow_add_tests(sycl_tests "" support/heap.cpp)
  hedgerow_add_backend_tests(sycl_tests cpp sycl_ backend/sycl_test.cpp)
  target_link_libraries(sycl_tests PRIVATE hedgerow::sycl)
  target_compile_options(sycl_tests PRIVATE "SHELL:-Xarch_device -O2")
  add_test(NAME sycl COMMAND sycl_tests --gtest_brief=1)  # in one process, since each compiles the kernels that it runs
endif()

if(NOT HEDGEROW_HAS_CUDA)
  return()
endif()

hedgerow_add_tests(cuda_tests cuda)
hedgerow_add_backend_tests(cuda_tests cu "" backend/cuda_test.cu model/graph_test.cu model/walk_cuda_test.cu
  train/input/large_table_test.cu)
target_link_libraries(cuda_tests PRIVATE hedgerow::cuda)

hedgerow_add_tests(fast_math_tests cuda build_rules/fast_math_test.cu)
target_link_libraries(fast_math_tests PRIVATE hedgerow::cuda)
target_compile_options(fast_math_tests PRIVATE --use_fast_math)

hedgerow_add_tests(other_card_tests cuda build_rules/other_card_test.cu)
target_link_libraries(other_card_tests PRIVATE hedgerow::cuda)
set_target_properties(other_card_tests PROPERTIES CUDA_ARCHITECTURES 75-real)

add_test(NAME build.RegisteredKernels COMMAND Python3::Interpreter -B
  ${CMAKE_CURRENT_SOURCE_DIR}/build_rules/registered_kernels_test.py ${CMAKE_NM} ${PROJECT_BINARY_DIR})

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_test(NAME build.SameCaptures COMMAND Python3::Interpreter -B
    ${CMAKE_CURRENT_SOURCE_DIR}/build_rules/captures_test.py ${CMAKE_CXX_COMPILER} ${CMAKE_CUDA_COMPILER})
endif()

add_library(driver_stand_in SHARED backend/driver_stand_in.cpp)
set_target_properties(driver_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY stand_in)
target_link_options(driver_stand_in PRIVATE LINKER:-z,nodelete)
hedgerow_add_tests(process_tests "" backend/process_test.cpp)
target_link_libraries(process_tests PRIVATE hedgerow::json)
gtest_discover_tests(process_tests TEST_PREFIX cuda. TEST_FILTER AfterCpuWork.*)
add_test(NAME host.CpuWorkNeverLoadsTheDriver COMMAND process_tests --gtest_filter=WithoutGpu.*)
set_tests_properties(host.CpuWorkNeverLoadsTheDriver PROPERTIES
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:driver_stand_in>)
