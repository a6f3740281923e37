find_package(Threads REQUIRED)
find_path(MCALOAD_LIBELF_INCLUDE_DIR gelf.h PATH_SUFFIXES libelf)
find_path(MCALOAD_UTHASH_INCLUDE_DIR uthash.h)
find_path(MCALOAD_CAPSTONE_INCLUDE_DIR capstone/capstone.h)
find_path(MCALOAD_JANSSON_INCLUDE_DIR jansson.h)
if(NOT MCALOAD_LIBELF_INCLUDE_DIR OR NOT MCALOAD_UTHASH_INCLUDE_DIR OR NOT MCALOAD_CAPSTONE_INCLUDE_DIR
   OR NOT MCALOAD_JANSSON_INCLUDE_DIR)
  message(FATAL_ERROR "mcaload needs the headers of libelf, uthash, Capstone and Jansson. Install "
                      "libelf-dev, uthash-dev, libcapstone-dev and libjansson-dev (apt), or "
                      "elfutils-libelf-devel, uthash-devel, capstone-devel and jansson-devel (dnf).")
endif()

# Capstone 3 cannot list the registers that an instruction writes. Capstone 6 renames the interface
# for aarch64.
set(capstone_header "${MCALOAD_CAPSTONE_INCLUDE_DIR}/capstone/capstone.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${capstone_header}")
file(STRINGS "${capstone_header}" capstone_major REGEX "^#define CS_API_MAJOR ")
string(REGEX MATCH "[0-9]+" capstone_major "${capstone_major}")
if(NOT capstone_major MATCHES "^[45]$")
  message(FATAL_ERROR "mcaload builds against Capstone 4 or 5, but ${capstone_header} is of version "
                      "\"${capstone_major}\". Install one of those, and configure with "
                      "-DMCALOAD_CAPSTONE_INCLUDE_DIR=<its prefix>/include.")
endif()
set(MCALOAD_CAPSTONE_MAJOR ${capstone_major} PARENT_SCOPE)

add_library(mcaload_component INTERFACE)
add_library(mcaload::component ALIAS mcaload_component)
set_target_properties(mcaload_component PROPERTIES EXPORT_NAME component)
target_include_directories(mcaload_component INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
include(cmake/Components.cmake)

# The internals, compiled once for the library, the command and the unit tests. libelf and Capstone
# are opened when needed and never linked, which would put them and libz into a host's global scope.
file(GLOB_RECURSE internals CONFIGURE_DEPENDS
  base/*.c elf/*.c disasm/*.c ldso/*.c config/*.c catalog/*.c model/*.c rules/*.c baseline/*.c
  report/*.c hosts/*.c check/*.c pins/*.c live/*.c isolate/*.c select/*.c)
add_library(mcaload_internals OBJECT ${internals})
mcaload_strict_rules(mcaload_internals)
target_include_directories(mcaload_internals PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(mcaload_internals SYSTEM PRIVATE
  "${MCALOAD_LIBELF_INCLUDE_DIR}" "${MCALOAD_UTHASH_INCLUDE_DIR}" "${MCALOAD_CAPSTONE_INCLUDE_DIR}")
target_link_libraries(mcaload_internals PUBLIC mcaload::component Threads::Threads ${CMAKE_DL_LIBS})
if(MCALOAD_SANITIZE)
  target_compile_definitions(mcaload_internals PRIVATE ARENA_UNPOOLED)
endif()

set_property(SOURCE config/places.c APPEND PROPERTY COMPILE_DEFINITIONS
  INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}" INSTALL_BINDIR="${CMAKE_INSTALL_BINDIR}"
  INSTALL_LIBDIR="${CMAKE_INSTALL_LIBDIR}" INSTALL_SYSCONFDIR="${CMAKE_INSTALL_SYSCONFDIR}")

add_library(mcaload SHARED)
add_library(mcaload::mcaload ALIAS mcaload)
mcaload_strict_rules(mcaload)
target_link_libraries(mcaload PUBLIC mcaload::component PRIVATE $<BUILD_INTERFACE:mcaload_internals>)
# NODELETE: namespaces keep pointers into this library.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/cmake/exports.map")
target_link_options(mcaload PRIVATE LINKER:-z,nodelete "LINKER:--version-script=${exports}")
set_target_properties(mcaload PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${MCALOAD_BUILD_LIBDIR}")

# Only the command starts processes, so the library carries none of this.
file(GLOB_RECURSE jobs CONFIGURE_DEPENDS probe/*.c job/*.c)
add_library(mcaload_jobs OBJECT ${jobs})
mcaload_strict_rules(mcaload_jobs)
target_include_directories(mcaload_jobs SYSTEM PRIVATE "${MCALOAD_JANSSON_INCLUDE_DIR}")
# librt has timer_create() before glibc 2.34.
target_link_libraries(mcaload_jobs PUBLIC mcaload_internals rt)

file(GLOB command CONFIGURE_DEPENDS cli/*.c)
add_executable(mcaload_command ${command})
add_executable(mcaload::command ALIAS mcaload_command)
mcaload_strict_rules(mcaload_command)
target_link_libraries(mcaload_command PRIVATE mcaload_jobs mcaload_internals)
set_target_properties(mcaload_command PROPERTIES OUTPUT_NAME mcaload EXPORT_NAME command
  RUNTIME_OUTPUT_DIRECTORY "${MCALOAD_BUILD_BINDIR}")
set_property(SOURCE cli/version.c APPEND PROPERTY COMPILE_DEFINITIONS
  BUILD_TYPE="$<CONFIG>" BUILD_SANITIZE="${MCALOAD_SANITIZE}" BUILD_PREFIX="${CMAKE_INSTALL_PREFIX}"
  BUILD_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

# --explain prints entries of this page. It is compiled in, so that a command with no docs has it.
set(rules_page "${PROJECT_SOURCE_DIR}/docs/rules.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${rules_page}")
file(READ "${rules_page}" page)
string(REGEX REPLACE "\\[([^]]*)\\]\\([^)]*\\)" "\\1" page "${page}")
string(REPLACE "**" "" page "${page}")
string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
set(page_source "${CMAKE_CURRENT_BINARY_DIR}/explain_page.c")
file(CONFIGURE OUTPUT "${page_source}" CONTENT
  "#include \"cli/explain.h\"\nconst char explain_page[] = {${bytes} 0};\n")
target_sources(mcaload_command PRIVATE "${page_source}")

add_subdirectory(audit)
add_subdirectory(hosts/presets)
