/* Each header stands alone, in C and in C++, under strict warnings. */
#include "support.h"

#define STRICT                                                                                     \
    "-fsyntax-only -I$SOURCE_DIR/include -Werror -Wall -Wextra -pedantic-errors -Wconversion "     \
    "-Wsign-conversion -Wshadow -Wcast-qual -Wundef -Wformat=2 -Wredundant-decls"

static void compile_each(const char *compiler)
{
    const char *done = must(
        "for header in $SOURCE_DIR/include/mcaload/*.h; do\n"
        "    name=${header##*/}; echo $name\n"
        "    printf '#include <mcaload/%%s>\\n' $name $name >$name.src\n"
        "done\n"
        "printf 'typedef int MPI_Comm;\\n#define MPI_VERSION 3\\n#include <mcaload/coll.h>\\n' "
        ">mpi.src\n"
        "%s " STRICT " *.src $SOURCE_DIR/tests/abi/reference.c",
        compiler);
    assert_has(done, "component.h");
}

TEST(each_header_compiles_alone_as_c11)
{
    compile_each("$CC -x c -std=c11 -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings");
}

TEST(each_header_compiles_alone_as_cpp)
{
    compile_each("$CXX -x c++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant");
    compile_each("$CXX -x c++ -std=c++2a");
}

TEST(the_headers_define_no_macro_without_the_prefix)
{
    const char *macros = must("sed -nE 's/^# *define +([A-Za-z0-9_]+).*/\\1/p' "
                              "$SOURCE_DIR/include/mcaload/*.h | tee macros");
    assert_has(macros, "MCALOAD_ENTRY\n");
    assert_string_equal(sh("grep -iv ^mcaload_ macros").out, "");
}
