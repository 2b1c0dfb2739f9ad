# The command's readers and writers of data files.
find_package(Threads REQUIRED)

add_library(
  hedgerow_files STATIC
  agreement.cpp
  cell.cpp
  census.cpp
  codes.cpp
  columns.cpp
  common_layout.cpp
  dataset.cpp
  delimited.cpp
  drop_rows.cpp
  encoding.cpp
  file_bytes.cpp
  found_names.cpp
  group_bounds.cpp
  ids.cpp
  input_file.cpp
  iso_date.cpp
  layout.cpp
  libsvm.cpp
  libsvm_parser.cpp
  messages.cpp
  npy.cpp
  npy_array.cpp
  output.cpp
  parallel.cpp
  row_parser.cpp
  scanner.cpp
  shares.cpp
  target_file.cpp
  targets.cpp
  text_file.cpp)
target_include_directories(hedgerow_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(hedgerow_files PUBLIC hedgerow::hedgerow PRIVATE hedgerow_warnings Threads::Threads)
