/* The tutorials, followed word for word against a moved installation. */
#include "install.h"

TEST(building_a_framework)
{
    step("install_and_move; extract building-a-framework.md; follow");
    assert_has(read_file("page.printed"), "fnv: ");
}

TEST(writing_a_component)
{
    step("install_and_move; extract writing-a-component.md; follow");
    write_file("barrier.c",
               "#include <mcaload/coll.h>\n"
               "#include <pthread.h>\n"
               "static mcaload_framework *coll; static mcaload_coll_threads *threads;\n"
               "static _Atomic int arrived;\n"
               "static void *work(void *rank) {\n"
               "    mcaload_coll_comm *comm;\n"
               "    if (mcaload_coll_comm_new(coll,\n"
               "        mcaload_coll_threads_transport(threads, *(int *)rank), &comm, NULL))\n"
               "        return NULL;\n"
               "    arrived++;\n"
               "    if (!mcaload_coll_barrier(comm, NULL))\n"
               "        printf(\"%s %d\\n\", mcaload_coll_comm_component(comm, 0), arrived);\n"
               "    mcaload_coll_comm_free(comm);\n"
               "    return NULL;\n"
               "}\n"
               "int main(void) {\n"
               "    mcaload_context *context; pthread_t ids[3]; int ranks[] = {0, 1, 2};\n"
               "    if (mcaload_context_new(NULL, &context, NULL) ||\n"
               "        mcaload_coll_open(context, &coll, NULL) ||\n"
               "        mcaload_coll_threads_new(3, &threads, NULL)) return 1;\n"
               "    for (int i = 0; i < 3; i++) pthread_create(ids + i, NULL, work, ranks + i);\n"
               "    for (int i = 0; i < 3; i++) pthread_join(ids[i], NULL);\n"
               "    mcaload_coll_threads_free(threads); mcaload_framework_close(coll);\n"
               "    mcaload_context_free(context);\n"
               "}\n");
    step("program barrier -lmcaload-coll <barrier.c");
    const char *run = "MCALOAD_MCA_mca_base_component_path=.:$BUILD_DIR/lib/mcaload ./barrier";
    assert_string_equal(must("%s", run), "token 3\ntoken 3\ntoken 3\n");
    assert_string_equal(must("MCALOAD_MCA_coll_token_max_ranks=2 %s", run), "sm 3\nsm 3\nsm 3\n");
}
