# The recorder that `mcaload --run` puts into LD_AUDIT. It links nothing, not even libc, so one build
# loads under every glibc, and it is never sanitized.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(mcaload_watch MODULE ${sources}
  ../pin/kernel.c ../pin/restart.c ../pin/start.c ../pin/tables.c)
set(MCALOAD_SANITIZE "")
mcaload_strict_rules(mcaload_watch)
target_include_directories(mcaload_watch PRIVATE ..)
target_compile_options(mcaload_watch PRIVATE
  -ffreestanding -fno-stack-protector -fno-sanitize=all -fno-lto -U_FORTIFY_SOURCE)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" OR CMAKE_C_LIBRARY_ARCHITECTURE MATCHES "^aarch64")
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mno-outline-atomics MCALOAD_HAS_INLINE_ATOMICS)
  target_compile_options(mcaload_watch PRIVATE
    $<$<BOOL:${MCALOAD_HAS_INLINE_ATOMICS}>:-mno-outline-atomics>)
endif()
target_link_options(mcaload_watch PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs)
set_target_properties(mcaload_watch PROPERTIES OUTPUT_NAME mcaload-watch
  LIBRARY_OUTPUT_DIRECTORY "${MCALOAD_BUILD_LIBDIR}")
add_dependencies(mcaload_command mcaload_watch)
install(TARGETS mcaload_watch LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
