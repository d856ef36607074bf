# Makes the current folder the library ocblas_<name>. Its include path holds only a link to that
# folder, so including a room that is not listed under USES fails to compile.
function(ocblas_add_room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "" "SOURCES;USES")
  set(view ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)

  add_library(ocblas_${name} STATIC ${room_SOURCES})
  target_include_directories(ocblas_${name} PUBLIC ${view})
  target_link_libraries(ocblas_${name} PUBLIC fmt::fmt-header-only ${room_USES})
  # The static archive hides symbols with objcopy, which needs machine code.
  target_compile_options(ocblas_${name} PRIVATE -fno-lto)
endfunction()
