# `cpack` makes the .deb packages, and `cpack --config CPackSourceConfig.cmake` the source tarball.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The mcaload project")
set(CPACK_PACKAGE_CONTACT "The mcaload project" CACHE STRING "The Maintainer of the .deb packages")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# The MPI layer is a package of its own, so that the main one does not pull in an MPI library.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL mcaload)
if(TARGET mcaload_mpi)
  list(APPEND CPACK_COMPONENTS_ALL mcaload-mpi)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${MCALOAD_BUILD_LIBDIR}")

set(CPACK_DEBIAN_MCALOAD_PACKAGE_NAME mcaload)
set(CPACK_DEBIAN_MCALOAD_DESCRIPTION
  "The mcaload command, the libraries, pins, the coll components, headers and CMake files.")
# libelf, Capstone and Jansson are opened at run time, where dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_MCALOAD_PACKAGE_DEPENDS
  "libelf1 | libelf1t64, libcapstone${MCALOAD_CAPSTONE_MAJOR}, libjansson4")

set(CPACK_DEBIAN_MCALOAD-MPI_PACKAGE_NAME mcaload-mpi)
set(CPACK_DEBIAN_MCALOAD-MPI_DESCRIPTION
  "The layer that serves an MPI program's collectives from mcaload's coll components.")
set(CPACK_DEBIAN_MCALOAD-MPI_PACKAGE_DEPENDS "mcaload (= ${PROJECT_VERSION})")

# CPack's own shlibs file would come with a warning for each component, which has no soname.
function(mcaload_describe_libraries package)
  set(folder "${PROJECT_BINARY_DIR}/package/${package}")
  list(TRANSFORM ARGN APPEND " 0 ${package} (>= ${PROJECT_VERSION})\n" OUTPUT_VARIABLE lines)
  file(WRITE "${folder}/shlibs" ${lines})
  file(WRITE "${folder}/triggers" "activate-noawait ldconfig\n")
  string(TOUPPER ${package} name)
  set(CPACK_DEBIAN_${name}_PACKAGE_CONTROL_EXTRA "${folder}/shlibs;${folder}/triggers" PARENT_SCOPE)
endfunction()
mcaload_describe_libraries(mcaload libmcaload libmcaload-coll)
mcaload_describe_libraries(mcaload-mpi libmcaload-mpi)

# Only the project's own top-level names go in, whatever else lies in the checkout.
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME "mcaload-${PROJECT_VERSION}")
set(shipped CMakeLists.txt CMakePresets.json LICENSE README.md bootstrap components docs include
  loader tests .ci .clang-format .clang-tidy .gitignore)
list(JOIN shipped " " shipped_words)
configure_file(loader/cmake/StageSources.cmake.in package/StageSources.cmake @ONLY)
set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_BINARY_DIR}/package/StageSources.cmake")

include(CPack)
