/* The limits on a symbol hash table, which it takes the ELF reader to find and damage. The other
 * limits are in limits_test.sh. */
#include "support.h"

#include "elf/bounds.h"
#include "elf/object.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLUGIN "plugins/mca_coll_p.so"
#define PRELUDE ". \"$SOURCE_DIR/tests/reliability/prelude.sh\"\n"

static void assert_refused(const char *words)
{
    const ran result = sh(PRELUDE "capped_check plugins");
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
    elf_defect defect;
    if (!elf_image_read(&memory, &source, NULL, &image, &defect) ||
        !elf_object_read(&memory, &image, &object, &defect))
        abort();
    return object;
}

TEST(too_many_symbols)
{
    must(PRELUDE "small_plugin -Wl,--hash-style=sysv");
    ((uint32_t *)open_for_damage().hash.buckets)[-1] = ELF_MOST_SYMBOLS + 1;
    assert_refused("past mcaload's limit of 4194304 symbols");
    must(PRELUDE "small_plugin -Wl,--hash-style=gnu");
    ((uint32_t *)open_for_damage().hash.buckets)[0] = UINT32_MAX;
    assert_refused("corrupt-file");
}

TEST(a_hash_chain_that_loops_or_never_ends)
{
    must(PRELUDE "small_plugin -Wl,--hash-style=sysv");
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
