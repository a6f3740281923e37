add_tests_in(parity mcaload_internals)
label_tests(release parity/parity)

# A sanitized libmcaload needs a sanitized host, whose runtime would come first in every scope and
# change what the cases are about. So their host then gets a second build, with no sanitizer.
set(library_dir "${MCALOAD_BUILD_LIBDIR}")
if(MCALOAD_SANITIZE)
  set(options -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
  foreach(name CMAKE_C_COMPILER CMAKE_C_COMPILER_LAUNCHER MCALOAD_LIBELF_INCLUDE_DIR
      MCALOAD_UTHASH_INCLUDE_DIR MCALOAD_CAPSTONE_INCLUDE_DIR)
    list(APPEND options "-D${name}=${${name}}")
  endforeach()
  include(ExternalProject)
  ExternalProject_Add(parity_library SOURCE_DIR "${PROJECT_SOURCE_DIR}" BINARY_DIR plain
    CMAKE_ARGS ${options} BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target mcaload
    BUILD_ALWAYS ON INSTALL_COMMAND "" LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)
  add_dependencies(parity_parity_test parity_library)
  set(library_dir "${CMAKE_CURRENT_BINARY_DIR}/plain/lib")
endif()
target_compile_definitions(parity_parity_test PRIVATE LIBRARY_DIR="${library_dir}")
