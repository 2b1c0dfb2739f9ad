# What `cmake --install` and `cpack` deliver: the headers, the package files, and the command if it has been built.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/hedgerow)
configure_package_config_file(cmake/hedgerowConfig.cmake.in hedgerowConfig.cmake INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(hedgerowConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/hedgerow TYPE INCLUDE)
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
