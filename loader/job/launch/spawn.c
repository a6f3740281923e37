#include "job/launch/spawn.h"

#include "base/procfs.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const __itimer_which_t timer_kinds[] = {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};

/* What exec keeps, and either fork drops or mcaload changes. */
typedef struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
    struct itimerval timers[COUNT_OF(timer_kinds)];
    int is_subreaper;
    bool is_set;
} inheritance;

static inheritance take_inheritance(void)
{
    inheritance taken = {.is_set = true};
    sigset_t blocked;
    sigfillset(&blocked);
    sigprocmask(SIG_BLOCK, &blocked, &taken.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &taken.on_child);
    for (size_t i = 0; i < COUNT_OF(timer_kinds); i++)
        setitimer(timer_kinds[i], &(struct itimerval){0}, &taken.timers[i]);
    prctl(PR_GET_CHILD_SUBREAPER, &taken.is_subreaper);
    return taken;
}

static void restore_inheritance(const inheritance *taken)
{
    if (taken->is_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (size_t i = 0; i < COUNT_OF(timer_kinds); i++)
        setitimer(timer_kinds[i], &taken->timers[i], NULL);
    sigaction(SIGCHLD, &taken->on_child, NULL);
    sigprocmask(SIG_SETMASK, &taken->mask, NULL);
}

static _Noreturn void execute(char **words, const string_vec *settings, const inheritance *taken,
                              int channel)
{
    /* If mcaload is killed before this, the child reads the end of the channel. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const long self = procfs_self();
    char released;
    if (send(channel, &self, sizeof self, MSG_NOSIGNAL) < 0 || recv(channel, &released, 1, 0) != 1)
        _exit(EXIT_FAILURE);
    VEC_EACH(setting, settings)
        putenv((char *)(uintptr_t)*setting);
    restore_inheritance(taken);
    execvp(words[0], words);
    const int number = errno;
    send(channel, &number, sizeof number, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

int spawn_prepare(arena *memory, const string_vec *command, const string_vec *settings,
                  spawned *child)
{
    char **words = ARENA_ARRAY(memory, char *, command->count + 1);
    int ends[2];
    if (!words || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return words ? errno : ENOMEM;
    memcpy(words, command->items, command->count * sizeof *words);
    /* A later command must inherit what the first did, and not what mcaload has changed since. */
    static inheritance taken;
    if (!taken.is_set)
        taken = take_inheritance();
    *child = (spawned){.pid = fork(), .channel = ends[0]};
    const int failure = child->pid < 0 ? errno : 0;
    if (child->pid == 0) {
        close(ends[0]);
        execute(words, settings, &taken, ends[1]);
    }
    close(ends[1]);
    if (failure)
        close(ends[0]);
    else
        recv(child->channel, &child->proc_pid, sizeof child->proc_pid, 0);
    return failure;
}

void spawn_release(const spawned *child)
{
    send(child->channel, "", 1, MSG_NOSIGNAL);
}

int spawn_finish(const spawned *child)
{
    int number = 0;
    if (recv(child->channel, &number, sizeof number, 0) == sizeof number)
        waitpid(child->pid, NULL, 0);
    close(child->channel);
    return number;
}
