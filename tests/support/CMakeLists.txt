add_script_program(failing_script "${CMAKE_CURRENT_SOURCE_DIR}/failing.sh")
mcaload_basic_rules(failing_script)
add_script_program(skipping "${CMAKE_CURRENT_SOURCE_DIR}/skipping.sh")
target_sources(skipping PRIVATE skipping.c)
mcaload_basic_rules(skipping)

add_tests_in(support)
add_dependencies(support_script_test failing_script)
add_dependencies(support_skips_test skipping)
