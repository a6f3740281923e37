# find_package(mcaload) gives the targets mcaload::mcaload, mcaload::component, mcaload::coll and
# mcaload::command, and the functions mcaload_add_component() and mcaload_add_check(). Where the MPI
# layer is installed it gives mcaload::mpi too, and `COMPONENTS mpi` insists on that.
if(CMAKE_VERSION VERSION_LESS 3.20)
  set(mcaload_FOUND FALSE)
  set(mcaload_NOT_FOUND_MESSAGE "mcaload needs CMake 3.20 or later; pkg-config works with any.")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/mcaloadTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Components.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/mcaloadMpiTargets.cmake" OPTIONAL)

if(TARGET mcaload::mpi)
  set(mcaload_mpi_FOUND TRUE)
elseif(mcaload_FIND_REQUIRED_mpi)
  set(mcaload_FOUND FALSE)
  set(mcaload_NOT_FOUND_MESSAGE
    "This mcaload has no MPI layer. Install mcaload-mpi, or build mcaload where CMake finds MPI.")
endif()
