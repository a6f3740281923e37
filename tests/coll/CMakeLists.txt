find_package(Threads REQUIRED)

add_library(coll_test_support STATIC job.c reference.c)
mcaload_basic_rules(coll_test_support)
target_link_libraries(coll_test_support PUBLIC test_support mcaload::coll Threads::Threads)
add_dependencies(coll_test_support mcaload_coll_example)
add_tests_in(coll coll_test_support)
add_dependencies(coll_package_test mcaload_coll_example mcaload_command)

foreach(name moody vendor)
  mcaload_add_component(coll ${name} SOURCES ${name}.c
    OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/components")
  mcaload_basic_rules(mca_coll_${name})
  add_dependencies(coll_test_support mca_coll_${name})
endforeach()

# Packaged programs cannot run under a sanitizer, whose allocator also hides growth.
label_tests(release coll/ucc coll/package coll/mpi_fortran)
label_tests(threads coll/vendor coll/checks coll/rules)

if(TARGET mcaload_mpi)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(coll_mpi_program mpi_program.c mpi_results.c mpi_lifetimes.c mpi_resources.c
    mpi_errors.c mpi_sessions.c)
  add_executable(coll_mpi_host mpi_host.c)
  target_link_libraries(coll_mpi_host PRIVATE mcaload::mpi)
  foreach(program coll_mpi_program coll_mpi_host)
    mcaload_basic_rules(${program})
    target_link_libraries(${program} PRIVATE MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})
    foreach(test mpi mpi_fortran mpi_neighbours ucc)
      add_dependencies(coll_${test}_test ${program} mca_coll_vendor mca_coll_moody)
    endforeach()
  endforeach()
  add_dependencies(coll_package_test mcaload_mpi)
endif()
