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

# CTest labels, and the names of tests that have each; a folder adds more with label_tests():
#   threads   also run under ThreadSanitizer
#   release   also run in the optimised build, since a sanitizer changes or skips what they do
#   slow      run only there
set(label_threads "^(coll/(results|stack)|host/(agreement|lifetime|requirements)|isolation/unload|demo)$|thread")
set(label_release
  "^(abi/(abidiff|coll)|check/(probe|report)|coll/(mpi|results|sm)|isolation/(hosts|namespace|nested|unload)|reliability/limits|demo)$")
set(label_slow "^install/(packages|readme)$")
# A first run knows no timings, and would otherwise end with one of these running alone.
set(started_first "^(check/(cases|packages|property)|coll/mpi|parity/parity|reliability/allocation)$")

# Tests log their skips, and ctest ends by reporting them.
set(skip_log "${PROJECT_BINARY_DIR}/skips.log")
configure_file(support/CTestCustom.cmake.in "${PROJECT_BINARY_DIR}/CTestCustom.cmake" @ONLY)

function(finish_test name)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300
    ENVIRONMENT "SKIP_LOG=${skip_log};TEST_SUITE=${name}")
  if(name MATCHES "${started_first}")
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
  foreach(label threads release slow)
    if(name MATCHES "${label_${label}}")
      set_property(TEST ${name} APPEND PROPERTY LABELS ${label})
    endif()
  endforeach()
endfunction()

# label_tests(<label> <folder>/<name>...), in the CMakeLists.txt that made those tests.
function(label_tests label)
  set_property(TEST ${ARGN} APPEND PROPERTY LABELS ${label})
endfunction()

# Makes a cmocka program from the functions test_<name>() of a shell script.
function(add_script_program target script)
  add_executable(${target} "${PROJECT_SOURCE_DIR}/tests/support/script.c")
  target_compile_definitions(${target} PRIVATE SCRIPT="${script}")
  target_link_libraries(${target} PRIVATE test_support)
endfunction()

# Makes the cmocka program <folder>_<name>_test and the CTest test <folder>/<name> from each
# <folder>/<name>_test.c, linked with the libraries that follow, and from each <name>_test.sh.
function(add_tests_in folder)
  set(stem "${PROJECT_SOURCE_DIR}/tests/${folder}/*_test")
  file(GLOB sources CONFIGURE_DEPENDS "${stem}.c" "${stem}.sh")
  foreach(source IN LISTS sources)
    string(REGEX REPLACE ".*/(.*)_test\\.(c|sh)$" "\\1" name "${source}")
    if(source MATCHES "\\.sh$")
      add_script_program(${folder}_${name}_test "${source}")
    else()
      add_executable(${folder}_${name}_test "${source}")
      target_link_libraries(${folder}_${name}_test PRIVATE test_support ${ARGN})
    endif()
    mcaload_basic_rules(${folder}_${name}_test)
    add_test(NAME ${folder}/${name} COMMAND ${folder}_${name}_test)
    finish_test(${folder}/${name})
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

# A test that lacks a package must still be added, and skip, or nothing would count it.
file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.c */*_test.sh)
foreach(source IN LISTS sources)
  string(REGEX REPLACE "(.*)/(.*)\\.(c|sh)$" "\\1_\\2" target "${source}")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "tests/${source} would not run. Call add_tests_in() for its folder, "
                        "whatever packages are installed.")
  endif()
endforeach()

add_custom_target(demo_for_tests ALL)
add_dependencies(demo_for_tests demo_programs)
add_test(NAME demo COMMAND "${PROJECT_SOURCE_DIR}/docs/demo/run" "${PROJECT_BINARY_DIR}")
finish_test(demo)
