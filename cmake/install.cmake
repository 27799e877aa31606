# Installs the library for find_package(mlx_classic).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mlx_classic)
set(version_file ${PROJECT_BINARY_DIR}/mlx_classicConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)

install(TARGETS mlx_classic EXPORT mlx_classicTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/ TYPE INCLUDE)
install(EXPORT mlx_classicTargets NAMESPACE mlx:: DESTINATION ${package_dir})
configure_file(cmake/mlx_classicConfig.cmake.in mlx_classicConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mlx_classicConfig.cmake ${version_file} DESTINATION ${package_dir})
