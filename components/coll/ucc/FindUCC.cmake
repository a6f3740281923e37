# Finds UCC, first under UCC_ROOT, and makes the target UCC::UCC.
find_path(UCC_INCLUDE_DIR ucc/api/ucc.h)
find_library(UCC_LIBRARY ucc)
mark_as_advanced(UCC_INCLUDE_DIR UCC_LIBRARY)

if(UCC_INCLUDE_DIR)
  file(STRINGS "${UCC_INCLUDE_DIR}/ucc/api/ucc_version.h" UCC_VERSION REGEX "define UCC_VERSION_STRING")
  string(REGEX MATCH "[0-9][0-9.]*" UCC_VERSION "${UCC_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(UCC REQUIRED_VARS UCC_LIBRARY UCC_INCLUDE_DIR
  VERSION_VAR UCC_VERSION REASON_FAILURE_MESSAGE "mca_coll_ucc.so will not be built. Set UCC_ROOT.")

if(UCC_FOUND AND NOT TARGET UCC::UCC)
  add_library(UCC::UCC UNKNOWN IMPORTED)
  set_target_properties(UCC::UCC PROPERTIES
    IMPORTED_LOCATION "${UCC_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${UCC_INCLUDE_DIR}")
endif()
