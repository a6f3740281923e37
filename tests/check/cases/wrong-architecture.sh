# The directory holds a plugin for another machine and one of another ELF class (headers patched
# here); for the first, dlerror claims the file does not exist.
#
# rules: wrong-architecture
# names: mca_coll_foreign.so mca_coll_narrow.so
# global: error
# local: error
# namespace: error

plugin native <<'EOF'
int mca_coll_native_probe(void) { return 0; }
EOF
plugin foreign <<'EOF'
int mca_coll_foreign_probe(void) { return 0; }
EOF
plugin narrow <<'EOF'
int mca_coll_narrow_probe(void) { return 0; }
EOF
# e_machine = EM_S390, and EI_CLASS = ELFCLASS32
printf '\026\000' | dd of=plugins/mca_coll_foreign.so bs=1 seek=18 conv=notrunc 2>/dev/null
printf '\001' | dd of=plugins/mca_coll_narrow.so bs=1 seek=4 conv=notrunc 2>/dev/null

bites local 'No such file'
bites local 'wrong ELF class'
