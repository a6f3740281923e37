/* The headers, the version scripts and the libraries name the same functions. */
#include "install.h"

#include <string.h>

/* Functions that the headers declare when they are compiled without mpi.h. */
static const char *declared(const char *headers)
{
    return must("for name in %s; do echo \"#include <mcaload/$name.h>\"; done |\n"
                "$CC -E -P -I$SOURCE_DIR/include -x c - | tr '\\n;' ' \\n' |\n"
                "sed -nE 's/.*visibility[(]\"default\"[)]+[^(]*[ *]([a-z_0-9]+)[(].*/\\1/p' | sort",
                headers);
}

static void expect_exports(const char *names, const char *script, const char *library,
                           const char *node)
{
    assert_true(strlen(names) > 0);
    assert_string_equal(
        must("sed -nE '/^local:/,$d; s/^ +(.*);$/\\1/p' $SOURCE_DIR/%s | sort", script), names);
    assert_string_equal(must(HELPERS "exports_of $BUILD_DIR/lib/%s", library), names);
    assert_int_equal(count_of(must("nm -D --defined-only $BUILD_DIR/lib/%s", library), node),
                     count_of(names, "\n"));
}

TEST(libmcaload_exports_what_its_headers_declare)
{
    expect_exports(declared("mcaload check"), "loader/cmake/exports.map", "libmcaload.so",
                   "@@MCALOAD_");
}

TEST(libmcaload_coll_exports_what_its_header_adds)
{
    write_file("base", declared("mcaload"));
    write_file("all", declared("coll"));
    expect_exports(must("comm -13 base all"), "components/coll/base/exports.map",
                   "libmcaload-coll.so", "@@MCALOAD_COLL_");
}
