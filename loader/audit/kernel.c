#include "audit/kernel.h"

#include "audit/strings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    POOL_BYTES = 1 << 16,
    ALIGNMENT = 16,
    FIRST_FILE_BYTES = 1 << 14
};

/* A compiler may call memcpy and memset to copy or clear a struct. `volatile` keeps it from turning
 * their loops into calls to themselves. */
void *memcpy(void *restrict dest, const void *restrict src, size_t n)
{
    for (size_t i = 0; i < n; i++)
        ((volatile char *)dest)[i] = ((const char *)src)[i];
    return dest;
}

void *memset(void *s, int c, size_t n)
{
    for (size_t i = 0; i < n; i++)
        ((volatile char *)s)[i] = (char)c;
    return s;
}

void *kernel_map(size_t size)
{
    const long start =
        KERNEL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return start < 0 ? NULL : (void *)start;
}

void *kernel_allocate(size_t size)
{
    static _Alignas(ALIGNMENT) char first_pool[POOL_BYTES];
    static char *next = first_pool;
    static size_t left = sizeof first_pool;
    if (size > POOL_BYTES / 2)
        return kernel_map(size);
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > left)
        left = (next = kernel_map(POOL_BYTES)) ? POOL_BYTES : 0;
    if (!next)
        return NULL;
    left -= size;
    next += size;
    return next - size;
}

char *kernel_copy_string(const char *string)
{
    char *copy = kernel_allocate(string_length(string) + 1);
    if (copy)
        string_write(copy, string);
    return copy;
}

long kernel_read(long file, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const long got = KERNEL(read, file, (char *)bytes + done, size - done);
        if (got == 0)
            break;
        if (got < 0 && got != -EINTR)
            return got;
        done += got > 0 ? (size_t)got : 0;
    }
    return (long)done;
}

/* Tries ever larger buffers, as files in /proc have no size. pread refuses FIFOs and terminals. */
static int read_to_end(long file, size_t most, kernel_contents *contents)
{
    for (size_t room = FIRST_FILE_BYTES;; room *= 8) {
        room = room > most ? most + 1 : room;
        if (!(contents->bytes = kernel_map(room)))
            return ENOMEM;
        long got = 1;
        for (contents->size = 0; got > 0 && contents->size < room;) {
            got = KERNEL(pread64, file, contents->bytes + contents->size, room - contents->size,
                         contents->size);
            contents->size += got > 0 ? (size_t)got : 0;
        }
        if (got == 0)
            return 0;
        KERNEL(munmap, contents->bytes, room);
        if (got < 0 || room > most)
            return got < 0 ? (int)-got : EFBIG;
    }
}

int kernel_read_file(const char *path, size_t most, kernel_contents *contents)
{
    const long file = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return (int)-file;
    const int failure = read_to_end(file, most, contents);
    KERNEL(close, file);
    return failure;
}
