cmake_minimum_required(VERSION 3.20)
project(mcaload VERSION 0.3.0 LANGUAGES C
        DESCRIPTION "A component loader that proves its plugins run their own code")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" MCALOAD_IS_TOP_LEVEL)
if(MCALOAD_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
option(MCALOAD_WERROR "Treat compiler warnings as errors" OFF)
set(MCALOAD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(MCALOAD_BUNDLE_DIR "" CACHE STRING
  "Where a package has its own Capstone, libelf and Jansson, relative to both bin/ and lib/")

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mcaload)
include(loader/cmake/BuildRules.cmake)

add_subdirectory(loader)
set_property(SOURCE loader/base/outside.c DIRECTORY loader APPEND PROPERTY COMPILE_DEFINITIONS
  BUNDLE_DIR="${MCALOAD_BUNDLE_DIR}")
add_subdirectory(components/coll)
add_subdirectory(components/topo)
include(loader/cmake/Install.cmake)

if(MCALOAD_IS_TOP_LEVEL)
  include(loader/cmake/Packages.cmake)
  add_subdirectory(docs/demo EXCLUDE_FROM_ALL)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
else()
  set_target_properties(mcaload_coll_example PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
