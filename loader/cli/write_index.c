#include "cli/write_index.h"

#include "base/stored.h"
#include "base/words.h"
#include "catalog/index.h"
#include "catalog/inventory.h"
#include "cli/listing.h"
#include "elf/arch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 5,
    PAUSE_NANOSECONDS = 5 * 1000 * 1000,
    MOST_PAUSES = 600 /* the coarsest file systems count in steps of two seconds */
};

/* Reads every manifest of the directory into `content`. Returns 0, or errno. */
static int describe_directory(arena *memory, const char *directory, index_content *content)
{
    inventory found;
    *content = (index_content){.arch = elf_arch_native()->name};
    const int code = inventory_list_directory(memory, directory, &found, &content->stamp);
    VEC_EACH(file, &found.files)
        VEC_PUSH(memory, &content->entries,
                 index_describe_file(memory, file->path, file->framework, file->name));
    return memory->failed ? ENOMEM : code;
}

/* Waits until the file system's clock has passed the directory's time, since a change within the
 * same tick would leave that time as it is. Touching the index shows the clock, which on a shared
 * file system is not this machine's. */
static void wait_for_next_tick(int descriptor, const char *directory)
{
    struct stat changed, touched;
    for (int pause = 0; pause < MOST_PAUSES; pause++) {
        if (stat(directory, &changed) != 0 || futimens(descriptor, NULL) != 0 ||
            fstat(descriptor, &touched) != 0 || touched.st_mtim.tv_sec > changed.st_mtim.tv_sec ||
            (touched.st_mtim.tv_sec == changed.st_mtim.tv_sec &&
             touched.st_mtim.tv_nsec > changed.st_mtim.tv_nsec))
            return;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
}

/* Putting the index in place changed the directory's times, so hosts ignore it until this fills in
 * the new ones. Returns 0, or errno: EAGAIN if the index is no longer true. */
static int seal(arena *memory, int descriptor, const char *directory)
{
    wait_for_next_tick(descriptor, directory);
    index_content now;
    const int code = describe_directory(memory, directory, &now);
    if (code)
        return code;
    const text sealed = index_format_print(memory, &now);
    char *stored = arena_alloc_unset(memory, sealed.length);
    if (memory->failed)
        return ENOMEM;
    const size_t head = strcspn(sealed.bytes, "\n");
    if (pread(descriptor, stored, sealed.length, 0) != (ssize_t)sealed.length ||
        memcmp(stored + head, sealed.bytes + head, sealed.length - head) != 0)
        return EAGAIN;
    errno = EIO;
    return pwrite(descriptor, sealed.bytes, head, 0) == (ssize_t)head && fsync(descriptor) == 0
               ? 0
               : errno;
}

static int open_and_seal(arena *memory, const char *path, const char *directory)
{
    const int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    const int code = seal(memory, descriptor, directory);
    close(descriptor);
    return code;
}

/* An index is sealed in place, which a link, a FIFO or a read-only file would not allow. */
static void remove_if_unsealable(const char *path)
{
    struct stat old;
    if (lstat(path, &old) == 0 && (!S_ISREG(old.st_mode) || !(old.st_mode & S_IWUSR)))
        unlink(path);
}

static mcaload_status store_unsealed(arena *memory, const char *path, index_content content,
                                     mcaload_error *error)
{
    static const stored_kind kind = {.noun = "index", .magic = INDEX_MAGIC, .fixed_name = true};
    content.stamp.modified = (struct timespec){.tv_nsec = UINT32_MAX}; /* no directory's time */
    const text printed = index_format_print(memory, &content);
    if (printed.length > INDEX_MOST_BYTES)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s would be past the limit of %d MiB; split the directory", path,
                    INDEX_MOST_BYTES >> 20);
    const mcaload_status status = stored_check(memory, &kind, path, error);
    if (status)
        return status;
    remove_if_unsealable(path);
    return stored_write(memory, &kind, path, &printed, error);
}

static void print_summary(arena *memory, const char *directory, const index_content *content)
{
    size_t sound = 0;
    VEC_EACH(entry, &content->entries) {
        sound += !entry->defect && !entry->unread;
        if (entry->defect)
            cli_say(MCALOAD_LOG_WARNING, "hosts will skip mca_%s_%s.so: %s",
                    entry->described.framework, entry->described.name, entry->defect);
    }
    listing_print(memory, "wrote the index %s, of %s",
                  path_join(memory, directory, INDEX_FILE_NAME),
                  words_count(memory, sound, "component"));
}

exit_status cli_write_index(arena *memory, const cli_options *options)
{
    const char *directory = options->operands.items[0];
    const char *path = path_join(memory, directory, INDEX_FILE_NAME);
    index_content content;
    mcaload_error error;
    int code = EAGAIN;
    for (int attempt = 0; code == EAGAIN && attempt < MOST_ATTEMPTS; attempt++) {
        if ((code = describe_directory(memory, directory, &content)))
            return cli_error("cannot list %s: %s; give a directory of components", directory,
                             strerror(code));
        /* An index that is there is kept true even when the last component has gone. */
        if (!content.entries.count && access(path, F_OK) != 0)
            return cli_error("there is no mca_<framework>_<name>.so in %s to index", directory);
        if (store_unsealed(memory, path, content, &error))
            return cli_error("%s", error.message);
        code = open_and_seal(memory, path, directory);
    }
    if (code)
        return cli_error("cannot finish the index %s: %s; hosts ignore it, so write it again", path,
                         code == EAGAIN ? "the directory keeps changing" : strerror(code));
    print_summary(memory, directory, &content);
    return EXIT_CLEAN;
}
