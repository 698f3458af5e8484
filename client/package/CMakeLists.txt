# The client library as it is installed: one archive of all the layers that it stands on. It is
# static because its structs will grow: what is stable is the source interface, and the protocol.
include(CMakePackageConfigHelpers)

add_library(ptyd_library STATIC $<TARGET_OBJECTS:ptyd_client> $<TARGET_OBJECTS:ptyd_proto>
  $<TARGET_OBJECTS:ptyd_sandbox_proto> $<TARGET_OBJECTS:ptyd_clean_text> $<TARGET_OBJECTS:ptyd_engine>
  $<TARGET_OBJECTS:ptyd_terminal> $<TARGET_OBJECTS:ptyd_base>)
set_target_properties(ptyd_library PROPERTIES OUTPUT_NAME ptyd LINKER_LANGUAGE CXX)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ptyd)
configure_package_config_file(ptydConfig.cmake.in ptydConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(ptydConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(ptyd.pc.in ptyd.pc @ONLY)

install(TARGETS ptyd_library OPTIONAL)
install(DIRECTORY ../include/ptyd TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ptydConfig.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/ptydConfigVersion.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ptyd.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
