# The presets are compiled in, so that a command that is moved or not installed still has them. They
# are tried in this order.
set(presets openmpi pmix prrte ucc ucx libibverbs hwloc slurm hdf5 cpython node)

set(texts "")
set(rows "")
foreach(name IN LISTS presets)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${name}.conf")
  file(READ "${name}.conf" bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(APPEND texts "static const char ${name}[] = {${bytes} 0};\n")
  string(APPEND rows "{\"${name}\", ${name}}, ")
endforeach()
set(source "${CMAKE_CURRENT_BINARY_DIR}/builtin.c")
file(CONFIGURE OUTPUT "${source}" CONTENT
  "#include \"hosts/presets/builtin.h\"\n${texts}const builtin_preset builtin_presets[] = {${rows}{0}};\n")
target_sources(mcaload_internals PRIVATE "${source}")
