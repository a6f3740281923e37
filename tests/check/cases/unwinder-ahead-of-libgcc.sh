# The program links another unwinder, here a stand-in, which then takes libgcc_s's own calls.
# The host is then broken by itself, whatever a namespace holds.
#
# rules: second-unwinder
# names: _Unwind_GetLanguageSpecificData libunwind.so.1 libgcc_s.so.1
# global: warning
# local: warning
# isolations: local

echo 'void *_Unwind_GetLanguageSpecificData(void *context) { return 0; }' | lib libunwind.so.1
host lib/libunwind.so.1 -Wl,-rpath,'$ORIGIN/lib' </dev/null
plugin worker -fexceptions -pthread <<'EOF'
#include <pthread.h>
static void tidy(void *flag) { *(int *)flag = 0; }
static void *work(void *flag)
{
    pthread_cleanup_push(tidy, flag);
    pthread_exit(0);
    pthread_cleanup_pop(0);
}
int mca_coll_worker_probe(void)
{
    int untidy = 1;
    pthread_t thread;
    return pthread_create(&thread, 0, work, &untidy) || pthread_join(thread, 0) || untidy;
}
EOF

bites local 'wrong answer'
