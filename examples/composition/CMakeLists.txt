# A project of its own, on the installed package. Each program is built as C++, and again as CUDA where there is nvcc.
#
#     cmake -S examples/composition -B build/composition -DCMAKE_PREFIX_PATH=PREFIX
#     cmake --build build/composition && ctest --test-dir build/composition
cmake_minimum_required(VERSION 3.25)
project(hedgerow_composition LANGUAGES CXX)
enable_testing()

set(extensions cpp)
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  list(APPEND extensions cu)
endif()

find_package(hedgerow REQUIRED OPTIONAL_COMPONENTS mpi)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# CMake knows a file's language by its extension, so the same source is given each.
function(add_source target name extension)
  file(CONFIGURE OUTPUT ${name}.${extension} CONTENT "#include \"${PROJECT_SOURCE_DIR}/${name}.cpp\"\n")
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/${name}.${extension})
  target_link_libraries(${target} PRIVATE $<IF:$<STREQUAL:${extension},cu>,hedgerow::cuda,hedgerow::hedgerow>)
endfunction()

function(add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "" "LINKS;LAUNCHER")
  foreach(extension IN LISTS extensions)
    set(target ${name}_${extension})
    add_executable(${target})
    add_source(${target} ${name} ${extension})
    target_link_libraries(${target} PRIVATE instances_${extension} ${its_LINKS})
    add_test(NAME ${target} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${its_LAUNCHER};$<TARGET_FILE:${target}>"
             -DSOURCE=${PROJECT_SOURCE_DIR}/${name}.cpp -P ${PROJECT_SOURCE_DIR}/check.cmake)
    set_tests_properties(${target} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped, since" TIMEOUT 120)
  endforeach()
endfunction()

foreach(extension IN LISTS extensions)
  add_library(instances_${extension} STATIC)
  add_source(instances_${extension} instances ${extension})
endforeach()

add_example(train_and_predict)
add_example(own_objective)
add_example(own_criterion)
add_example(own_statistic)
add_example(own_histograms)
add_example(own_evaluator)
add_example(own_partitioner)
add_example(own_leaves)
add_example(own_grower)
add_example(bin_once)
add_example(boosting_loop)
add_example(sketch_alone)
add_example(histograms_alone)
add_example(random_forest)
add_example(own_resources LINKS OpenMP::OpenMP_CXX)
add_example(own_collective)
if(TARGET hedgerow::mpi)
  set(MPI_LAUNCHER "mpiexec;-n" CACHE STRING "What comes before the number of ranks and the program")
  add_example(under_mpi LINKS hedgerow::mpi LAUNCHER ${MPI_LAUNCHER} 2)
endif()
