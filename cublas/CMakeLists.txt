# The drop-in for cuBLAS, and its launcher. It sees only ocblas's public header.
include(GNUInstallDirs)

set(view ${PROJECT_BINARY_DIR}/rooms/cublas)
file(MAKE_DIRECTORY ${view})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/cublas SYMBOLIC)
include_directories(${view})
link_libraries(ocblas_headers)

# The launcher finds the libraries by this path, in the build as in an installation.
file(RELATIVE_PATH from_launcher
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/ocblas/cublas)
cmake_path(ABSOLUTE_PATH from_launcher BASE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} NORMALIZE
  OUTPUT_VARIABLE CMAKE_LIBRARY_OUTPUT_DIRECTORY)

# Two folders up is where an installation has libocblas.
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(RELATIVE_PATH to_library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/../.. ${PROJECT_BINARY_DIR}/libocblas.so.${PROJECT_VERSION_MAJOR})
file(CREATE_LINK ${to_library} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/../../libocblas.so.${PROJECT_VERSION_MAJOR} SYMBOLIC)

# Each of ocblas's functions gets a stand-in that loads the library at its first call.
set(header ${PROJECT_SOURCE_DIR}/include/ocblas/ocblas.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX MATCHALL "\nOCBLAS_API [^(]*\\([^)]*\\)" declarations "${text}")
set(stand_ins "")
foreach(declaration IN LISTS declarations)
  string(REGEX MATCH "OCBLAS_API (.*) (ocblas_[a-z0-9_]+)(\\(.*\\))" ignored "${declaration}")
  string(APPEND stand_ins "STAND_IN(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2}, ${CMAKE_MATCH_3}, ")
  string(REPLACE "(void)" "()" names "${CMAKE_MATCH_3}")
  string(REGEX REPLACE "[^(,]* " "" names "${names}")
  string(APPEND stand_ins "${names})\n")
endforeach()
file(CONFIGURE OUTPUT ${view}/stand_ins.inc CONTENT "@stand_ins@" @ONLY)

add_compile_options(-ffunction-sections)
foreach(part core blas lt)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  add_library(drop_in_${part} OBJECT ${sources})
endforeach()
# The table in the docs is made from the functions in each file's own object.
set_target_properties(drop_in_blas drop_in_lt PROPERTIES UNITY_BUILD OFF)

# Preloading the system's C++ runtime would break a program that brings a newer one.
if(NOT OCBLAS_SANITIZE)
  set(own_runtime -static-libstdc++ -static-libgcc)
endif()

function(ocblas_add_drop_in name major part)
  set(target ${name}${major})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  # Programs ask for each symbol in a version that is spelt like the file.
  file(CONFIGURE OUTPUT ${script} CONTENT "lib${name}.so.${major} { global: cublas*; local: *; };\n")
  add_library(${target} SHARED release.cpp)
  target_compile_definitions(${target} PRIVATE OCBLAS_CUBLAS_MAJOR=${major})
  target_link_libraries(${target} PRIVATE drop_in_core drop_in_${part} ${CMAKE_DL_LIBS})
  add_dependencies(${target} ocblas)
  # An RPATH, unlike a RUNPATH, wins over NVIDIA's files in LD_LIBRARY_PATH.
  target_link_options(${target} PRIVATE ${own_runtime}
    LINKER:--version-script=${script},--disable-new-dtags,--gc-sections,-Bsymbolic,-z,nodelete)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.${major} LINK_DEPENDS ${script}
    INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
endfunction()

foreach(major 12 13)
  ocblas_add_drop_in(cublasLt ${major} lt)
  ocblas_add_drop_in(cublas ${major} blas)
  # Programs that link only cuBLAS count on it to load Lt.
  target_link_libraries(cublas${major} PRIVATE
    -Wl,--push-state,--no-as-needed cublasLt${major} -Wl,--pop-state)
endforeach()

add_library(ocblas-redirect MODULE run/redirect.cpp)
target_compile_options(ocblas-redirect PRIVATE -O2 -fno-sanitize=all)
target_link_options(ocblas-redirect PRIVATE ${own_runtime})
target_link_libraries(ocblas-redirect PRIVATE ${CMAKE_DL_LIBS})

add_executable(ocblas-run run/main.cpp run/child.cpp run/report.cpp run/witness.cpp core/record.cpp)
target_compile_definitions(ocblas-run PRIVATE OCBLAS_DROP_IN_FOLDER="${from_launcher}")
set(drop_in_libraries cublas12 cublas13 cublasLt12 cublasLt13 ocblas-redirect)
add_dependencies(ocblas-run ${drop_in_libraries})

install(TARGETS ocblas-run)
install(TARGETS ${drop_in_libraries} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ocblas/cublas)
