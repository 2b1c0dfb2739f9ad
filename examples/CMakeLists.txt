add_subdirectory(cli)
add_subdirectory(tutorial EXCLUDE_FROM_ALL)

add_executable(convert_model convert_model.cpp)
target_link_libraries(convert_model PRIVATE hedgerow::json hedgerow_warnings)
