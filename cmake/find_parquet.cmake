# Defines the target hedgerow_arrow, as HEDGEROW_PARQUET says: AUTO where Arrow's C++ library is found, ON or OFF.
# pyarrow carries that library with its headers, and is the easiest way to get it.
set(HEDGEROW_PARQUET AUTO CACHE STRING "Let the command read and write Parquet: AUTO where Arrow is found, ON or OFF")
set(HEDGEROW_PYARROW_PYTHON python3 CACHE STRING "The Python whose pyarrow to use, if Arrow is not installed by itself")
if(NOT HEDGEROW_PARQUET)
  return()
endif()

find_package(Parquet CONFIG QUIET GLOBAL)
if(Parquet_FOUND)
  # An active conda environment has one that may need a newer C++ library than this compiler's.
  include(CheckSourceCompiles)
  block()
    set(CMAKE_CXX_STANDARD 20)
    set(CMAKE_REQUIRED_LIBRARIES Parquet::parquet_shared)
    check_source_compiles(CXX "#include <parquet/file_reader.h>
      int main() { return parquet::ParquetFileReader::OpenFile({}) != nullptr; }" HEDGEROW_PARQUET_LINKS)
  endblock()
endif()
if(Parquet_FOUND AND HEDGEROW_PARQUET_LINKS)
  add_library(hedgerow_arrow INTERFACE)
  target_link_libraries(hedgerow_arrow INTERFACE Parquet::parquet_shared)
  return()
endif()

execute_process(COMMAND ${HEDGEROW_PYARROW_PYTHON} -c "import pyarrow; print(pyarrow.__path__[0], end='')"
  OUTPUT_VARIABLE pyarrow ERROR_QUIET)
file(GLOB arrow_libraries "${pyarrow}/libparquet.so.*" "${pyarrow}/libarrow.so.*")
if(pyarrow AND arrow_libraries)
  add_library(hedgerow_arrow INTERFACE)
  target_include_directories(hedgerow_arrow SYSTEM INTERFACE ${pyarrow}/include)
  target_link_libraries(hedgerow_arrow INTERFACE ${arrow_libraries})
elseif(HEDGEROW_PARQUET STREQUAL AUTO)
  message(NOTICE "hedgerow: the command will not read Parquet. For that, `pip install pyarrow` and build again.")
else()
  message(FATAL_ERROR "HEDGEROW_PARQUET is on, but there is neither pyarrow nor an Arrow that this compiler can link.")
endif()
