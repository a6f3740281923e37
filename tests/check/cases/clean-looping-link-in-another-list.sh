# A looping link ends the RPATH of the library that asks, and ld.so goes on with the plugin's.
#
# global: none note
# local: none note
# namespace: none note

echo 'int value(void) { return 0; }' | lib libv.so
mkdir lib/loop
ln -s libv.so lib/loop/libv.so
echo 'int value(void); int middle(void) { return value(); }' |
    lib libmiddle.so lib/libv.so -Wl,-rpath,"$PWD/lib/loop",--disable-new-dtags
echo 'int middle(void); int mca_coll_p_probe(void) { return middle(); }' |
    plugin p lib/libmiddle.so "$RPATH" -Wl,--disable-new-dtags

safe local
