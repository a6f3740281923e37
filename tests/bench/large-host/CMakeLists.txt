add_executable(bench_large_host host.c)
mcaload_basic_rules(bench_large_host)
target_link_libraries(bench_large_host PRIVATE ${CMAKE_DL_LIBS} mcaload)
add_dependencies(benchmarks bench_large_host)
