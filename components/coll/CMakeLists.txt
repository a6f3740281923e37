# The collective framework. It sees mcaload as any other host does: through include/ alone.
find_package(Threads REQUIRED)

# A short collective crosses a dozen files, and inlining across them saves it up to a tenth.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline LANGUAGES C)
list(REMOVE_ITEM CMAKE_C_COMPILE_OPTIONS_IPO -fno-fat-lto-objects) # a default that clang-tidy refuses

function(coll_rules target)
  mcaload_strict_rules(${target})
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${can_inline}
    INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO ${can_inline})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# A shared library from the sources of `folder`, exporting what its exports.map lists.
function(add_coll_library target file_name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map")
  add_library(${target} SHARED ${sources})
  coll_rules(${target})
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name} LINK_DEPENDS "${exports}"
    VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH "$ORIGIN" BUILD_RPATH_USE_ORIGIN ON
    LIBRARY_OUTPUT_DIRECTORY "${MCALOAD_BUILD_LIBDIR}")
endfunction()

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(mcaload_coll_common STATIC ${sources})
coll_rules(mcaload_coll_common)
target_link_libraries(mcaload_coll_common PRIVATE mcaload::component Threads::Threads)

add_coll_library(mcaload_coll mcaload-coll base)
add_library(mcaload::coll ALIAS mcaload_coll)
set_target_properties(mcaload_coll PROPERTIES EXPORT_NAME coll)
target_link_libraries(mcaload_coll
  PUBLIC mcaload::mcaload PRIVATE $<BUILD_INTERFACE:mcaload_coll_common>)
set_source_files_properties(base/combine.c PROPERTIES
  COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math;$<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>")
install(TARGETS mcaload_coll EXPORT mcaloadTargets LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")

# The library declares both frameworks, and these links show that to the command.
file(MAKE_DIRECTORY "${MCALOAD_BUILD_LIBDIR}/mcaload")
foreach(framework coll topo)
  set(link "${MCALOAD_BUILD_LIBDIR}/mcaload/mca_${framework}.framework")
  file(CREATE_LINK ../libmcaload-coll.so.0 "${link}" SYMBOLIC)
  install(FILES "${link}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/mcaload")
endforeach()

function(add_coll_component name package)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  mcaload_add_component(coll ${name} SOURCES ${sources}
    OUTPUT_DIRECTORY "${MCALOAD_BUILD_LIBDIR}/mcaload")
  coll_rules(mca_coll_${name})
  target_compile_definitions(mca_coll_${name} PRIVATE COLL_RELEASE="${PROJECT_VERSION}")
  target_link_libraries(mca_coll_${name} PRIVATE mcaload_coll_common)
  add_dependencies(mcaload_coll mca_coll_${name})
  install(TARGETS mca_coll_${name}
    LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/mcaload" COMPONENT ${package})
endfunction()

foreach(name basic tuned sm ml)
  add_coll_component(${name} mcaload)
endforeach()

# -DUCC_ROOT=<prefix> says where to look, and -DCMAKE_DISABLE_FIND_PACKAGE_UCC=ON skips this.
# In early releases each rank of an allreduce adds in another order, and so rounds differently.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/ucc")
find_package(UCC 1.8 MODULE)
if(UCC_FOUND)
  add_coll_component(ucc mcaload-ucc)
  target_link_libraries(mca_coll_ucc PRIVATE UCC::UCC Threads::Threads)
  set_target_properties(mca_coll_ucc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

add_executable(mcaload_coll_example example/example.c)
mcaload_strict_rules(mcaload_coll_example)
target_link_libraries(mcaload_coll_example PRIVATE mcaload::coll Threads::Threads)
set_target_properties(mcaload_coll_example PROPERTIES OUTPUT_NAME mcaload-coll-example
  RUNTIME_OUTPUT_DIRECTORY "${MCALOAD_BUILD_BINDIR}")

# -DMPI_C_COMPILER=... chooses among libraries, and -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON skips this.
find_package(MPI 3.0 COMPONENTS C)
if(MPI_C_FOUND)
  add_coll_library(mcaload_mpi mcaload-mpi mpi)
  target_sources(mcaload_mpi PRIVATE base/message.c)
  add_library(mcaload::mpi ALIAS mcaload_mpi)
  target_link_libraries(mcaload_mpi PUBLIC mcaload::coll
    PRIVATE MPI::MPI_C $<BUILD_INTERFACE:mcaload_coll_common> ${CMAKE_DL_LIBS})
  # Users get the MPI library that the layer was built for: a search of theirs could find another.
  target_link_libraries(mcaload_mpi INTERFACE ${MPI_C_LIBRARIES})
  target_include_directories(mcaload_mpi SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
  # Keeps the directory of an MPI library that is outside the system's search path.
  set_target_properties(mcaload_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON EXPORT_NAME mpi)
  # A component of its own, so that the main package does not depend on MPI.
  install(TARGETS mcaload_mpi EXPORT mcaloadMpiTargets
    LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT mcaload-mpi)
  install(EXPORT mcaloadMpiTargets NAMESPACE mcaload:: COMPONENT mcaload-mpi
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/mcaload")
else()
  message(STATUS "No MPI library: libmcaload-mpi.so will not be built")
endif()
