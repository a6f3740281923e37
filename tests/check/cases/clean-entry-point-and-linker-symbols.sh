# Both plugins export one dlsym-only entry name and the linker's _end, and have a weak reference
# that nothing defines.
#
# global: none note
# local: none note
# namespace: none note

plugin a <<'EOF'
extern char _end[];
int component_entry(void) { return 0; }
extern int optional_tracer(void) __attribute__((weak));
int mca_coll_a_probe(void) { return optional_tracer != 0; }
char *mca_coll_a_end(void) { return _end; }
EOF
plugin b <<'EOF'
extern char _end[];
int component_entry(void) { return 0; }
extern int optional_tracer(void) __attribute__((weak));
int mca_coll_b_probe(void) { return optional_tracer != 0; }
char *mca_coll_b_end(void) { return _end; }
EOF

safe global
safe local
