/* The command forks a supervisor, which forks the child. The supervisor inherits the child's
 * orphans and is signalled when the command dies, even by SIGKILL, so it can always clean up. */
#include "probe/child.h"

#include "base/clock.h"
#include "base/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MESSAGES,
    OUTPUT,
    RESULT, /* from the supervisor */
    PIPE_COUNT,
    READ_END = 0,
    WRITE_END = 1,
    LONGEST_LINE = 8192
};

typedef struct line_buffer {
    char line[LONGEST_LINE];
    size_t length;
} line_buffer;

/* A message is one line, "KIND INDEX NUMBER TEXT". The newline before it ends any stray bytes. */
void child_send(int channel, child_message message)
{
    char line[LONGEST_LINE];
    size_t length = (size_t)snprintf(line, sizeof line, "\n%c %zu %zu ", message.kind,
                                     message.index, message.number);
    if (strchr(message.text, '\n'))
        text_escape_into(line + length, sizeof line - length, message.text);
    else
        (void)snprintf(line + length, sizeof line - length, "%s", message.text);
    length = strlen(line);
    line[length++] = '\n';
    (void)file_write(channel, &(text){.bytes = line, .length = length});
}

static bool parse_message(const char *line, child_message *message)
{
    if (!line[0] || line[1] != ' ')
        return false;
    char *rest;
    const size_t index = strtoul(line + 1, &rest, 10), number = strtoul(rest, &rest, 10);
    *message = (child_message){line[0], index, number, rest + 1};
    return *rest == ' ';
}

_Noreturn static void run_child(const child_task *task, int pipes[PIPE_COUNT][2])
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    close(pipes[RESULT][WRITE_END]);
    const int channel = fcntl(pipes[MESSAGES][WRITE_END], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(pipes[OUTPUT][WRITE_END], STDOUT_FILENO);
    dup2(pipes[OUTPUT][WRITE_END], STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    task->body(task->data, channel);
    (void)fflush(NULL);
    _exit(0);
}

static bool kill_children(void)
{
    bool any = false;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && procfs_read_status(process).parent == getpid())
            any |= kill(process, SIGKILL) == 0;
    }
    if (processes)
        closedir(processes);
    return any;
}

static void kill_descendants(pid_t child)
{
    kill(-child, SIGKILL);
    for (pid_t gone; (gone = waitpid(-1, NULL, WNOHANG)) >= 0;)
        if (gone == 0 && (!kill_children() || waitpid(-1, NULL, 0) < 0))
            return;
}

static child_result await_child(pid_t child, double timeout, const sigset_t *wanted)
{
    const double deadline = clock_seconds() + timeout;
    for (;;) {
        int status;
        if (waitpid(child, &status, WNOHANG) == child)
            return WIFEXITED(status) ? (child_result){CHILD_EXITED, WEXITSTATUS(status)}
                                     : (child_result){CHILD_KILLED, WTERMSIG(status)};
        const double left = deadline - clock_seconds(), step = left < 0.5 ? left : 0.5;
        if (left <= 0 ||
            sigtimedwait(wanted, NULL, &(struct timespec){0, (long)(step * 1e9)}) == SIGHUP) {
            kill(child, SIGKILL);
            return (child_result){CHILD_TIMED_OUT, 0};
        }
    }
}

_Noreturn static void run_supervisor(const child_task *task, int pipes[PIPE_COUNT][2],
                                     pid_t command)
{
    sigset_t all_signals, wanted;
    sigfillset(&all_signals);
    sigprocmask(SIG_SETMASK, &all_signals, NULL);
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGHUP);
    (void)signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0); /* so that a signal to the command's group spares the supervisor */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != command)
        _exit(0);
    for (int i = 0; i < PIPE_COUNT; i++)
        close(pipes[i][READ_END]);

    const pid_t child = fork();
    if (child == 0)
        run_child(task, pipes);
    child_result result = {CHILD_NOT_STARTED, errno};
    if (child > 0) {
        result = await_child(child, task->timeout, &wanted);
        kill_descendants(child);
    }
    _exit(write(pipes[RESULT][WRITE_END], &result, sizeof result) != sizeof result);
}

static void deliver_line(const child_task *task, int stream, line_buffer *buffer)
{
    child_message message;
    buffer->line[buffer->length] = '\0';
    buffer->length = 0;
    if (stream == OUTPUT)
        task->on_output(task->data, buffer->line);
    else if (parse_message(buffer->line, &message))
        task->on_message(task->data, &message);
}

/* Returns false at the end of the stream. */
static bool read_lines(const child_task *task, int stream, int descriptor, line_buffer *buffer)
{
    char bytes[4096];
    const ssize_t count = read(descriptor, bytes, sizeof bytes);
    for (ssize_t i = 0; i < count; i++)
        if (bytes[i] == '\n')
            deliver_line(task, stream, buffer);
        else if (buffer->length < sizeof buffer->line - 1)
            buffer->line[buffer->length++] = bytes[i];
    return count > 0 || (count < 0 && errno == EINTR);
}

static child_result read_pipes(const child_task *task, int pipes[PIPE_COUNT][2])
{
    line_buffer buffers[RESULT] = {0};
    struct pollfd watched[PIPE_COUNT];
    for (int i = 0; i < PIPE_COUNT; i++)
        watched[i] = (struct pollfd){.fd = pipes[i][READ_END], .events = POLLIN};
    /* The result comes last, so it is read only when the other pipes have nothing left. */
    for (bool done = false; !done;) {
        if (poll(watched, PIPE_COUNT, -1) < 0 && errno != EINTR)
            break;
        done = watched[RESULT].revents;
        for (int i = 0; i < RESULT; i++) {
            done &= !watched[i].revents;
            if (watched[i].revents && !read_lines(task, i, watched[i].fd, &buffers[i]))
                watched[i].fd = -1;
        }
    }
    for (int i = 0; i < RESULT; i++)
        if (buffers[i].length)
            deliver_line(task, i, &buffers[i]);
    child_result result;
    if (read(pipes[RESULT][READ_END], &result, sizeof result) != sizeof result)
        return (child_result){CHILD_KILLED, SIGKILL};
    return result;
}

child_result child_run(const child_task *task)
{
    int pipes[PIPE_COUNT][2], opened = 0;
    while (opened < PIPE_COUNT && pipe2(pipes[opened], O_CLOEXEC) == 0)
        opened++;
    const pid_t command = getpid();
    if (opened == PIPE_COUNT)
        (void)fflush(NULL);
    const pid_t supervisor = opened == PIPE_COUNT ? fork() : -1;
    if (supervisor == 0)
        run_supervisor(task, pipes, command);
    child_result result = {CHILD_NOT_STARTED, errno};
    for (int i = 0; i < opened; i++)
        close(pipes[i][WRITE_END]);
    if (supervisor > 0) {
        result = read_pipes(task, pipes);
        while (waitpid(supervisor, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    for (int i = 0; i < opened; i++)
        close(pipes[i][READ_END]);
    return result;
}

const char *child_signal_name(int number)
{
#define NAMED(name) [name] = #name
    static const char *const names[] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
        NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
        NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
        NAMED(SIGCHLD), NAMED(SIGXCPU), NAMED(SIGPROF), NAMED(SIGSYS)};
    static char other[32];
    if (number > 0 && (size_t)number < COUNT_OF(names) && names[number])
        return names[number];
    (void)snprintf(other, sizeof other, "signal %d", number);
    return other;
}
