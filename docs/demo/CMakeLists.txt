# The programs of ./run. The plugins are built carelessly on purpose, with every symbol exported,
# and without sanitizers, which would catch the crash.
set(stage "${PROJECT_BINARY_DIR}/demo")

add_library(demo_vendor SHARED vendor_stand_in.c)
# With a lazy call alone, ml would be unloaded before the binding is made, and the bug would hide.
target_link_options(demo_vendor PRIVATE LINKER:-z,now)
set_target_properties(demo_vendor PROPERTIES OUTPUT_NAME hcoll SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${stage}/vendor")
# Clang would otherwise inline the helper into its caller.
target_compile_options(demo_vendor PRIVATE -O0)

foreach(name hcoll ml)
  add_library(demo_${name} MODULE ${name}.c)
  target_link_libraries(demo_${name} PRIVATE mcaload::component)
  set_target_properties(demo_${name} PROPERTIES PREFIX "" OUTPUT_NAME mca_coll_${name}
    LIBRARY_OUTPUT_DIRECTORY "${stage}/plugins")
endforeach()
target_link_libraries(demo_hcoll PRIVATE demo_vendor)

add_executable(demo_naive_host naive_host.c)
target_link_libraries(demo_naive_host PRIVATE mcaload::component ${CMAKE_DL_LIBS})
set_target_properties(demo_naive_host PROPERTIES OUTPUT_NAME naive-host
  RUNTIME_OUTPUT_DIRECTORY "${stage}")

add_executable(demo_host host.c)
mcaload_strict_rules(demo_host)
target_link_libraries(demo_host PRIVATE mcaload::mcaload)
set_target_properties(demo_host PROPERTIES OUTPUT_NAME mcaload-host
  RUNTIME_OUTPUT_DIRECTORY "${stage}")

add_custom_target(demo_programs)
add_dependencies(demo_programs
  demo_hcoll demo_ml demo_naive_host demo_host mcaload_command mcaload_coll_example)
