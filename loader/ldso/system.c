#include "ldso/system.h"

#include "ldso/cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
    FIRST_WITH_LEVELS = 33,
    LAST_WITH_LEGACY_FOLDERS = 36,
    MOST_DIRECTORIES = 16
};

static bool is_printable(unsigned char byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\n';
}

/* The next C string that contains `part`, or NULL. Moves `rest` past it. */
static const char *next_string(elf_span *rest, const char *part)
{
    for (const unsigned char *hit;
         rest->size && (hit = memmem(rest->bytes, rest->size, part, strlen(part)));) {
        const unsigned char *start = hit, *end = hit, *limit = rest->bytes + rest->size;
        while (start > rest->bytes && is_printable(start[-1]))
            start--;
        while (end < limit && is_printable(*end))
            end++;
        *rest = (elf_span){end, (uint64_t)(limit - end)};
        if (end < limit && *end == 0)
            return (const char *)start;
    }
    return NULL;
}

static bool is_path(const char *string)
{
    return string[0] == '/' && !strpbrk(string, " %\n");
}

static void learn_from(arena *memory, ldso_system *system, elf_span constants)
{
    static const char banner[] = "release version 2.";
    const char *string;
    elf_span rest = constants;
    if ((string = next_string(&rest, banner)))
        system->glibc_minor =
            (int)(strtoul(strstr(string, banner) + strlen(banner), NULL, 10) % 1000);
    for (rest = constants; (string = next_string(&rest, "/ld.so.cache"));)
        if (is_path(string) && text_ends(string, "/ld.so.cache"))
            system->cache_path = string;
    for (rest = constants; (string = next_string(&rest, ".so.preload"));)
        if (is_path(string) && text_ends(string, ".so.preload"))
            system->preload_path = string;
    for (rest = constants;
         system->directories.count < MOST_DIRECTORIES && (string = next_string(&rest, "/lib"));)
        if (is_path(string) && text_ends(string, "/") && !is_among(string, &system->directories))
            VEC_PUSH(memory, &system->directories, string);
}

/* The system directories differ between distributions, and are unusual under Nix or a Gentoo
 * prefix. Asking ld.so means running it, so read its constants instead: the directories are its
 * only strings that both start and end with a slash. Constants follow the code, which is best left
 * untouched. */
static void read_constants(arena *memory, ldso_system *system, const elf_image *loader)
{
    enum {
        MOST_BYTES = 1 << 22
    };
    for (size_t i = loader->segment_count; i-- > 0 && !system->directories.count;) {
        const Elf64_Phdr *segment = &loader->segments[i];
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            segment->p_filesz <= MOST_BYTES)
            learn_from(memory, system, elf_image_span(loader, segment->p_vaddr, 1));
    }
}

static void assume_constants(ldso_world *world, ldso_system *system)
{
    arena *memory = world->memory;
    const char *multiarch = text_format(memory, "/lib/%s/", world->arch->triplet);
    const bool debian = access(ldso_rooted(world, multiarch), F_OK) == 0;
    const char *all = debian
                          ? text_format(memory, "%s:/usr%s:/lib/:/usr/lib/", multiarch, multiarch)
                          : "/lib64/:/usr/lib64/";
    system->directories = text_split(memory, all, ":");
}

ldso_system *ldso_system_of(ldso_world *world)
{
    if (world->system)
        return world->system;
    ldso_system *system = ARENA_NEW(world->memory, ldso_system);
    if (!system)
        return NULL;
    system->cache_path = "/etc/ld.so.cache";
    system->preload_path = "/etc/ld.so.preload";
    if (world->loader && !world->loader->defect.kind)
        read_constants(world->memory, system, &world->loader->elf.image);
    if (!system->directories.count)
        assume_constants(world, system);

    const char *last = "/lib/";
    for (const char *at = system->directories.count ? system->directories.items[0] : "";
         (at = strstr(at, "/lib")); at++)
        last = at;
    system->lib = text_slice(world->memory, last + 1, strlen(last) - 2);
    return world->system = system;
}

int ldso_system_glibc(ldso_world *world)
{
    const ldso_system *system = ldso_system_of(world);
    return system ? system->glibc_minor : 0;
}

#if defined __x86_64__
static bool has_all(unsigned word, unsigned bits)
{
    return (word & bits) == bits;
}

static void ask_processor(arena *memory, ldso_system *system)
{
    unsigned vendor = 0, basic = 0, extended = 0, a, b, c, d;
    __get_cpuid(0, &a, &vendor, &c, &d);
    __get_cpuid(1, &a, &b, &basic, &d);
    __get_cpuid_count(7, 0, &a, &extended, &c, &d);
    const bool v2 = has_all(basic, bit_SSSE3 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B);
    const bool v3 = v2 && has_all(basic, bit_FMA | bit_MOVBE | bit_F16C | bit_OSXSAVE) &&
                    has_all(extended, bit_AVX2 | bit_BMI | bit_BMI2);
    const bool v4 = v3 && has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512CD |
                                                bit_AVX512DQ | bit_AVX512VL);
    if (v4)
        VEC_PUSH(memory, &system->levels, "x86-64-v4");
    if (v3)
        VEC_PUSH(memory, &system->levels, "x86-64-v3");
    if (v2)
        VEC_PUSH(memory, &system->levels, "x86-64-v2");
    if (v3 && vendor == signature_INTEL_ebx)
        system->platform = "haswell";
}
#else
static void ask_processor(arena *memory, ldso_system *system)
{
    const unsigned long power9 = 0x00800000, power10 = 0x00040000; /* bits of AT_HWCAP2 */
    const unsigned long features = elf_arch_native()->number == EM_PPC64 ? getauxval(AT_HWCAP2) : 0;
    if (features & power10)
        VEC_PUSH(memory, &system->levels, "power10");
    if (features & power9)
        VEC_PUSH(memory, &system->levels, "power9");
    if (getauxval(AT_PLATFORM))
        system->platform = (const char *)getauxval(AT_PLATFORM);
}
#endif

/* Put off until it matters: in a virtual machine each CPUID instruction takes tens of microseconds.
 */
static ldso_system *with_processor(ldso_world *world)
{
    ldso_system *system = ldso_system_of(world);
    if (system && !system->processor_known) {
        system->processor_known = true;
        system->platform = world->arch->platform;
        if (world->arch == elf_arch_native())
            ask_processor(world->memory, system);
    }
    return system;
}

const char *ldso_system_platform(ldso_world *world)
{
    const ldso_system *system = with_processor(world);
    return system ? system->platform : "";
}

unsigned ldso_system_x86_level(ldso_world *world)
{
    const ldso_system *system = with_processor(world);
    const bool native = world->arch == elf_arch_native() && world->arch->number == EM_X86_64;
    return system && native ? 1 + (unsigned)system->levels.count : 0;
}

static bool has_folder(ldso_world *world, const char *directory, const char *name)
{
    return access(path_join(world->memory, directory, name), F_OK) == 0;
}

static void add_variant(ldso_world *world, string_vec *variants, const char *directory,
                        const char *name)
{
    if (has_folder(world, directory, name))
        VEC_PUSH(world->memory, variants, path_join(world->memory, directory, name));
}

string_vec ldso_system_variants(ldso_world *world, const char *directory)
{
    arena *memory = world->memory;
    string_vec variants = {0};
    const bool x86 = world->arch->number == EM_X86_64;
    if (!has_folder(world, directory, "glibc-hwcaps") && !has_folder(world, directory, "tls") &&
        !has_folder(world, directory, x86 ? "haswell" : ldso_system_platform(world)) &&
        !(x86 && has_folder(world, directory, "x86_64")))
        return variants;
    const ldso_system *system = with_processor(world);
    if (system && system->glibc_minor >= FIRST_WITH_LEVELS)
        VEC_EACH(level, &system->levels)
            add_variant(world, &variants, directory, path_join(memory, "glibc-hwcaps", *level));
    if (!system || system->glibc_minor > LAST_WITH_LEGACY_FOLDERS)
        return variants;

    /* Every subset of tls/<platform>/x86_64, counting down with tls as the highest bit. */
    for (unsigned subset = 7; subset; subset--)
        if (x86 || !(subset & 1))
            add_variant(world, &variants, directory,
                        text_format(memory, "%s%s%s%s", subset & 4 ? "tls/" : "",
                                    subset & 2 ? system->platform : "", subset & 2 ? "/" : "",
                                    subset & 1 ? "x86_64" : ""));
    return variants;
}

/* One of ld.so's own files; empty if it cannot be read. Another machine's has no stand-in here. */
static elf_span read_whole(ldso_world *world, const char *path)
{
    enum {
        MOST_BYTES = 1 << 26
    };
    arena *memory = world->memory;
    elf_source source;
    elf_defect defect;
    if (!elf_source_open(memory,
                         world->sysroot ? path_join(memory, world->sysroot, path + 1) : path,
                         &source, &defect))
        return (elf_span){0};
    const unsigned char *bytes =
        source.size <= MOST_BYTES ? elf_source_read(memory, &source, 0, source.size) : NULL;
    elf_source_close(&source);
    return (elf_span){bytes, bytes ? source.size : 0};
}

string_vec ldso_system_preloads(ldso_world *world)
{
    const ldso_system *system = ldso_system_of(world);
    const elf_span file = system ? read_whole(world, system->preload_path) : (elf_span){0};
    string_vec names = {0};
    if (!file.size)
        return names;
    const string_vec lines = text_split(
        world->memory, text_slice(world->memory, (const char *)file.bytes, file.size), "\n");
    VEC_EACH(line, &lines) {
        const string_vec words = text_split(
            world->memory, text_slice(world->memory, *line, strcspn(*line, "#")), ": \t");
        VEC_EACH(word, &words)
            if (**word)
                VEC_PUSH(world->memory, &names, *word);
    }
    return names;
}

static void open_cache(ldso_world *world, ldso_system *system)
{
    system->cache_opened = true;
    system->cache = read_whole(world, system->cache_path);
    if (ldso_cache_has_levels(system->cache))
        with_processor(world);
}

const char *ldso_system_cached(ldso_world *world, const char *name)
{
    ldso_system *system = ldso_system_of(world);
    if (!system)
        return NULL;
    if (!system->cache_opened)
        open_cache(world, system);
    const char **answer = map_get_string(&system->cached, name);
    if (!answer && (answer = ARENA_NEW(world->memory, const char *))) {
        *answer = ldso_cache_find(system->cache, name, world->arch->cache_flags, &system->levels);
        map_put_string(world->memory, &system->cached, name, answer);
    }
    return answer ? *answer : NULL;
}
