# A project that uses the installed library.
cmake_minimum_required(VERSION 3.25)
project(flights C)
find_package(hedgerow_c REQUIRED)
add_executable(flights flights.c)
target_link_libraries(flights PRIVATE hedgerow::c)
