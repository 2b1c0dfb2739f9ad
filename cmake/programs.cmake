# Settings for this project's own programs. None of them reaches a project that includes the headers.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
find_package(nlohmann_json 3.11 REQUIRED)
if(HEDGEROW_CUDA AND CMAKE_CUDA_COMPILER_LOADED)
  set(HEDGEROW_HAS_CUDA ON)
endif()

add_library(hedgerow_warnings INTERFACE)
target_compile_options(hedgerow_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-Wno-sycl-implicit-float-size-conversion>"  # which is for devices without doubles
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(HEDGEROW_WERROR)
  target_compile_options(hedgerow_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
endif()

# The host transports that were found, each with a macro that says so.
add_library(hedgerow_transports INTERFACE)
foreach(name IN ITEMS mpi gloo)
  if(TARGET hedgerow::${name})
    string(TOUPPER ${name} upper)
    target_link_libraries(hedgerow_transports INTERFACE hedgerow::${name})
    target_compile_definitions(hedgerow_transports INTERFACE HEDGEROW_WITH_${upper})
  endif()
endforeach()

# Adds one translation unit that includes the given sources, as C++ or as CUDA. The same file can so serve both
# backends, and templates that several files share are instantiated once.
function(hedgerow_add_unit target name extension)
  set(text "")
  foreach(source IN LISTS ARGN)
    string(APPEND text "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.${extension} CONTENT "${text}")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.${extension})
endfunction()
