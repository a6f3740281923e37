# The recorder that `mcaload --run` puts into LD_AUDIT.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_auditor(watch ${sources})
