# libhedgerow. `cmake --install BUILD --component c` installs it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
add_subdirectory(boosters)

add_library(hedgerow_c SHARED
  library/arrow.cpp library/boundary.cpp library/data.cpp library/model.cpp library/predicting.cpp library/ranks.cpp
  library/training.cpp)
add_library(hedgerow::c ALIAS hedgerow_c)
target_include_directories(hedgerow_c PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(hedgerow_c PRIVATE
  hedgerow_factory $<TARGET_NAME_IF_EXISTS:hedgerow_factory_nccl> hedgerow::json hedgerow_warnings)
if(TARGET hedgerow::gloo)
  target_link_libraries(hedgerow_c PRIVATE hedgerow::gloo)
  target_compile_definitions(hedgerow_c PRIVATE HEDGEROW_WITH_GLOO)
endif()
# It is never unloaded, since its threads may outlive a language's handle to it.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
target_link_options(hedgerow_c PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(hedgerow_c PROPERTIES OUTPUT_NAME hedgerow EXPORT_NAME c SOVERSION 1 LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH_USE_LINK_PATH ON UNITY_BUILD ON)

set(only_when_asked COMPONENT c EXCLUDE_FROM_ALL)
set(c_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hedgerow_c)
file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(hedgerow.pc.in hedgerow.pc @ONLY)
write_basic_package_version_file(hedgerow_cConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS hedgerow_c EXPORT hedgerow_c LIBRARY ${only_when_asked})
install(EXPORT hedgerow_c NAMESPACE hedgerow:: FILE hedgerow_cConfig.cmake DESTINATION ${c_package_dir} ${only_when_asked})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hedgerow_cConfigVersion.cmake DESTINATION ${c_package_dir} ${only_when_asked})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hedgerow.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${only_when_asked})
install(FILES include/hedgerow.h TYPE INCLUDE ${only_when_asked})
