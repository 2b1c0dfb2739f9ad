hedgerow_add_tests(compatibility_tests compatibility)
hedgerow_add_unit(compatibility_tests compatibility_tests cpp cuts_test.cpp manual/five_rows_test.cpp manual/policies_test.cpp)
target_link_libraries(compatibility_tests PRIVATE hedgerow::json)

# Built on request, since it compiles every component again.
hedgerow_add_tests(port_tests "" EXCLUDE_FROM_ALL port/port_test.cpp)
target_compile_definitions(port_tests PRIVATE HEDGEROW_DIALECT="compatibility/port/dialect.hpp")

add_test(NAME compatibility.models COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/models_test.py)
set_tests_properties(compatibility.models PROPERTIES ENVIRONMENT HEDGEROW=$<TARGET_FILE:hedgerow_command>)
