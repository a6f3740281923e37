# How mcaload's own targets are compiled. Nothing here is global, so a parent project is untouched.

# The build tree has the shape of an installed one: bin/, lib/ and lib/mcaload/.
set(MCALOAD_BUILD_BINDIR "${PROJECT_BINARY_DIR}/bin")
set(MCALOAD_BUILD_LIBDIR "${PROJECT_BINARY_DIR}/lib")

# The language level, sanitizers and ordinary warnings: enough for tests.
function(mcaload_basic_rules target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${MCALOAD_WERROR}>:-Werror>)
  if(MCALOAD_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${MCALOAD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=${MCALOAD_SANITIZE})
  endif()
endfunction()

# For what is shipped: strict warnings, and nothing exported unless a header says so.
function(mcaload_strict_rules target)
  mcaload_basic_rules(${target})
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE
    -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual
    -Wwrite-strings -Wformat=2 -Wundef -Wvla)
endfunction()
