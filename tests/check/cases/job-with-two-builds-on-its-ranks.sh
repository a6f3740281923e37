# Each rank of a job finds another build of one library, and each is sound by itself.
#
# global: none note
# local: none note
# job: rank-mismatch

echo 'int pm_release(void) { return 1; }' | lib libpm.so.1
echo 'int pm_release(void) { return 2; }' | lib site/libpm.so.1
plugin pm lib/libpm.so.1 "$RPATH" <<'EOF'
int pm_release(void);
int mca_coll_pm_probe(void) { return !pm_release(); }
EOF
echo 'PMI_RANK=0 "$@"; PMI_RANK=1 LD_LIBRARY_PATH=lib/site "$@"' >job

safe local
