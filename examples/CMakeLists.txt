add_subdirectory(cli)

add_executable(train_and_predict train_and_predict.cpp)
target_link_libraries(train_and_predict PRIVATE hedgerow::hedgerow hedgerow_warnings)

add_executable(convert_model convert_model.cpp)
target_link_libraries(convert_model PRIVATE hedgerow::json hedgerow_warnings)
