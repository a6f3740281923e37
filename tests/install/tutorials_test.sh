# The tutorials, followed word for word against a moved installation.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

test_building_a_framework() {
    install_and_move
    extract building-a-framework.md
    follow
    has "$(cat page.printed)" 'fnv: '
}

# passes_all_but TEST: of the template's three tests, only that one fails.
passes_all_but() {
    cmake --build build >&2
    expect 8 ctest --test-dir build
    has "$out" '1 tests failed out of 3' "- $1 (Failed)"
}

test_each_test_of_the_template_can_fail() {
    install_and_move
    template=$(pkg-config --variable=templatedir mcaload)
    cp "$template"/* .
    cmake -S . -B build >&2
    sed 's/items \* own/items + own/' "$template/component.c" >component.c
    passes_all_but works
    cp "$template/component.c" .
    echo 'int missing(void); int call(void) { return missing(); }' | shared_object build/components/mca_other_x.so
    passes_all_but binds
    rm build/components/mca_other_x.so
    echo 'int no_manifest;' | shared_object build/components/mca_example_x.so
    passes_all_but loads
}

# Three threads meet at a barrier, and each prints its component and how many had arrived.
barrier_program() {
    program barrier -lmcaload-coll <<'EOF'
#include <mcaload/coll.h>
#include <pthread.h>
static mcaload_framework *coll;
static mcaload_coll_threads *threads;
static _Atomic int arrived;
static void *work(void *rank)
{
    mcaload_coll_comm *comm;
    if (mcaload_coll_comm_new(coll, mcaload_coll_threads_transport(threads, *(int *)rank), &comm, NULL))
        return NULL;
    arrived++;
    if (!mcaload_coll_barrier(comm, NULL))
        printf("%s %d\n", mcaload_coll_comm_component(comm, 0), arrived);
    mcaload_coll_comm_free(comm);
    return NULL;
}
int main(void)
{
    mcaload_context *context;
    pthread_t ids[3];
    int ranks[] = {0, 1, 2};
    if (mcaload_context_new(NULL, &context, NULL) || mcaload_coll_open(context, &coll, NULL) ||
        mcaload_coll_threads_new(3, &threads, NULL))
        return 1;
    for (int i = 0; i < 3; i++)
        pthread_create(ids + i, NULL, work, ranks + i);
    for (int i = 0; i < 3; i++)
        pthread_join(ids[i], NULL);
    mcaload_coll_threads_free(threads);
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}
EOF
}

test_writing_a_component() {
    install_and_move
    extract writing-a-component.md
    follow
    barrier_program
    export MCALOAD_MCA_mca_base_component_path=".:$BUILD_DIR/lib/mcaload"
    expect 0 ./barrier
    equal "$stdout" "token 3${NL}token 3${NL}token 3$NL"
    expect 0 env MCALOAD_MCA_coll_token_max_ranks=2 ./barrier
    equal "$stdout" "sm 3${NL}sm 3${NL}sm 3$NL"
}
