# The command counts seccomp filters, reads pins and identifies files with the auditors' own code.
target_sources(mcaload_jobs PRIVATE filters.c)
target_sources(mcaload_internals PRIVATE pin/format.c pin/build.c)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" OR CMAKE_C_LIBRARY_ARCHITECTURE MATCHES "^aarch64")
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mno-outline-atomics MCALOAD_HAS_INLINE_ATOMICS)
endif()

# libmcaload-NAME.so is this folder's runtime and the client in NAME/. An auditor runs inside ld.so's
# hooks and links nothing, not even libc, so one build loads under every glibc. It is never sanitized.
function(add_auditor name)
  set(target mcaload_${name})
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/${name}/exports.map")
  set(MCALOAD_SANITIZE "")
  file(GLOB sources CONFIGURE_DEPENDS *.c ${name}/*.c)
  add_library(${target} MODULE ${sources})
  mcaload_strict_rules(${target})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/loader")
  target_compile_options(${target} PRIVATE
    -ffreestanding -fno-stack-protector -fno-sanitize=all -fno-lto -U_FORTIFY_SOURCE
    $<$<BOOL:${MCALOAD_HAS_INLINE_ATOMICS}>:-mno-outline-atomics>)
  # The auditors know each other by their sonames.
  target_link_options(${target} PRIVATE -nostdlib -fno-sanitize=all
    LINKER:-z,defs,-z,now,-z,relro,-z,noexecstack,-soname,libmcaload-${name}.so
    "LINKER:--version-script=${exports}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME mcaload-${name} LINK_DEPENDS "${exports}"
    LIBRARY_OUTPUT_DIRECTORY "${MCALOAD_BUILD_LIBDIR}")
  add_dependencies(mcaload_command ${target})
  install(TARGETS ${target} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endfunction()

# The library's dlopen and dlclose must end in a jump, whatever the build type.
set_property(SOURCE pin/steer.c APPEND PROPERTY COMPILE_OPTIONS -O2)

add_auditor(pin)
add_auditor(watch)
