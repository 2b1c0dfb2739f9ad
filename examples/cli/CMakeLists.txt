find_package(CLI11 2.1 REQUIRED)
add_subdirectory(files)

add_executable(hedgerow_command bridge.cpp cv.cpp inputs.cpp interrupts.cpp main.cpp models.cpp predict.cpp
                                progress_bar.cpp report.cpp train.cpp)
set_target_properties(hedgerow_command PROPERTIES OUTPUT_NAME hedgerow)
target_link_libraries(hedgerow_command PRIVATE hedgerow_boosters hedgerow_files hedgerow::json CLI11::CLI11 hedgerow_warnings)
