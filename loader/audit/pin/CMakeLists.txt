# The command reads pins and identifies files with the library's own code.
target_sources(mcaload_internals PRIVATE format.c build.c)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_auditor(pin ${sources})
