#include "job/launch/launch.h"

#include "base/clock.h"
#include "job/launch/descriptors.h"
#include "job/launch/terminal.h"
#include "job/trace/procfs.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 400, /* mpirun follows SIGTERM with SIGKILL after a second */
    LOOK_MS = 200,  /* for what a job does without a signal to its parent */
    EXEC_POLL_MS = 20
};

/* Takes the signal's default action, whatever mcaload inherited. */
static void suffer(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

/* Without mcaload, the command would lead mcaload's group, and so could not have left it. */
static bool stands_for_own_group(const launch *job)
{
    return getpgrp() == getpid() && getpgid(job->child.pid) == job->child.pid;
}

/* A queued signal keeps its value and sender. The kernel lets nobody pose as the sender of kill. */
static void send_like(pid_t receiver, const struct signalfd_siginfo *original)
{
    siginfo_t copy = {.si_signo = (int)original->ssi_signo, .si_code = original->ssi_code};
    copy.si_pid = (pid_t)original->ssi_pid;
    copy.si_uid = original->ssi_uid;
    copy.si_value.sival_ptr = (void *)(uintptr_t)original->ssi_ptr;
    if (copy.si_code != SI_QUEUE ||
        syscall(SYS_rt_sigqueueinfo, receiver, copy.si_signo, &copy) != 0)
        kill(receiver, copy.si_signo);
}

static bool is_from(const inbox_signal *signal, pid_t sender)
{
    return signal->info.ssi_code <= 0 && (pid_t)signal->info.ssi_pid == sender;
}

static bool is_for_parent(const launch *job, const inbox_signal *signal)
{
    return is_from(signal, job->child.pid) && !signal->witnessed;
}

/* Who has yet to get the signal: a process, minus a group, or 0 for nobody. */
static pid_t find_receiver(const launch *job, const inbox_signal *signal)
{
    const pid_t command = job->child.pid;
    if (is_for_parent(job, signal))
        return getppid() == job->parent ? job->parent : 0;
    if (!signal->witnessed)
        return command;
    if (getpgid(command) == getpgrp() || is_from(signal, command))
        return 0;
    if (stands_for_own_group(job))
        return -command;
    /* timeout signals its child and then its group, and the two may have merged. */
    return is_from(signal, job->parent) ? command : 0;
}

/* An interactive program lives through a single ^C. */
static bool is_interruption(launch *job, const struct signalfd_siginfo *signal)
{
    if (signal->ssi_signo == SIGINT && signal->ssi_code == SI_KERNEL)
        return ++job->interrupts > 1;
    return signal->ssi_signo == SIGINT || signal->ssi_signo == SIGTERM ||
           signal->ssi_signo == SIGHUP || signal->ssi_signo == SIGQUIT;
}

static void pass_on_signals(launch *job, long milliseconds)
{
    inbox_wait(&job->box, milliseconds);
    for (inbox_signal signal; inbox_take(&job->box, &signal);) {
        if (signal.info.ssi_signo == SIGCONT && job->had_terminal && stands_for_own_group(job))
            terminal_hand_over(job->child.pid);
        const pid_t receiver = find_receiver(job, &signal);
        if (receiver)
            send_like(receiver, &signal.info);
        if (!is_for_parent(job, &signal) && is_interruption(job, &signal.info) && !job->deadline_ms)
            job->deadline_ms = signal.time_ms + GRACE_MS;
    }
}

/* `change` is WSTOPPED or WEXITED. Returns the signal or status, or -1. The news is not used up. */
static int peek(const launch *job, int change)
{
    siginfo_t news = {0};
    waitid(P_PID, (id_t)job->child.pid, &news, change | WNOHANG | WNOWAIT);
    return news.si_pid ? news.si_status : -1;
}

static bool is_continued(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

static bool give_terminal_and_continue(const launch *job)
{
    return stands_for_own_group(job) && terminal_hand_over(job->child.pid) &&
           kill(-job->child.pid, SIGCONT) == 0;
}

/* A shell takes the terminal back only once mcaload has stopped too. */
static void follow_stop(launch *job)
{
    const int number = inbox_is_empty(&job->box) ? peek(job, WSTOPPED) : -1;
    if (number < 0 || ((number == SIGTTIN || number == SIGTTOU) && give_terminal_and_continue(job)))
        return;
    /* waitid still reports a stop after a debugger has let the command run. */
    const char state = procfs_read_status(job->child.proc_pid).state;
    if (state && state != 'T')
        return;
    job->had_terminal = terminal_belongs_to(job->child.pid);
    witness_expect_stop(&job->box.helper);
    /* Stopping would discard a SIGCONT that the command has yet to get. */
    if (is_continued())
        return;
    suffer(number);
    /* In an orphaned process group, the other stop signals do nothing. */
    if (number != SIGSTOP && !is_continued())
        suffer(SIGSTOP);
}

/* timeout makes a group and ignores SIGTTIN, so only its child stops for want of the terminal. */
static bool has_stopped_child(const launch *job)
{
    arena scratch = {0};
    const long pid = job->child.proc_pid;
    procfs_pids children = {0};
    procfs_add_children(&scratch, pid, pid, &children);
    bool found = false;
    VEC_EACH(child, &children)
        found = found || procfs_read_status(*child).state == 'T';
    arena_free(&scratch);
    return found;
}

static bool is_apart_from_terminal(const launch *job)
{
    return stands_for_own_group(job) && terminal_belongs_to(getpgrp());
}

/* Many programs close standard error just before they exit, and mcaload may still have a message
 * then. So it waits a little before it does the same. */
static void follow_stderr(launch *job)
{
    if (!job->may_close_stderr)
        return;
    if (!descriptors_stderr_is_abandoned(job->child.proc_pid))
        job->abandoned_ms = 0;
    else if (!job->abandoned_ms)
        job->abandoned_ms = clock_ms();
    else if (clock_ms() >= job->abandoned_ms + LOOK_MS && peek(job, WEXITED) < 0) {
        descriptors_release_stderr();
        job->may_close_stderr = false;
    }
}

static void clean_up(launch *job)
{
    witness_end(&job->box.helper);
    close(job->box.signals);
    descriptors_regain_stderr();
}

int launch_prepare(arena *memory, const launch_request *request, launch *job)
{
    sigset_t all;
    sigfillset(&all);
    *job = (launch){.box = {.memory = memory,
                            .signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC),
                            .helper.socket = -1},
                    .parent = getppid(),
                    .may_close_stderr = !request->reports_on_stderr};
    if (job->box.signals < 0)
        return errno;
    const int failure = spawn_prepare(memory, request->command, request->settings, &job->child);
    if (failure) {
        clean_up(job);
        return failure;
    }
    descriptors_release(&request->written);
    job->box.helper = witness_start(request->command, job->child.proc_pid);
    return 0;
}

int launch_start(launch *job)
{
    spawn_release(&job->child);
    /* The child can be stopped before it gets as far as exec. */
    while (poll(&(struct pollfd){job->child.channel, POLLIN, 0}, 1, EXEC_POLL_MS) == 0) {
        pass_on_signals(job, 0);
        follow_stop(job);
    }
    const int failure = spawn_finish(&job->child);
    if (failure)
        clean_up(job);
    return failure;
}

static void reap(launch *job)
{
    /* The command's last act may have been a signal to its parent. */
    pass_on_signals(job, 0);
    for (const long long end = clock_ms() + LOOK_MS;
         !inbox_is_empty(&job->box) && clock_ms() < end;)
        pass_on_signals(job, LOOK_MS);
    /* The name outlasts the process, until that is reaped. */
    arena scratch = {0};
    const char *line = procfs_read_text(&scratch, job->child.proc_pid, "comm");
    if (*line && strlen(line) <= sizeof job->last_name)
        memcpy(job->last_name, line, strlen(line) - 1);
    arena_free(&scratch);
    waitpid(job->child.pid, &job->status, 0);
    clean_up(job);
}

static long time_until(long long moment_ms)
{
    const long long left = moment_ms - clock_ms();
    return left < 0 ? 0 : left < LOOK_MS ? (long)left : LOOK_MS;
}

launch_news launch_wait(launch *job, long milliseconds)
{
    const long long end_ms = clock_ms() + milliseconds;
    while (peek(job, WEXITED) < 0) {
        follow_stop(job);
        follow_stderr(job);
        if (is_apart_from_terminal(job) && has_stopped_child(job))
            give_terminal_and_continue(job);
        const bool is_doomed = job->deadline_ms > 0;
        if (is_doomed && !time_until(job->deadline_ms)) {
            job->deadline_ms = -1;
            return LAUNCH_STUBBORN;
        }
        if (!time_until(end_ms))
            return LAUNCH_RUNNING;
        pass_on_signals(
            job, time_until(is_doomed && job->deadline_ms < end_ms ? job->deadline_ms : end_ms));
    }
    reap(job);
    return LAUNCH_ENDED;
}

void launch_repeat_signal(const launch *job)
{
    if (!WIFSIGNALED(job->status))
        return;
    /* A core of mcaload could replace the job's. A limit of 0 does not bind a core that goes to a
     * pipe, and an emulator heeds only the limit. */
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    suffer(WTERMSIG(job->status));
}
