include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ocblas)

if(SKBUILD)
  # A wheel has no symbolic links, so a linker script stands for libocblas.so.
  set_target_properties(ocblas PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS ocblas EXPORT ocblas
    LIBRARY NAMELINK_SKIP INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  file(WRITE ${PROJECT_BINARY_DIR}/script/libocblas.so "INPUT(libocblas.so.${PROJECT_VERSION_MAJOR})\n")
  install(FILES ${PROJECT_BINARY_DIR}/script/libocblas.so TYPE LIB)
else()
  install(TARGETS ocblas ocblas_static EXPORT ocblas INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endif()
install(TARGETS ocblas-dump)
install(DIRECTORY include/ocblas TYPE INCLUDE)
# Not TYPE DOC, which in a subproject is the parent's folder.
install(FILES NOTICES.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/ocblas)
install(EXPORT ocblas NAMESPACE ocblas:: FILE ocblasConfig.cmake DESTINATION ${package_dir})

# Every release keeps the interface of those before it.
write_basic_package_version_file(ocblasConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ocblasConfigVersion.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH pc_to_includes
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ocblas.pc.in ocblas.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ocblas.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
