# What `cmake --install` and `cpack` deliver: the headers, the package files, and the command if it has been built.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/hedgerow)
configure_package_config_file(cmake/hedgerowConfig.cmake.in hedgerowConfig.cmake INSTALL_DESTINATION ${package_dir}
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(hedgerowConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/hedgerow TYPE INCLUDE)

# The targets reach the headers through a link. A prefix's own folder is often one of the system's, from which nvcc says
# nothing of a policy that lacks HEDGEROW_HOST_DEVICE.
cmake_path(ABSOLUTE_PATH package_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full_package_dir)
file(RELATIVE_PATH to_headers ${full_package_dir}/include ${CMAKE_INSTALL_FULL_INCLUDEDIR}/hedgerow)
file(CREATE_LINK ${to_headers} ${PROJECT_BINARY_DIR}/link_to_headers SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/link_to_headers DESTINATION ${package_dir}/include RENAME hedgerow)

install(FILES ${PROJECT_BINARY_DIR}/hedgerowConfig.cmake ${PROJECT_BINARY_DIR}/hedgerowConfigVersion.cmake
              cmake/targets.cmake DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/hedgerow)
if(TARGET hedgerow_command)
  set_target_properties(hedgerow_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hedgerow_command OPTIONAL)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME hedgerow-${PROJECT_VERSION})
  include(CPack)
endif()
