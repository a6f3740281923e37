# The hosts that the tests drive. They need nothing but libmcaload, so that the trials can build
# them for other loaders and machines.
find_package(Threads REQUIRED)
foreach(host scripted_host boundary_host comparing_host)
  add_executable(${host} fixtures/${host}.c)
  mcaload_basic_rules(${host})
  set_target_properties(${host} PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(${host} PRIVATE mcaload Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_sources(scripted_host PRIVATE fixtures/lasting_steps.c)

add_tests_in(isolation mcaload::component)
label_tests(threads isolation/nested isolation/manifest isolation/restraint)
label_tests(release isolation/hooks isolation/restraint)
