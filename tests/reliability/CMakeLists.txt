add_tests_in(reliability mcaload_internals)
target_link_options(reliability_allocation_test PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free)
label_tests(release reliability/hash_limits)
