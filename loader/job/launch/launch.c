#include "job/launch/launch.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "job/launch/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 400, /* mpirun follows SIGTERM with SIGKILL after a second */
    CHECK_MS = 200, /* between checks for what a job does without a signal to its parent */
    EXEC_POLL_MS = 20
};

/* Takes the signal's default action, whatever mcaload inherited. */
static void raise_default(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* Returns whether the process group has mcaload's controlling terminal. */
static bool has_terminal(pid_t group)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return false;
    const bool belongs = tcgetpgrp(terminal) == group;
    close(terminal);
    return belongs;
}

/* Gives the terminal to `group` if mcaload's group has it. A shell makes a command the leader of a
 * group that has the terminal, so a command that asks for a group of its own stays where it is.
 * Under mcaload it moves to a new group, and the terminal has to move with it. */
static bool hand_over_terminal(pid_t group)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return false;
    const bool given = tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, group) == 0;
    close(terminal);
    return given;
}

/* Without mcaload, the command would lead mcaload's group, and so could not have left it. */
static bool stands_for_own_group(const launch *run)
{
    return getpgrp() == getpid() && getpgid(run->child.pid) == run->child.pid;
}

/* Sends a copy of a signal. A queued one keeps its value and sender; the kernel lets nobody pose as
 * the sender of kill. */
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

static bool is_for_parent(const launch *run, const inbox_signal *signal)
{
    return is_from(signal, run->child.pid) && !signal->witnessed;
}

/* Returns who has yet to get the signal: a process, minus a group, or 0 for nobody. */
static pid_t find_receiver(const launch *run, const inbox_signal *signal)
{
    const pid_t command = run->child.pid;
    if (is_for_parent(run, signal))
        return getppid() == run->parent ? run->parent : 0;
    if (!signal->witnessed)
        return command;
    if (getpgid(command) == getpgrp() || is_from(signal, command))
        return 0;
    if (stands_for_own_group(run))
        return -command;
    /* timeout signals its child and then its group, and the two may have merged. */
    return is_from(signal, run->parent) ? command : 0;
}

/* Returns whether the signal tells the command to end. An interactive one outlives a single ^C. */
static bool is_interruption(launch *run, const struct signalfd_siginfo *signal)
{
    if (signal->ssi_signo == SIGINT && signal->ssi_code == SI_KERNEL)
        return ++run->interrupts > 1;
    return signal->ssi_signo == SIGINT || signal->ssi_signo == SIGTERM ||
           signal->ssi_signo == SIGHUP || signal->ssi_signo == SIGQUIT;
}

static void pass_on_signals(launch *run, long milliseconds)
{
    inbox_wait(&run->box, milliseconds);
    for (inbox_signal signal; inbox_take(&run->box, &signal);) {
        if (signal.info.ssi_signo == SIGCONT && run->had_terminal && stands_for_own_group(run))
            hand_over_terminal(run->child.pid);
        const pid_t receiver = find_receiver(run, &signal);
        if (receiver)
            send_like(receiver, &signal.info);
        if (!is_for_parent(run, &signal) && is_interruption(run, &signal.info) && !run->deadline_ms)
            run->deadline_ms = signal.time_ms + GRACE_MS;
    }
}

/* Returns the signal or status of a WSTOPPED or WEXITED change, or -1. The change stays pending. */
static int peek(const launch *run, int change)
{
    siginfo_t info = {0};
    waitid(P_PID, (id_t)run->child.pid, &info, change | WNOHANG | WNOWAIT);
    return info.si_pid ? info.si_status : -1;
}

static bool is_continued(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

static bool give_terminal_and_continue(const launch *run)
{
    return stands_for_own_group(run) && hand_over_terminal(run->child.pid) &&
           kill(-run->child.pid, SIGCONT) == 0;
}

/* Stops mcaload if the command has stopped: only then does a shell take the terminal back. */
static void follow_stop(launch *run)
{
    const int number = inbox_is_empty(&run->box) ? peek(run, WSTOPPED) : -1;
    if (number < 0 || ((number == SIGTTIN || number == SIGTTOU) && give_terminal_and_continue(run)))
        return;
    /* waitid still reports a stop after a debugger has let the command run. */
    const char state = procfs_read_status(run->child.proc_pid).state;
    if (state && state != 'T')
        return;
    run->had_terminal = has_terminal(run->child.pid);
    witness_expect_stop(&run->box.witness);
    /* Stopping would discard a SIGCONT that the command has yet to get. */
    if (is_continued())
        return;
    raise_default(number);
    /* In an orphaned process group, the other stop signals do nothing. */
    if (number != SIGSTOP && !is_continued())
        raise_default(SIGSTOP);
}

/* timeout makes a group and ignores SIGTTIN, so only its child stops for want of the terminal. */
static bool has_stopped_child(const launch *run)
{
    arena scratch = {0};
    const long pid = run->child.proc_pid;
    procfs_numbers children = {0};
    procfs_add_children(&scratch, pid, pid, &children);
    bool found = false;
    VEC_EACH(child, &children)
        found = found || procfs_read_status(*child).state == 'T';
    arena_free(&scratch);
    return found;
}

static bool is_apart_from_terminal(const launch *run)
{
    return stands_for_own_group(run) && has_terminal(getpgrp());
}

/* Closes standard error a little after the command has. Many programs close it just before they
 * exit, and mcaload may still have a message then. */
static void follow_stderr(launch *run)
{
    if (!run->may_close_stderr)
        return;
    if (!descriptors_stderr_is_abandoned(run->child.proc_pid))
        run->abandoned_ms = 0;
    else if (!run->abandoned_ms)
        run->abandoned_ms = clock_ms();
    else if (clock_ms() >= run->abandoned_ms + CHECK_MS && peek(run, WEXITED) < 0) {
        descriptors_release_stderr();
        run->may_close_stderr = false;
    }
}

static void clean_up(launch *run)
{
    witness_end(&run->box.witness);
    close(run->box.signals);
    descriptors_regain_stderr();
}

int launch_prepare(arena *memory, const launch_request *request, const string_vec *settings,
                   door entrance, launch *run)
{
    sigset_t blocked;
    sigfillset(&blocked);
    *run = (launch){.box = {.memory = memory,
                            .signals = signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC),
                            .witness.socket = -1,
                            .entrance = entrance},
                    .parent = getppid(),
                    .may_close_stderr = !request->reports_on_stderr};
    if (run->box.signals < 0)
        return errno;
    const int failure = spawn_prepare(memory, request->command, settings, &run->child);
    if (failure) {
        clean_up(run);
        return failure;
    }

    descriptors_release(&request->written);
    run->box.witness = witness_start(request->command, run->child.proc_pid);
    return 0;
}

int launch_start(launch *run)
{
    spawn_release(&run->child);
    /* The child can be stopped before it gets as far as exec. */
    while (poll(&(struct pollfd){run->child.channel, POLLIN, 0}, 1, EXEC_POLL_MS) == 0) {
        pass_on_signals(run, 0);
        follow_stop(run);
    }
    const int failure = spawn_finish(&run->child);
    if (failure)
        clean_up(run);
    return failure;
}

static void reap(launch *run)
{
    /* The command's last act may have been a signal to its parent. */
    pass_on_signals(run, 0);
    for (const long long end = clock_ms() + CHECK_MS;
         !inbox_is_empty(&run->box) && clock_ms() < end;)
        pass_on_signals(run, CHECK_MS);
    /* The name outlasts the process, until that is reaped. */
    arena scratch = {0};
    const char *line = procfs_read(&scratch, run->child.proc_pid, "comm").bytes;
    if (*line && strlen(line) <= sizeof run->last_name)
        memcpy(run->last_name, line, strlen(line) - 1);
    arena_free(&scratch);
    waitpid(run->child.pid, &run->status, 0);
    clean_up(run);
}

static long time_until(long long moment_ms)
{
    const long long left = moment_ms - clock_ms();
    return left < 0 ? 0 : left < CHECK_MS ? (long)left : CHECK_MS;
}

launch_state launch_wait(launch *run, long milliseconds)
{
    const long long end_ms = clock_ms() + milliseconds;
    while (peek(run, WEXITED) < 0) {
        follow_stop(run);
        follow_stderr(run);
        if (is_apart_from_terminal(run) && has_stopped_child(run))
            give_terminal_and_continue(run);
        const bool must_end = run->deadline_ms > 0;
        if (must_end && !time_until(run->deadline_ms)) {
            run->deadline_ms = -1;
            return LAUNCH_STUBBORN;
        }
        if (!time_until(end_ms))
            return LAUNCH_RUNNING;
        pass_on_signals(
            run, time_until(must_end && run->deadline_ms < end_ms ? run->deadline_ms : end_ms));
    }
    reap(run);
    return LAUNCH_ENDED;
}

void launch_repeat_signal(int number)
{
    /* A core of mcaload could replace the job's. A limit of 0 does not bind a core that goes to a
     * pipe, and an emulator heeds only the limit. */
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise_default(number);
}
