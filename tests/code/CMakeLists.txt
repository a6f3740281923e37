add_executable(code_ask ask.c)
mcaload_basic_rules(code_ask)
target_link_libraries(code_ask PRIVATE mcaload_internals)
set_target_properties(code_ask PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/code")

add_tests_in(code)
