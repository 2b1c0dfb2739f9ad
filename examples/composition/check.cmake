# Runs COMMAND, and compares what it prints with the lines of SOURCE that begin with "//> ".
file(STRINGS ${SOURCE} expected REGEX "^//> ")
list(TRANSFORM expected REPLACE "^//> (.*)" "\\1\n")
string(JOIN "" expected ${expected})

execute_process(COMMAND ${COMMAND} OUTPUT_VARIABLE printed ERROR_VARIABLE errors RESULT_VARIABLE status)
if(errors MATCHES "device cuda (cannot be used|does not exist)" AND NOT "$ENV{HEDGEROW_REQUIRE_GPU}")
  message("Skipped, since there is no GPU")
elseif(NOT status EQUAL 0 OR NOT printed STREQUAL expected)
  message(FATAL_ERROR "It ended with '${status}' and printed\n${printed}${errors}instead of\n${expected}")
endif()
