# The host has no sanitizer, whose library would come first in every scope.
add_executable(pin_host host.c)
target_link_libraries(pin_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(pin_host mcaload_pin)

add_executable(pin_identify identify.c ../../loader/audit/pin/build.c)
target_include_directories(pin_identify PRIVATE ../../loader)

add_tests_in(pin mcaload_internals)
