# A job's LD_LIBRARY_PATH leads to another build of the library that a plugin's RUNPATH names.
#
# global: none note
# local: none note
# job: library-path

echo 'int pm_release(void) { return 1; }' | lib libpm.so.1
echo 'int pm_release(void) { return 2; }' | lib site/libpm.so.1
plugin pm lib/libpm.so.1 "$RPATH" <<'EOF'
int pm_release(void);
int mca_coll_pm_probe(void) { return pm_release() != 1; }
EOF
echo 'LD_LIBRARY_PATH=lib/site "$@"' >job

safe local
LD_LIBRARY_PATH=lib/site bites local 'wrong answer'
