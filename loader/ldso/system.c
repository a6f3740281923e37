#include "ldso/system.h"

#include "base/words.h"
#include "ldso/cache.h"

#include <stdlib.h>

enum {
    FIRST_WITH_LEVELS = 33,
    LAST_WITH_LEGACY_FOLDERS = 36,
    MOST_DIRECTORIES = 16,
    MOST_SEGMENT_BYTES = 1 << 22
};

static bool is_printable(unsigned char byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\n';
}

/* Returns the next C string that contains `part`, or NULL. Moves `rest` past it. */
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

static int release_in(elf_span constants)
{
    static const char banner[] = "release version 2.";
    const char *string = next_string(&constants, banner);
    return string ? (int)(strtoul(strstr(string, banner) + strlen(banner), NULL, 10) % 1000) : 0;
}

/* Returns the bytes of a segment that may hold constants, or none. */
static elf_span constants_in(const elf_image *image, const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
                   segment->p_filesz <= MOST_SEGMENT_BYTES
               ? elf_image_span(image, segment->p_vaddr, 1)
               : (elf_span){0};
}

int ldso_system_release_of(const elf_image *libc)
{
    int minor = 0;
    for (size_t i = libc->segment_count; i-- > 0 && !minor;)
        minor = release_in(constants_in(libc, &libc->segments[i]));
    return minor;
}

static void scan_constants(arena *memory, ldso_system *system, elf_span constants)
{
    const char *string;
    elf_span rest;
    system->glibc_minor = system->glibc_minor ? system->glibc_minor : release_in(constants);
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
    for (size_t i = loader->segment_count; i-- > 0 && !system->directories.count;)
        scan_constants(memory, system, constants_in(loader, &loader->segments[i]));
}

static void assume_constants(ldso_world *world, ldso_system *system)
{
    arena *memory = world->memory;
    const char *multiarch = text_format(memory, "/lib/%s/", world->arch->triplet);
    const bool debian = machine_has(&world->machine, ldso_path(world, multiarch));
    const char *list = debian
                           ? text_format(memory, "%s:/usr%s:/lib/:/usr/lib/", multiarch, multiarch)
                           : "/lib64/:/usr/lib64/";
    system->directories = text_split(memory, list, ":");
}

const ldso_system *ldso_system_of(ldso_world *world)
{
    ldso_system *system = &world->system;
    if (system->lib)
        return system;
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
    return system;
}

int ldso_system_glibc(ldso_world *world)
{
    return ldso_system_of(world)->glibc_minor;
}

const processor *ldso_system_processor(ldso_world *world)
{
    if (!world->system.cpu.platform)
        world->system.cpu = processor_describe(world->memory, world->arch);
    return &world->system.cpu;
}

static bool has_folder(ldso_world *world, const char *directory, const char *name)
{
    return machine_has(&world->machine, path_join(world->memory, directory, name));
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
        !has_folder(world, directory, x86 ? "haswell" : ldso_system_processor(world)->platform) &&
        !(x86 && has_folder(world, directory, "x86_64")))
        return variants;
    const processor *cpu = ldso_system_processor(world);
    if (ldso_system_glibc(world) >= FIRST_WITH_LEVELS)
        VEC_EACH(level, &cpu->levels)
            add_variant(world, &variants, directory, path_join(memory, "glibc-hwcaps", *level));
    if (ldso_system_glibc(world) > LAST_WITH_LEGACY_FOLDERS)
        return variants;

    /* Every subset of tls/<platform>/x86_64, counting down with tls as the highest bit. */
    for (unsigned subset = 7; subset; subset--)
        if (x86 || !(subset & 1))
            add_variant(world, &variants, directory,
                        text_format(memory, "%s%s%s%s", subset & 4 ? "tls/" : "",
                                    subset & 2 ? cpu->platform : "", subset & 2 ? "/" : "",
                                    subset & 1 ? "x86_64" : ""));
    return variants;
}

/* Reads one of ld.so's own files, or gives no bytes. An overlay never borrows this machine's. */
static file_content read_own_file(ldso_world *world, const char *inner)
{
    enum {
        MOST_BYTES = 1 << 26
    };
    machine own = world->machine;
    own.is_overlay = false;
    const file_content content =
        machine_read(world->memory, &own, machine_path(world->memory, &own, inner), MOST_BYTES);
    return content.error ? (file_content){.bytes = ""} : content;
}

string_vec ldso_system_preloads(ldso_world *world)
{
    arena *memory = world->memory;
    const string_vec lines =
        words_split(memory, read_own_file(world, ldso_system_of(world)->preload_path).bytes, "\n");
    string_vec names = {0};
    VEC_EACH(line, &lines) {
        const string_vec words =
            words_split(memory, text_slice(memory, *line, strcspn(*line, "#")), ": \t");
        VEC_EACH(word, &words)
            VEC_PUSH(memory, &names, *word);
    }
    return names;
}

const char *ldso_system_cached(ldso_world *world, const char *name)
{
    ldso_system *system = &world->system;
    if (!system->cache.bytes) {
        const file_content cache = read_own_file(world, ldso_system_of(world)->cache_path);
        system->cache = (elf_span){(const unsigned char *)cache.bytes, cache.size};
        if (ldso_cache_has_levels(system->cache))
            ldso_system_processor(world);
    }
    bool fresh;
    const char **path =
        map_obtain(world->memory, &system->cached, name, strlen(name), sizeof *path, &fresh);
    if (fresh)
        *path = ldso_cache_find(system->cache, name, world->arch->cache_flags, &system->cpu.levels);
    return path ? *path : NULL;
}
