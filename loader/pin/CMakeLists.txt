# The command reads pins and identifies files with the library's own code.
target_sources(mcaload_internals PRIVATE format.c identity.c)

# It runs inside ld.so's hooks with no C library, so nothing may call a run-time support library.
set(MCALOAD_SANITIZE "")
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(mcaload_pin MODULE ${sources})
mcaload_strict_rules(mcaload_pin)
target_include_directories(mcaload_pin PRIVATE ..)
target_compile_options(mcaload_pin PRIVATE
  -ffreestanding -fno-stack-protector -fno-sanitize=all -fno-lto -U_FORTIFY_SOURCE)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(mcaload_pin PRIVATE -nostdlib -fno-sanitize=all
  LINKER:-z,defs,-z,now,-z,relro,-z,noexecstack "LINKER:--version-script=${exports}")
set_target_properties(mcaload_pin PROPERTIES OUTPUT_NAME mcaload-pin LINK_DEPENDS "${exports}"
  LIBRARY_OUTPUT_DIRECTORY "${MCALOAD_BUILD_LIBDIR}")
add_dependencies(mcaload_command mcaload_pin)
install(TARGETS mcaload_pin LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
