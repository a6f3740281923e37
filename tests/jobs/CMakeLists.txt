find_package(Threads REQUIRED)

# The host has no sanitizer, whose library would come first in every scope.
add_executable(jobs_host fixtures/host.c)
target_compile_definitions(jobs_host PRIVATE _GNU_SOURCE)
target_link_libraries(jobs_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_tests_in(jobs)

foreach(fixture catcher terminal)
  add_executable(jobs_${fixture} fixtures/${fixture}.c)
  target_compile_definitions(jobs_${fixture} PRIVATE _GNU_SOURCE)
endforeach()
