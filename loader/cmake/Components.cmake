# mcaload_add_component(<framework> <name> SOURCES <file>... [OUTPUT_DIRECTORY <dir>])
#
# Makes the target mca_<framework>_<name>: a module with the file name that hosts look for, which
# exports only its entry table and may leave no symbol undefined.
function(mcaload_add_component framework name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "OUTPUT_DIRECTORY" "SOURCES")
  set(target mca_${framework}_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE mcaload::component)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX ".so"
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # Clang leaves a sanitizer's runtime to the executable.
  if(NOT MCALOAD_SANITIZE AND NOT "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS}" MATCHES "-fsanitize=")
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
  if(arg_OUTPUT_DIRECTORY)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${arg_OUTPUT_DIRECTORY}")
  endif()
endfunction()
