#include "pin/kernel.h"

#include "pin/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* No call here has a sixth argument other than 0. */
static long call(long number, long a, long b, long c, long d, long e)
{
    return pin_system_call(number, a, b, c, d, e, 0);
}

/* A compiler may call these two to copy or clear a struct. `volatile` keeps it from turning their
 * loops into calls to themselves. */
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

void *pin_memory_map(size_t size)
{
    const long start =
        call(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return start < 0 ? NULL : (void *)start;
}

void pin_memory_unmap(const void *start, size_t size)
{
    call(SYS_munmap, (long)start, (long)size, 0, 0, 0);
}

bool pin_memory_protect(uintptr_t start, size_t size, int protection)
{
    return call(SYS_mprotect, (long)start, (long)size, protection, 0, 0) == 0;
}

/* A FIFO must not block the process, nor a terminal become its own; lseek then refuses both. */
static long open_sized(const char *path, size_t *size)
{
    const long file =
        call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0, 0);
    if (file < 0)
        return file;
    char byte = 0;
    long end = call(SYS_pread64, file, (long)&byte, 1, 0, 0);
    if (end > 0)
        end = call(SYS_lseek, file, 0, SEEK_END, 0, 0);
    if (end < 0) {
        call(SYS_close, file, 0, 0, 0, 0);
        return end;
    }
    *size = (size_t)end;
    return file;
}

static int read_whole(long file, pin_contents *contents)
{
    contents->bytes = pin_memory_map(contents->size + 1);
    if (!contents->bytes)
        return ENOMEM;
    for (size_t done = 0; done < contents->size;) {
        const long got = call(SYS_pread64, file, (long)(contents->bytes + done),
                              (long)(contents->size - done), (long)done, 0);
        if (got <= 0 && got != -EINTR) {
            pin_memory_unmap(contents->bytes, contents->size + 1);
            return got ? (int)-got : EIO;
        }
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

int pin_contents_read(const char *path, size_t most, pin_contents *contents)
{
    const long file = open_sized(path, &contents->size);
    if (file < 0)
        return (int)-file;
    const int failure = contents->size > most ? EFBIG : read_whole(file, contents);
    call(SYS_close, file, 0, 0, 0, 0);
    return failure;
}

int pin_contents_map(const char *path, pin_contents *contents)
{
    const long file = open_sized(path, &contents->size);
    if (file < 0)
        return (int)-file;
    const long start = call(SYS_mmap, 0, (long)contents->size, PROT_READ, MAP_PRIVATE, file);
    call(SYS_close, file, 0, 0, 0, 0);
    contents->bytes = (char *)start;
    return start < 0 ? (int)-start : 0;
}

/* On these machines the kernel's struct stat is the C library's. */
bool pin_paths_meet(const char *first, const char *second)
{
    struct stat a = {0}, b = {0};
    return call(SYS_newfstatat, AT_FDCWD, (long)first, (long)&a, 0, 0) == 0 &&
           call(SYS_newfstatat, AT_FDCWD, (long)second, (long)&b, 0, 0) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool pin_link_read(const char *path, char *target, size_t size)
{
    const long length = call(SYS_readlinkat, AT_FDCWD, (long)path, (long)target, (long)size, 0);
    if (length < 0 || (size_t)length >= size)
        return false;
    target[length] = '\0';
    return true;
}

void pin_program_execute(const char *path, char *const *arguments, char *const *environment)
{
    call(SYS_execve, (long)path, (long)arguments, (long)environment, 0, 0);
}

void pin_stderr_write(const char *bytes, size_t size)
{
    while (call(SYS_write, STDERR_FILENO, (long)bytes, (long)size, 0, 0) == -EINTR)
        continue;
}
