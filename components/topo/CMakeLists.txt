# The components of the topo framework. libmcaload-coll declares it, since coll's ml requires it.
function(add_topo_component name)
  mcaload_add_component(topo ${name} SOURCES ${name}.c
    OUTPUT_DIRECTORY "${MCALOAD_BUILD_LIBDIR}/mcaload")
  mcaload_strict_rules(mca_topo_${name})
  target_compile_definitions(mca_topo_${name} PRIVATE TOPO_RELEASE="${PROJECT_VERSION}")
  add_dependencies(mca_coll_ml mca_topo_${name})
  install(TARGETS mca_topo_${name} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/mcaload")
endfunction()

add_topo_component(plain)

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(HWLOC IMPORTED_TARGET hwloc>=2.1)
endif()
if(HWLOC_FOUND)
  add_topo_component(hwloc)
  target_link_libraries(mca_topo_hwloc PRIVATE PkgConfig::HWLOC)
  set_target_properties(mca_topo_hwloc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
else()
  message(STATUS "No hwloc: mca_topo_hwloc.so will not be built")
endif()
