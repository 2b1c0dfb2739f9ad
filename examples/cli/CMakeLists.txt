find_package(CLI11 2.1 REQUIRED)
add_subdirectory(files)

add_executable(hedgerow_command bridge.cpp inputs.cpp main.cpp predict.cpp progress_bar.cpp train.cpp)
set_target_properties(hedgerow_command PROPERTIES OUTPUT_NAME hedgerow)
target_link_libraries(hedgerow_command PRIVATE hedgerow_boosters hedgerow_files hedgerow::json CLI11::CLI11 hedgerow_warnings)
