set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # The parent's flags reach this code too, and it must keep its NaNs and its rounding.
  add_compile_options(-fno-fast-math)
endif()

# The simulator must round each step as the GPU does, so nothing may be contracted.
set(host_flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -ffp-contract=off)
if(OCBLAS_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(OCBLAS_SANITIZE)
  list(APPEND host_flags -fsanitize=${OCBLAS_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${OCBLAS_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>")
# objcopy cannot make "unique" symbols local, which the static archive needs.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)

# Most of the time to compile a file goes on the standard library's templates, which a target's files
# share when they are compiled as one.
set(CMAKE_UNITY_BUILD ${OCBLAS_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(OCBLAS_UNITY_BUILD)
  # g++ takes each file of a unit for a header, where a member of a file-local type would be a fault.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
