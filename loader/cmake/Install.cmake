# What `cmake --install` puts where. Every file finds the others by a relative path, so the tree
# may be moved. components/coll installs its own libraries.
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/mcaload")

install(TARGETS mcaload mcaload_component mcaload_command EXPORT mcaloadTargets)
install(DIRECTORY include/mcaload TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
install(FILES docs/mcaload.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES docs/mcaload.bash RENAME mcaload
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
# CMAKE_INSTALL_DOCDIR would be a parent project's.
set(doc_dir "${CMAKE_INSTALL_DATAROOTDIR}/doc/mcaload")
if(MCALOAD_IS_TOP_LEVEL)
  set(doc_dir "${CMAKE_INSTALL_DOCDIR}")
endif()
install(FILES LICENSE DESTINATION "${doc_dir}" RENAME copyright)
install(DIRECTORY docs/ DESTINATION "${doc_dir}" FILES_MATCHING PATTERN "*.md" PATTERN demo EXCLUDE
  PATTERN template EXCLUDE)
install(DIRECTORY docs/template DESTINATION "${CMAKE_INSTALL_DATADIR}/mcaload")

install(EXPORT mcaloadTargets NAMESPACE mcaload:: DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/mcaloadConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES loader/cmake/mcaloadConfig.cmake loader/cmake/Components.cmake
  "${PROJECT_BINARY_DIR}/package/mcaloadConfigVersion.cmake" DESTINATION "${package_dir}")

# A directory that was given as an absolute path stays one, and then the tree cannot move.
if(IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
  set(pc_prefix "${CMAKE_INSTALL_PREFIX}")
else()
  file(RELATIVE_PATH up "/prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /prefix)
  string(REGEX REPLACE "/$" "" pc_prefix "\${pcfiledir}/${up}")
endif()
set(base "\${prefix}")
cmake_path(APPEND base "${CMAKE_INSTALL_LIBDIR}" OUTPUT_VARIABLE pc_libdir)
cmake_path(APPEND base "${CMAKE_INSTALL_INCLUDEDIR}" OUTPUT_VARIABLE pc_includedir)
cmake_path(APPEND base "${CMAKE_INSTALL_DATADIR}" OUTPUT_VARIABLE pc_datadir)
foreach(name mcaload mcaload-coll)
  configure_file(loader/cmake/${name}.pc.in package/${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/package/${name}.pc"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()
