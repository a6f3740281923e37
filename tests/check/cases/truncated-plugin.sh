# A partly copied plugin has intact headers but segments past the end of the file, so dlopen kills
# the process instead of returning an error.
#
# rules: corrupt-file
# names: mca_coll_cut.so
# global: error
# local: error
# namespace: error

plugin whole <<'EOF'
int mca_coll_whole_probe(void) { return 0; }
EOF
plugin cut <<'EOF'
int mca_coll_cut_probe(void) { return 0; }
EOF
dd if=plugins/mca_coll_cut.so of=cut.tmp bs=4096 count=1 2>/dev/null
mv cut.tmp plugins/mca_coll_cut.so

bites local 'killed by signal 7'
