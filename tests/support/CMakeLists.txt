add_script_program(failing_script "${CMAKE_CURRENT_SOURCE_DIR}/failing.sh")
mcaload_basic_rules(failing_script)
add_tests_in(support)
add_dependencies(support_script_test failing_script)
