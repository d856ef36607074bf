# libocblas.so and libocblas.a. Both give out the ocblas_* functions and nothing else.

set(rooms ocblas_ptxgen ocblas_graph ocblas_templates ocblas_compiler ocblas_driver ocblas_blas)
set(room_objects "")
foreach(room ${rooms})
  list(APPEND room_objects $<TARGET_OBJECTS:${room}>)
endforeach()
set(public_includes $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

add_library(ocblas SHARED ${room_objects})
add_library(ocblas::ocblas ALIAS ocblas)
target_include_directories(ocblas INTERFACE ${public_includes})
target_link_libraries(ocblas PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# nodelete: the registries live as long as the process, so dlclose must leave their code in place.
target_link_options(ocblas PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(ocblas PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)

# The archive holds one merged object whose other symbols are local, so that the spdlog and fmt
# inside it cannot clash with a user's. Section groups are dissolved, or the user's link could
# discard our copy of an inline function.
find_program(OCBLAS_GNU_LD NAMES ${_CMAKE_TOOLCHAIN_PREFIX}ld.bfd ${_CMAKE_TOOLCHAIN_PREFIX}ld REQUIRED)
set(merged ${PROJECT_BINARY_DIR}/ocblas_merged.o)
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${OCBLAS_GNU_LD} -r --force-group-allocation -o ${merged} ${room_objects}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=ocblas_* ${merged}
  DEPENDS ${rooms}
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(ocblas_static STATIC ${merged})
add_library(ocblas::ocblas_static ALIAS ocblas_static)
target_include_directories(ocblas_static INTERFACE ${public_includes})
target_link_libraries(ocblas_static INTERFACE stdc++ m pthread ${CMAKE_DL_LIBS})
set_target_properties(ocblas_static PROPERTIES OUTPUT_NAME ocblas LINKER_LANGUAGE CXX)
