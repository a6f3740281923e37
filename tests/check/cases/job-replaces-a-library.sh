# A library is upgraded after a process of the job has loaded it.
#
# global: none note
# local: none note
# job: changed-file

echo 'int pm_release(void) { return 1; }' | lib libpm.so.1 -Wl,--build-id
echo 'int pm_release(void) { return 2; }' | lib new/libpm.so.1 -Wl,--build-id
plugin pm lib/libpm.so.1 "$RPATH" <<'EOF'
int pm_release(void);
int mca_coll_pm_probe(void) { return pm_release() != 1; }
EOF
echo '"$@"; mv lib/new/libpm.so.1 lib' >job

safe local
