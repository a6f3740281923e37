#include "job/cure/supervisor.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "job/launch/spawn.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 5000, /* mpirun and srun need some of this to end the ranks on other machines */
    LONGEST_END_MS = 20000, /* a process that waits for a dead file server cannot be killed */
    POLL_MS = 5
};

typedef struct start_message {
    int failure;
    long command;
} start_message;

/* The supervisor adopts every orphan, so its descendants are all that the command started. Where
 * /proc numbers them otherwise, only its process group can be reached. */
static void signal_descendants(int number)
{
    arena scratch = {0};
    const procfs_numbers family =
        procfs_self() == getpid() ? procfs_family(&scratch, getpid()) : (procfs_numbers){0};
    for (size_t i = 1; i < family.count; i++)
        kill((pid_t)family.items[i], number);
    if (family.count < 2)
        kill(0, number);
    arena_free(&scratch);
}

static bool has_children(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        continue;
    return reaped == 0;
}

static void end_descendants(void)
{
    const long long start_ms = clock_ms();
    if (!has_children())
        return;
    signal_descendants(SIGTERM);
    signal_descendants(SIGCONT);
    while (has_children() && clock_ms() < start_ms + LONGEST_END_MS) {
        if (clock_ms() >= start_ms + GRACE_MS)
            signal_descendants(SIGKILL);
        poll(NULL, 0, POLL_MS);
    }
}

/* Reports the command's end, unless mcaload closes the channel first. */
static void await_command(pid_t command, int channel)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    struct pollfd ends[] = {{channel, POLLIN, 0}, {signalfd(-1, &wanted, SFD_NONBLOCK), POLLIN, 0}};
    do {
        struct signalfd_siginfo signal;
        while (read(ends[1].fd, &signal, sizeof signal) > 0)
            continue;
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
            if (ended == command) {
                send(channel, &status, sizeof status, MSG_NOSIGNAL);
                return;
            }
        poll(ends, COUNT_OF(ends), ends[1].fd < 0 ? POLL_MS : -1);
    } while (!ends[0].revents);
}

static _Noreturn void supervise(arena *memory, const supervisor_request *request, int channel)
{
    setsid();
    for (size_t i = 0; i < COUNT_OF(request->unwanted); i++)
        close(request->unwanted[i]);
    dup2(request->input, STDIN_FILENO);
    dup2(request->output, STDOUT_FILENO);
    dup2(request->output, STDERR_FILENO);
    spawned child = {0};
    start_message message = {0};
    message.failure = spawn_prepare(memory, request->command, request->settings, &child);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!message.failure) {
        spawn_release(&child);
        message.failure = spawn_finish(&child);
        message.command = child.proc_pid;
    }
    send(channel, &message, sizeof message, MSG_NOSIGNAL);
    if (!message.failure)
        await_command(child.pid, channel);
    end_descendants();
    /* mcaload looks for the file until it closes the channel. */
    recv(channel, &message, sizeof message, 0);
    if (request->temporary)
        unlink(request->temporary);
    _exit(EXIT_SUCCESS);
}

int supervisor_start(arena *memory, const supervisor_request *request, supervisor *started)
{
    int ends[2];
    *started = (supervisor){.channel = -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    *started = (supervisor){.pid = fork(), .channel = ends[0]};
    start_message message = {.failure = started->pid < 0 ? errno : ECHILD};
    if (started->pid == 0) {
        close(ends[0]);
        supervise(memory, request, ends[1]);
    }
    close(ends[1]);
    TEMP_FAILURE_RETRY(recv(started->channel, &message, sizeof message, 0));
    started->command = message.command;
    return message.failure;
}

int supervisor_status(const supervisor *started)
{
    int status = SIGKILL; /* the command is killed with its supervisor */
    TEMP_FAILURE_RETRY(recv(started->channel, &status, sizeof status, 0));
    return status;
}

void supervisor_end(const supervisor *started)
{
    if (started->channel >= 0)
        close(started->channel);
    if (started->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(started->pid, NULL, 0));
}
