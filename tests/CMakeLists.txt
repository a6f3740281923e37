enable_language(CXX)
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(FATAL_ERROR "The tests need cmocka. Install libcmocka-dev (apt) or libcmocka-devel "
                      "(dnf), or configure with -DBUILD_TESTING=OFF.")
endif()

add_library(test_support STATIC support/support.c)
mcaload_basic_rules(test_support)
target_include_directories(test_support PUBLIC support)
target_include_directories(test_support SYSTEM PUBLIC "${CMOCKA_INCLUDE_DIR}")
target_link_libraries(test_support PUBLIC "${CMOCKA_LIBRARY}")
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}"
  TEST_CC="${CMAKE_C_COMPILER}" TEST_CXX="${CMAKE_CXX_COMPILER}" SANITIZE="${MCALOAD_SANITIZE}")

# Makes the cmocka program <folder>_<name>_test and the CTest test <folder>/<name> from each
# <folder>/<name>_test.c, linked with the libraries that follow.
function(add_tests_in folder)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/${folder}/*_test.c")
  foreach(source IN LISTS sources)
    string(REGEX REPLACE ".*/(.*)_test\\.c$" "\\1" name "${source}")
    add_executable(${folder}_${name}_test "${source}")
    mcaload_basic_rules(${folder}_${name}_test)
    target_link_libraries(${folder}_${name}_test PRIVATE test_support ${ARGN})
    add_test(NAME ${folder}/${name} COMMAND ${folder}_${name}_test)
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()

add_tests_in(unit mcaload_internals)
add_tests_in(cli)

# Folders that need more than that have a CMakeLists.txt of their own.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
