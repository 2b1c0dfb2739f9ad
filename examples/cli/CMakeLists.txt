find_package(CLI11 2.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Utf8proc REQUIRED IMPORTED_TARGET libutf8proc)  # which knows how a terminal shows each character
add_subdirectory(files)

add_executable(hedgerow_command
  bridge.cpp checkpoints.cpp classes.cpp cv.cpp inputs.cpp inspect.cpp main.cpp models.cpp predict.cpp report.cpp
  results.cpp train.cpp
  process/failure.cpp process/interrupts.cpp process/job.cpp process/launcher.cpp
  views/importance_bars.cpp views/labels.cpp views/printable.cpp views/progress_bar.cpp views/summary.cpp
  views/tree_dot.cpp views/tree_text.cpp)
set_target_properties(hedgerow_command PROPERTIES OUTPUT_NAME hedgerow)
# Most of a file's time would go to the headers that all include.
set_target_properties(hedgerow_command hedgerow_files PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_link_libraries(hedgerow_command PRIVATE hedgerow_factory hedgerow_files hedgerow::json CLI11::CLI11 PkgConfig::Utf8proc
  hedgerow_warnings)

if(TARGET hedgerow::mpi)
  target_link_libraries(hedgerow_command PRIVATE hedgerow::mpi $<TARGET_NAME_IF_EXISTS:hedgerow_factory_nccl>)
  target_compile_definitions(hedgerow_command PRIVATE HEDGEROW_WITH_MPI)
endif()
