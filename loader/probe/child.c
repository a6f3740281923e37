/* The command forks a keeper, and the keeper forks the child. The keeper inherits the child's
 * orphans and hears of the command's death, even by SIGKILL, so it can always clear up. */
#include "probe/child.h"

#include "base/arena.h"
#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    VERDICT = 2,
    PIPE_COUNT = 3,
    READ_END = 0,
    WRITE_END = 1
};

typedef struct listener {
    char line[8192];
    size_t length;
} listener;

_Noreturn static void be_child(const child_task *task, int pipes[PIPE_COUNT][2])
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    close(pipes[VERDICT][WRITE_END]);
    const int records = fcntl(pipes[CHILD_RECORD][WRITE_END], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(pipes[CHILD_OUTPUT][WRITE_END], STDOUT_FILENO);
    dup2(pipes[CHILD_OUTPUT][WRITE_END], STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    const int status = task->body(task->data, records);
    (void)fflush(NULL);
    _exit(status);
}

static pid_t parent_of(const char *process)
{
    char path[300], stat[512];
    (void)snprintf(path, sizeof path, "/proc/%s/stat", process);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    const ssize_t length = read(descriptor, stat, sizeof stat - 1);
    close(descriptor);
    stat[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(stat, ')'); /* then the state, then the parent */
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

static bool kill_children(void)
{
    bool any = false;
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && parent_of(entry->d_name) == getpid())
            any |= kill(process, SIGKILL) == 0;
    }
    if (all)
        closedir(all);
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

_Noreturn static void be_keeper(const child_task *task, int pipes[PIPE_COUNT][2], pid_t command)
{
    sigset_t all, wanted;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGHUP);
    (void)signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0); /* so that a signal to the command's group leaves the keeper to clear up */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != command)
        _exit(0);
    for (int i = 0; i < PIPE_COUNT; i++)
        close(pipes[i][READ_END]);

    const pid_t child = fork();
    if (child == 0)
        be_child(task, pipes);
    child_result result = {CHILD_NOT_STARTED, errno};
    if (child > 0) {
        result = await_child(child, task->timeout, &wanted);
        kill_descendants(child);
    }
    _exit(write(pipes[VERDICT][WRITE_END], &result, sizeof result) != sizeof result);
}

static void end_line(const child_task *task, child_channel channel, listener *from)
{
    from->line[from->length] = '\0';
    from->length = 0;
    task->hear(task->data, channel, from->line);
}

/* False at the end of the stream. */
static bool hear_some(const child_task *task, child_channel channel, int descriptor, listener *from)
{
    char bytes[4096];
    const ssize_t count = read(descriptor, bytes, sizeof bytes);
    for (ssize_t i = 0; i < count; i++)
        if (bytes[i] == '\n')
            end_line(task, channel, from);
        else if (from->length < sizeof from->line - 1)
            from->line[from->length++] = bytes[i];
    return count > 0 || (count < 0 && errno == EINTR);
}

static child_result listen_to(const child_task *task, int pipes[PIPE_COUNT][2])
{
    listener listeners[VERDICT] = {0};
    struct pollfd watched[PIPE_COUNT];
    for (int i = 0; i < PIPE_COUNT; i++)
        watched[i] = (struct pollfd){.fd = pipes[i][READ_END], .events = POLLIN};
    /* The verdict comes last, so it is read only when the others have nothing left. */
    for (bool done = false; !done;) {
        if (poll(watched, PIPE_COUNT, -1) < 0 && errno != EINTR)
            break;
        done = watched[VERDICT].revents;
        for (int i = 0; i < VERDICT; i++) {
            done &= !watched[i].revents;
            if (watched[i].revents &&
                !hear_some(task, (child_channel)i, watched[i].fd, &listeners[i]))
                watched[i].fd = -1;
        }
    }
    for (int i = 0; i < VERDICT; i++)
        if (listeners[i].length)
            end_line(task, (child_channel)i, &listeners[i]);
    child_result result;
    if (read(pipes[VERDICT][READ_END], &result, sizeof result) != sizeof result)
        return (child_result){CHILD_KILLED, SIGKILL};
    return result;
}

child_result child_run(const child_task *task)
{
    int pipes[PIPE_COUNT][2], made = 0;
    while (made < PIPE_COUNT && pipe2(pipes[made], O_CLOEXEC) == 0)
        made++;
    const pid_t command = getpid();
    if (made == PIPE_COUNT)
        (void)fflush(NULL);
    const pid_t keeper = made == PIPE_COUNT ? fork() : -1;
    if (keeper == 0)
        be_keeper(task, pipes, command);
    child_result result = {CHILD_NOT_STARTED, errno};
    for (int i = 0; i < made; i++)
        close(pipes[i][WRITE_END]);
    if (keeper > 0) {
        result = listen_to(task, pipes);
        while (waitpid(keeper, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    for (int i = 0; i < made; i++)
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
