/* Files past a stated limit, or that loop, get a quick refusal within a cap on memory and time. */
#include "support.h"

#include "elf/bounds.h"
#include "link/space.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLUGIN "plugins/mca_coll_p.so"
#define SOURCE "echo 'int f(void) { return 1; } int g(void) { return f(); }' | "

/* The cap is on processor time, which a busy machine does not use up. A sanitizer reserves
 * terabytes. */
static ran check(const char *arguments)
{
    return sh("[ -n \"$SANITIZE\" ] || ulimit -d 262144; ulimit -t 10; mcaload --check %s",
              arguments);
}

static void assert_refused(const char *words)
{
    const ran result = check("plugins");
    assert_status(result, 1);
    assert_has(result.out, words);
}

/* The plugin, mapped so that writing to its tables changes the file. */
static elf_object open_for_damage(void)
{
    static arena memory;
    static elf_source source;
    const int descriptor = open(PLUGIN, O_RDWR);
    const size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    source =
        elf_source_of(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0), size);
    close(descriptor);
    elf_image image;
    elf_object object;
    elf_problem problem;
    if (!elf_image_read(&memory, &source, NULL, &image, &problem) ||
        !elf_object_read(&memory, &image, &object, &problem))
        abort();
    return object;
}

TEST(a_huge_file)
{
    must(SOURCE "plugin p; truncate -s 16G " PLUGIN);
    assert_status(check("plugins"), 0);
    must("truncate -s +1 " PLUGIN);
    assert_refused("past mcaload's limit of 16 GiB in a file");
}

TEST(too_many_symbols)
{
    must(SOURCE "plugin p -Wl,--hash-style=sysv");
    ((uint32_t *)open_for_damage().hash.buckets)[-1] = ELF_MOST_SYMBOLS + 1;
    assert_refused("past mcaload's limit of 4194304 symbols");
    must(SOURCE "plugin p -Wl,--hash-style=gnu");
    ((uint32_t *)open_for_damage().hash.buckets)[0] = UINT32_MAX;
    assert_refused("corrupt-file");
}

TEST(a_hash_chain_that_loops_or_never_ends)
{
    must(SOURCE "plugin p -Wl,--hash-style=sysv");
    elf_hash hash = open_for_damage().hash;
    for (uint32_t i = 1; i < hash.end; i++)
        ((uint32_t *)hash.chains)[i] = i;
    assert_refused("has a damaged symbol hash table");

    must("seq -f 'int f%%g;' 2000 | plugin p -Wl,--hash-style=gnu");
    hash = open_for_damage().hash;
    for (uint32_t i = 0; i < hash.end - hash.first; i++)
        ((uint32_t *)hash.chains)[i] &= ~1U;
    assert_refused("limit of 1024 symbols in a hash chain");
}

/* Copies lib/template.so to lib/lNNNNN.so, each copy needing the one after it. */
static void make_chain(int length)
{
    static char bytes[1 << 17];
    FILE *file = fopen("lib/template.so", "r");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    char *needed = memmem(bytes, size, "l00000.so", 9);
    assert_non_null(needed);
    for (int i = 0; i < length; i++) {
        memcpy(needed, formatted("l%05d.so", (i + 1) % length), 10);
        assert_non_null(file = fopen(formatted("lib/l%05d.so", i), "w"));
        fwrite(bytes, 1, size, file);
        fclose(file);
    }
}

TEST(a_cycle_ends_and_a_chain_may_be_only_so_deep)
{
    must("echo | lib l00000.so; echo | plugin p lib/l00000.so \"$RPATH\"\n"
         "echo | shared_object lib/template.so lib/l00000.so -Wl,-rpath,'$ORIGIN'");
    make_chain(LINK_MOST_DEPTH);
    assert_status(check("plugins"), 0);
    make_chain(LINK_MOST_DEPTH + 1);
    assert_refused("past mcaload's limit of 256 levels of dependencies");
}

TEST(too_many_plugins)
{
    must("mkdir plugins; : >empty");
    for (int i = 0; i <= 20000; i++)
        assert_int_equal(link("empty", formatted("plugins/mca_coll_%d.so", i)), 0);
    const ran result = check("plugins");
    assert_status(result, 2);
    assert_has(result.err, "limit of 20000 plugins");
}

TEST(a_link_that_loops_in_the_search_path)
{
    must("echo | lib libv.so; echo | plugin p lib/libv.so \"$RPATH\"; ln -sf libv.so lib/loop; ln "
         "-sf loop lib/libv.so");
    assert_refused("libv.so, which cannot be read: Too many");
    must("rm -r lib; ln -s lib lib");
    assert_refused("missing-library");
}

TEST(a_name_that_would_demangle_without_end)
{
    const char *name = "_Z1f1A1BIS_S_E";
    for (int i = 1; i < 36; i++)
        name = formatted("%sS0_IS%c_S%c_E", name, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i],
                         "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i]);
    must("echo 'int %s(void); int g(void) { return %s(); }' | plugin p", name, name);
    const ran result = check("plugins");
    assert_status(result, 0);
    assert_has(result.out, name);
}

TEST(libllvm_is_within_the_limits)
{
    const ran found = sh(
        "ls /usr/lib/*/libLLVM*.so* /usr/lib64/libLLVM*.so* 2>/dev/null | head -n 1 | tr -d '\\n'");
    if (!*found.out)
        skip();
    assert_status(check(found.out), 0);
}
