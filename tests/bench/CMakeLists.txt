# Benchmarks are not tests: each is a script, and `cmake --build <dir> --target benchmarks` builds
# the programs that they need.
add_custom_target(benchmarks)
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}" EXCLUDE_FROM_ALL)
endforeach()
