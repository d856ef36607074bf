# What `cpack` makes: a relocatable .tar.gz and, where Debian's tools are, a .deb.

set(CPACK_GENERATOR TGZ)
find_program(OCBLAS_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(OCBLAS_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_FILE_NAME ocblas-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT ocblas CACHE STRING "The Maintainer field of the .deb")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Folders would otherwise get the packager's umask.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackagePermissions.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The shared and static libraries, their C and C++ headers, ocblas-dump, and
ocblas-run with its drop-in for cuBLAS.
Running on a GPU needs the NVIDIA driver, but not the CUDA toolkit.")
# Depends has only the runtimes. The driver is opened at run time, and its package has many names.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These let other packages depend on this one, and run ldconfig when it is installed. CPack's own
# list would offer the drop-in to packages that need NVIDIA's cuBLAS.
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/shlibs "libocblas ${PROJECT_VERSION_MAJOR} ocblas (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\.git)/" "^${PROJECT_BINARY_DIR}/")

include(CPack)
