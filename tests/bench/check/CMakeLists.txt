add_executable(bench_measure measure.c)
mcaload_basic_rules(bench_measure)
add_dependencies(benchmarks bench_measure)
