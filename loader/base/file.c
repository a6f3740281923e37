#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    UNKNOWN_SIZE = 4096, /* the first guess for a file of /proc, whose size reads as 0 */
    FIRST_TEXT = 1 << 20 /* a short first read refuses a huge binary file at once */
};

static file_content failure(int error)
{
    return (file_content){.bytes = "", .error = error};
}

static file_content read_open(arena *memory, int descriptor, size_t most, bool is_text)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return failure(errno);
    if (!S_ISREG(facts.st_mode))
        return failure(S_ISDIR(facts.st_mode) ? EISDIR : FILE_NOT_REGULAR);
    const size_t expected = (size_t)facts.st_size;
    /* One byte past the limit shows that the file is too large. */
    const size_t wanted = !expected ? UNKNOWN_SIZE : expected > most ? most + 1 : expected;
    char *bytes = NULL;
    size_t size = 0, room = 0;
    while (size <= most && (!expected || size < expected)) {
        if (size == room) {
            room = room ? 2 * room : is_text ? MIN(wanted, FIRST_TEXT) : wanted;
            char *larger = arena_alloc_unset(memory, room + 1);
            if (!larger)
                return failure(ENOMEM);
            bytes = size ? memcpy(larger, bytes, size) : larger;
        }
        const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, bytes + size, room - size));
        if (got < 0)
            return failure(errno);
        if (got == 0)
            break;
        if (is_text && memchr(bytes + size, '\0', (size_t)got))
            return failure(FILE_NOT_TEXT);
        size += (size_t)got;
    }
    const size_t kept = MIN(size, most);
    bytes[kept] = '\0';
    const size_t mark =
        is_text && text_starts(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return (file_content){
        .bytes = bytes + mark, .size = kept - mark, .error = size > most ? FILE_TOO_LARGE : 0};
}

static file_content read_path(arena *memory, const char *path, size_t most, bool is_text)
{
    /* O_NOFOLLOW tells a dangling link from no file at all, and only a link pays for that. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    int descriptor = open(path, is_text ? flags | O_NOFOLLOW : flags);
    const bool is_link = is_text && descriptor < 0 && errno == ELOOP;
    if (is_link)
        descriptor = open(path, flags);
    file_content content = descriptor >= 0 ? read_open(memory, descriptor, most, is_text)
                                           : failure(errno == ENXIO ? FILE_NOT_REGULAR : errno);
    if (descriptor >= 0)
        close(descriptor);
    content.is_link = is_link;
    memory->failed |= content.error == ENOMEM;
    return content;
}

file_content file_read(arena *memory, const char *path, size_t most)
{
    return read_path(memory, path, most, false);
}

file_content file_read_text(arena *memory, const char *path, size_t most)
{
    return read_path(memory, path, most, true);
}

const char *file_error_text(arena *memory, int error)
{
    char buffer[128];
    return error == FILE_NOT_TEXT      ? "it holds NUL bytes; save it as UTF-8"
           : error == FILE_NOT_REGULAR ? "it is not a regular file"
           : error == EISDIR           ? "it is a directory"
                             : text_copy(memory, strerror_r(error, buffer, sizeof buffer));
}

int file_write(int descriptor, const text *content)
{
    for (size_t done = 0; done < content->length;) {
        const ssize_t count = write(descriptor, content->bytes + done, content->length - done);
        if (count < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

const char *file_real_path(arena *memory, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return text_copy(memory, resolved);
    memory->failed |= errno == ENOMEM;
    return path;
}
