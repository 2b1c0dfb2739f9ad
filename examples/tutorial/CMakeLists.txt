# The programs of docs/tutorial.md. The target `tutorial` fetches their table, runs them and checks what they print.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_custom_command(OUTPUT valid_y.txt DEPENDS ../demo/nycflights.py
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/examples/demo/nycflights.py)
add_custom_target(tutorial_table DEPENDS valid_y.txt)
add_custom_target(tutorial)

# Each program stands alone. Here a preface lets it link the components that examples/c has compiled, which saves minutes.
set(preface_cpp "#include <hedgerow/hedgerow.hpp>\nHEDGEROW_DECLARE_INSTANCES(hedgerow::Cpu);")
set(preface_cu "#include <hedgerow/hedgerow.cuh>\n${preface_cpp}\nHEDGEROW_DECLARE_INSTANCES(hedgerow::Cuda);")
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

function(add_step name extension)
  cmake_parse_arguments(PARSE_ARGV 2 its "" "" "LINKS;LAUNCHER")
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.${extension})
  file(CONFIGURE OUTPUT ${name}.${extension} CONTENT "${preface_${extension}}\n#include \"${source}\"\n")
  add_executable(tutorial_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.${extension})
  target_link_libraries(tutorial_${name} PRIVATE hedgerow_boosters hedgerow_warnings ${its_LINKS})
  add_custom_target(run_tutorial_${name} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${its_LAUNCHER};$<TARGET_FILE:tutorial_${name}>" -DSOURCE=${source}
            -P ${PROJECT_SOURCE_DIR}/examples/composition/check.cmake)
  add_dependencies(run_tutorial_${name} tutorial_table tutorial_${name})
  add_dependencies(tutorial run_tutorial_${name})
endfunction()

add_step(fit cpp LINKS hedgerow::json)
if(HEDGEROW_HAS_CUDA)
  add_step(gpu cu LINKS hedgerow::cuda)
endif()
add_step(own_loss cpp)
add_step(own_stage cpp)
if(TARGET hedgerow::mpi)
  add_step(ranks cpp LINKS hedgerow::mpi LAUNCHER ${PROJECT_SOURCE_DIR}/.ci/mpirun_here 2)
endif()
