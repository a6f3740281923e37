#include "job/cure/input.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK = 1 << 16
};

int input_open(replayed_input *input)
{
    struct stat facts = {0};
    fstat(STDIN_FILENO, &facts);
    const bool is_pipe = S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode);
    *input =
        (replayed_input){.start = S_ISREG(facts.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1,
                         .kept = is_pipe ? tmpfile() : NULL,
                         .feed = -1};
    return is_pipe && (!input->kept || fcntl(fileno(input->kept), F_SETFD, FD_CLOEXEC) != 0) ? errno
                                                                                             : 0;
}

void input_close(const replayed_input *input)
{
    if (input->kept)
        (void)fclose(input->kept);
}

void input_end_run(replayed_input *input)
{
    if (input->feed >= 0)
        close(input->feed);
    input->feed = -1;
}

static void close_if_all_is_fed(replayed_input *input)
{
    if (input->ended && input->fed == input->size)
        input_end_run(input);
}

int input_begin_run(replayed_input *input)
{
    if (input->start >= 0)
        return lseek(STDIN_FILENO, input->start, SEEK_SET) < 0
                   ? -1
                   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!input->kept)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    input->feed = ends[1];
    input->fed = 0;
    close_if_all_is_fed(input);
    return ends[0];
}

struct pollfd input_wanted(const replayed_input *input)
{
    return input->feed < 0 || input->fed < input->size ? (struct pollfd){input->feed, POLLOUT, 0}
                                                       : (struct pollfd){STDIN_FILENO, POLLIN, 0};
}

static int read_more(replayed_input *input)
{
    char bytes[CHUNK];
    const ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    if (count <= 0) {
        input->ended = count == 0 || (errno != EINTR && errno != EAGAIN);
        return 0;
    }
    input->size += count;
    return file_write(fileno(input->kept), &(text){.bytes = bytes, .length = (size_t)count});
}

static int feed_more(replayed_input *input)
{
    char bytes[CHUNK];
    const ssize_t count = pread(fileno(input->kept), bytes, sizeof bytes, input->fed);
    if (count <= 0)
        return count ? errno : EIO;
    const ssize_t written = write(input->feed, bytes, (size_t)count);
    if (written > 0)
        input->fed += written;
    else if (errno == EPIPE)
        input_end_run(input);
    return 0;
}

int input_advance(replayed_input *input)
{
    const int failure = input->fed < input->size ? feed_more(input) : read_more(input);
    close_if_all_is_fed(input);
    return failure;
}
