add_executable(files_tests)
hedgerow_add_unit(files_tests files_tests cpp
  cell_test.cpp checkpoint_budget_test.cpp columns_test.cpp libsvm_test.cpp name_ranks_test.cpp narrowing_test.cpp
  npy_test.cpp output_test.cpp shares_refusals_test.cpp shares_test.cpp targets_test.cpp
  text_forms_test.cpp text_refusals_test.cpp)
target_link_libraries(files_tests PRIVATE hedgerow_files hedgerow_warnings GTest::gmock GTest::gtest_main)
gtest_discover_tests(files_tests)

if(HEDGEROW_FUZZ)
  # The fuzzers get a copy of the library of their own, so that the command and the tests stay uninstrumented.
  get_target_property(files_folder hedgerow_files SOURCE_DIR)
  get_target_property(files_sources hedgerow_files SOURCES)
  list(TRANSFORM files_sources PREPEND ${files_folder}/)

  add_library(hedgerow_files_fuzzed STATIC ${files_sources})
  target_include_directories(hedgerow_files_fuzzed PUBLIC ${files_folder}/..)
  target_compile_definitions(hedgerow_files_fuzzed PUBLIC _GLIBCXX_ASSERTIONS)
  target_compile_options(hedgerow_files_fuzzed PUBLIC ${fuzz_flags})
  target_link_options(hedgerow_files_fuzzed PUBLIC ${fuzz_flags})
  target_link_libraries(hedgerow_files_fuzzed PUBLIC hedgerow::hedgerow hedgerow_warnings PRIVATE PkgConfig::GMime ZLIB::ZLIB
    $<TARGET_NAME_IF_EXISTS:hedgerow_arrow>)

  foreach(format delimited libsvm npy)
    add_executable(fuzz_${format} fuzz_reader.cpp)
    target_compile_definitions(fuzz_${format} PRIVATE HEDGEROW_FUZZ_READER=read_${format})
    target_link_libraries(fuzz_${format} PRIVATE hedgerow_files_fuzzed)
  endforeach()
endif()
