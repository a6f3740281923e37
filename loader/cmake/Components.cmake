# Functions for projects that use mcaload, through find_package() or add_subdirectory().
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# mcaload_add_component(<framework> <name> SOURCES <file>... [OUTPUT_DIRECTORY <dir>])
#
# Makes the target mca_<framework>_<name>: a module with the file name that hosts look for, which
# exports only its entry table and may leave no symbol undefined.
function(mcaload_add_component framework name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "OUTPUT_DIRECTORY" "SOURCES")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_SOURCES)
    message(FATAL_ERROR "Write mcaload_add_component(<framework> <name> SOURCES <file>... "
                        "[OUTPUT_DIRECTORY <dir>]).")
  endif()
  if(NOT "${framework}/${name}" MATCHES "^[A-Za-z0-9]+/[A-Za-z0-9_]+$")
    message(FATAL_ERROR "Cannot name a component ${framework}/${name}. A framework's name has "
                        "letters and digits; a component's may have underscores too.")
  endif()

  set(target mca_${framework}_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES mcaload::component)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX ".so" DEBUG_POSTFIX ""
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(arg_OUTPUT_DIRECTORY)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${arg_OUTPUT_DIRECTORY}")
  endif()

  # Hidden visibility alone still exports what comes from static libraries and std:: templates.
  # --no-undefined-version fails the link if MCALOAD_ENTRY is missing or has other names.
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports.map")
  file(CONFIGURE OUTPUT "${exports}"
    CONTENT "{ global: mcaload_entry_${framework}_${name}; local: *; };\n")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${exports}")
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}" LINKER:--no-undefined-version)

  # Clang leaves a sanitizer's runtime to the executable, so those builds do without -z defs.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  get_directory_property(flags COMPILE_OPTIONS)
  list(APPEND flags ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}
                    ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}})
  if(NOT MCALOAD_SANITIZE AND NOT flags MATCHES "-fsanitize=")
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
endfunction()

# mcaload_add_check(<test name> <path>... [<option of mcaload --check>...])
#
# Adds a CTest test that runs `mcaload --check` with those arguments, which may hold generator
# expressions. Relative paths start at the current binary directory.
function(mcaload_add_check name first_argument)
  add_test(NAME "${name}"
    COMMAND "$<TARGET_FILE:mcaload::command>" --check "${first_argument}" ${ARGN})
endfunction()

# mcaload_install_index(<directory> [COMPONENT <install component>])
#
# Runs `mcaload --write-index` at install time. Call it after every install() into that directory,
# which is relative to the prefix unless it is absolute.
function(mcaload_install_index directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "COMPONENT" "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Write mcaload_install_index(<directory> [COMPONENT <install component>]).")
  endif()
  if(CMAKE_CROSSCOMPILING)
    message(STATUS "Cross-compiling: run mcaload --write-index on ${directory} on the target")
    return()
  endif()
  if(arg_COMPONENT)
    set(component COMPONENT "${arg_COMPONENT}")
  else()
    set(component "")
  endif()
  string(CONFIGURE [=[
    set(mcaload_directory [[@directory@]])
    if(NOT IS_ABSOLUTE "${mcaload_directory}")
      set(mcaload_directory "${CMAKE_INSTALL_PREFIX}/${mcaload_directory}")
    endif()
    message(STATUS "Indexing: $ENV{DESTDIR}${mcaload_directory}")
    execute_process(COMMAND [[$<TARGET_FILE:mcaload::command>]]
      --write-index "$ENV{DESTDIR}${mcaload_directory}" OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${mcaload_directory}/mcaload.index")
  ]=] code @ONLY)
  install(CODE "${code}" ${component})
endfunction()

cmake_policy(POP)
