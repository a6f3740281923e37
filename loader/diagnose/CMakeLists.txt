# Only the command diagnoses jobs, so the library carries none of this.
file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(mcaload_command PRIVATE ${sources})
