# The command's readers and writers of data files.
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(GMime REQUIRED IMPORTED_TARGET GLOBAL gmime-3.0)  # which turns bytes into text

add_library(
  hedgerow_files STATIC
  dataset.cpp messages.cpp output.cpp spool.cpp
  columns/codes.cpp columns/columns.cpp columns/targets.cpp
  delimited/census.cpp delimited/delimited.cpp delimited/layout.cpp delimited/row_parser.cpp delimited/scanner.cpp delimited/shares.cpp
  libsvm/libsvm.cpp libsvm/libsvm_parser.cpp
  npy/npy.cpp npy/npy_array.cpp npy/target_file.cpp
  ranks/agreement.cpp ranks/group_bounds.cpp ranks/input_file.cpp
  text/cell.cpp text/encoding.cpp text/text_file.cpp
  writers/text.cpp)
target_include_directories(hedgerow_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(hedgerow_files PUBLIC hedgerow::hedgerow PRIVATE hedgerow_warnings PkgConfig::GMime Threads::Threads ZLIB::ZLIB)
set_source_files_properties(text/encoding.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(${PROJECT_SOURCE_DIR}/cmake/find_parquet.cmake)
if(TARGET hedgerow_arrow)
  target_sources(hedgerow_files PRIVATE parquet/arrays.cpp parquet/column_reader.cpp parquet/read.cpp parquet/write.cpp)
  target_link_libraries(hedgerow_files PRIVATE hedgerow_arrow)
else()
  target_sources(hedgerow_files PRIVATE parquet/absent.cpp)
endif()
