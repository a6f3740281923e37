# A starting point for a component: `starter`, of the framework `example`. Replace those two words
# in every file, and interface.h with the framework's own header.
cmake_minimum_required(VERSION 3.20)
project(starter C)
find_package(mcaload 0.3 REQUIRED)
include(GNUInstallDirs)

set(components "${PROJECT_BINARY_DIR}/components")
mcaload_add_component(example starter SOURCES component.c OUTPUT_DIRECTORY "${components}")
install(TARGETS mca_example_starter LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/mcaload")

enable_testing()
add_executable(starter_test test.c)
target_link_libraries(starter_test PRIVATE mcaload::mcaload)
add_test(NAME works COMMAND starter_test "${components}")
add_test(NAME loads COMMAND mcaload::command --load example --path "${components}")
mcaload_add_check(binds "${components}" --strict)
