add_executable(bench_parse parse.c)
mcaload_basic_rules(bench_parse)
target_link_libraries(bench_parse PRIVATE jansson)
add_dependencies(benchmarks bench_parse)
