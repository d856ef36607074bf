# Makes the sources under the current folder the library ocblas_<name>, which may use the libraries
# named after it. Its include path holds only a link to that folder, so including any other room
# fails to compile.
function(ocblas_add_room name)
  set(view ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(ocblas_${name} STATIC ${sources})
  target_include_directories(ocblas_${name} PUBLIC ${view})
  target_link_libraries(ocblas_${name} PUBLIC fmt::fmt-header-only ${ARGN})
  if(name IN_LIST OCBLAS_OPTIMIZED_ROOMS)
    target_compile_options(ocblas_${name} PRIVATE -O1)
  endif()
  # The static archive hides symbols with objcopy, which needs machine code.
  target_compile_options(ocblas_${name} PRIVATE -fno-lto)
endfunction()
