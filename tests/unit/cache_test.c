/* The reader of ld.so.cache, held to what ldconfig writes and prints. */
#include "support.h"

#include "base/file.h"
#include "ldso/cache.h"

static elf_span load(const char *path)
{
    static arena memory;
    const file_content content = file_read(&memory, path, SIZE_MAX);
    assert_true(content.size > 0);
    return (elf_span){(const unsigned char *)content.bytes, content.size};
}

static const char *find(elf_span cache, const char *name, string_vec levels)
{
    const char *path = ldso_cache_find(cache, name, elf_arch_native()->cache_flags, &levels);
    return path ? path : "";
}

TEST(the_systems_cache_reads_as_ldconfig_prints_it)
{
    const elf_span cache = load("/etc/ld.so.cache");
    char *rows = (char *)must("/sbin/ldconfig -p | awk '/(x86-64|AArch64|64bit)\\) =>/ && "
                              "!seen[$1]++ { print $1, $NF }'"),
         *rest;
    assert_has(rows, "libc.so.6 ");
    for (char *name = strtok_r(rows, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        assert_string_equal(find(cache, name, (string_vec){0}), strtok_r(NULL, "\n", &rest));
    assert_string_equal(find(cache, "libc.so", (string_vec){0}), "");
}

TEST(the_best_supported_level_wins_in_both_formats)
{
    must("echo | lib libv.so.1; mkdir etc; echo /lib >etc/ld.so.conf\n"
         "for level in good better alien; do mkdir -p lib/glibc-hwcaps/$level; cp lib/libv.so.1 "
         "lib/glibc-hwcaps/$level; done\n"
         "/sbin/ldconfig -r . -c new -C /new; /sbin/ldconfig -r . -c compat -C /compat");
    const char *levels[] = {"best", "better", "good"};
    assert_string_equal(find(load("compat"), "libv.so.1", (string_vec){0}), "/lib/libv.so.1");
    const elf_span cache = load("new");
    if (!ldso_cache_has_levels(cache))
        skip_without("the ldconfig of glibc 2.33");
    assert_string_equal(find(cache, "libv.so.1", (string_vec){levels, 3, 3}),
                        "/lib/glibc-hwcaps/better/libv.so.1");
    assert_string_equal(find(cache, "libv.so.1", (string_vec){levels, 1, 1}), "/lib/libv.so.1");
}
