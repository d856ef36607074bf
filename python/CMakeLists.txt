# scikit-build-core adds this folder, and installs everything into the package's own.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('tvm_ffi').origin)"
  OUTPUT_VARIABLE tvm_ffi OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET tvm_ffi PARENT_PATH tvm_ffi)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# nanobind's own sources are not held to our warnings.
get_directory_property(our_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN ocblas ${sources})
target_compile_options(_core PRIVATE ${our_options})
target_include_directories(_core SYSTEM PRIVATE ${tvm_ffi}/include)
target_link_libraries(_core PRIVATE ocblas)
# An RPATH, unlike a RUNPATH, wins over another libocblas in LD_LIBRARY_PATH.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)

set(functions ${CMAKE_CURRENT_BINARY_DIR}/_functions.py)
add_custom_command(
  OUTPUT ${functions}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate_functions.py
    $<TARGET_FILE:ocblas> ${functions}
  DEPENDS ocblas generate_functions.py
  VERBATIM)
add_custom_target(ocblas_python ALL DEPENDS _core ${functions})

install(TARGETS _core DESTINATION .)
install(FILES ${functions} DESTINATION .)
