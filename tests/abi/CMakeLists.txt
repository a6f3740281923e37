add_library(abi_layout OBJECT layout.c)
mcaload_basic_rules(abi_layout)
target_link_libraries(abi_layout PRIVATE mcaload::component)

# Tests of the headers' macros compile this source again, in other ways.
mcaload_add_component(pin reference SOURCES reference.c OUTPUT_DIRECTORY current)
mcaload_basic_rules(mca_pin_reference)
add_executable(abi_host host.c)
mcaload_basic_rules(abi_host)
target_link_libraries(abi_host PRIVATE mcaload::mcaload)

add_tests_in(abi)
add_dependencies(abi_abidiff_test mcaload mcaload_coll)
add_dependencies(abi_frozen_test abi_host mcaload_command)
add_dependencies(abi_frozen_0_2_test mcaload mcaload_command)
add_dependencies(abi_coll_test mcaload_coll_example)
add_dependencies(abi_frozen_0_3_test mcaload mcaload_command)
