# What `cmake --install` and CPack deliver. The installed tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gpulua")

install(TARGETS gpulua_command)
install(TARGETS gpulua_module DESTINATION lib/lua/5.4)
install(TARGETS gpulua gpulua_static EXPORT gpulua
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES src/gpulua.h TYPE INCLUDE)
install(DIRECTORY lua/types DESTINATION "${CMAKE_INSTALL_DATADIR}/gpulua")
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

list(JOIN gpulua_packages " " required_packages)
install(EXPORT gpulua NAMESPACE gpulua:: FILE gpulua-targets.cmake DESTINATION "${package_folder}")
configure_file(cmake/gpulua-config.cmake.in package/gpulua-config.cmake @ONLY)
write_basic_package_version_file(package/gpulua-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")

string(REPLACE ">=" " >= " private_packages "${required_packages}")
list(JOIN system_libraries " -l" private_libraries)
file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/gpulua.pc.in gpulua.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/gpulua.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR TGZ)
set(CPACK_SYSTEM_NAME "linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
include(CPack)
