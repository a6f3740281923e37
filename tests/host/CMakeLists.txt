# The host API, against real components. The tests of --list and --params use these too.
find_package(Threads REQUIRED)
set(puppet "${PROJECT_SOURCE_DIR}/tests/fixtures/host/puppet.c")

# Makes <folder>/mca_<framework>_<name>.so; further arguments are definitions.
function(add_puppet folder framework name priority)
  set(target puppet_${folder}_${framework}_${name})
  add_library(${target} MODULE "${puppet}")
  mcaload_basic_rules(${target})
  target_link_libraries(${target} PRIVATE mcaload::component)
  target_compile_definitions(${target} PRIVATE
    FRAMEWORK=${framework} NAME=${name} PRIORITY=${priority} ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME mca_${framework}_${name}
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
endfunction()

add_puppet(stock coll tuned 50)
add_puppet(stock coll han 30)
add_puppet(stock coll sm 30)
add_puppet(stock coll basic 10)
add_puppet(stock coll ml 0)
add_puppet(stock btl shared_memory 20)
add_puppet(newer coll han 30 RELEASE="2.0")
add_puppet(newer coll sm 30 INTERFACE=2)
add_puppet(stack coll han 50 REQUIRES=btl)
add_puppet(stack coll ml 30 REQUIRES=topo)
add_puppet(stack coll basic 10)
add_puppet(stack btl ucx 40 REQUIRES=topo)
add_puppet(stack topo fine 50)
add_puppet(stack topo flat 10)
add_puppet(loop topo back 5 REQUIRES=coll)

add_library(host_harness STATIC harness.c ranks.c "${puppet}")
mcaload_basic_rules(host_harness)
target_compile_definitions(host_harness PRIVATE FRAMEWORK=coll NAME=sm PRIORITY=70 BUILT_IN)
target_include_directories(host_harness PUBLIC "${PROJECT_SOURCE_DIR}/tests/fixtures/host")
target_link_libraries(host_harness PUBLIC test_support mcaload::component Threads::Threads)

add_tests_in(host host_harness mcaload::mcaload)
target_link_libraries(host_memory_test PRIVATE mcaload_internals)
target_link_options(host_memory_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc)
