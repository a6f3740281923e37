# A packager took a DT_NEEDED entry out of a plugin, and left the versions that it asks of that
# library. ld.so fails an assertion, which ends the process.
#
# rules: corrupt-file
# names: mca_coll_p.so libv.so
# global: error
# local: error
# namespace: error

echo 'V1 { global: value; };' >map
echo 'int value(void) { return 0; }' | lib libv.so -Wl,--version-script=map
echo 'int value(void); int mca_coll_p_probe(void) { return value(); }' | plugin p lib/libv.so "$RPATH"
# The first dynamic entry becomes a DT_DEBUG.
dynamic=$(readelf -lW plugins/mca_coll_p.so | awk '$1 == "DYNAMIC" { print $2 }')
printf '\25' | dd of=plugins/mca_coll_p.so bs=1 seek=$((dynamic)) conv=notrunc status=none

bites local 'exit status 127'
