add_executable(disasm_ask ask.c)
mcaload_basic_rules(disasm_ask)
target_link_libraries(disasm_ask PRIVATE mcaload_internals)
set_target_properties(disasm_ask PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/disasm")

add_tests_in(disasm)
