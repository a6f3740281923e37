#include "cli/launch.h"

#include "process/inspect.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WITNESS_MS = 30, /* Slurm signals a step's processes one by one */
    GRACE_MS = 400   /* mpirun follows SIGTERM with SIGKILL after a second */
};

static struct timespec span_of(long milliseconds)
{
    return (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
}

static long long now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

/* Nothing in a signal says whether it was sent to the whole group, and so has reached the command
 * already. This idle member of the group answers whether it got the signal too. */
static _Noreturn void be_witness(int socket)
{
    prctl(PR_SET_NAME, "signal-witness");
    const struct timespec patience = span_of(WITNESS_MS);
    for (int number; read(socket, &number, sizeof number) == sizeof number;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        const bool got = sigtimedwait(&one, NULL, &patience) == number;
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

static void start_witness(launch *job)
{
    const pid_t parent = getpid();
    int ends[2];
    job->witness_socket = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if ((job->witness = fork()) == 0) {
        die_with(parent);
        close(ends[0]);
        be_witness(ends[1]);
    }
    close(ends[1]);
    job->witness_socket = ends[0];
}

static void stop_witness(launch *job)
{
    if (job->witness > 0 && kill(job->witness, SIGKILL) == 0)
        waitpid(job->witness, NULL, 0);
    if (job->witness_socket >= 0)
        close(job->witness_socket);
}

static bool reached_command(const launch *job, int number)
{
    bool got = false;
    return send(job->witness_socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           read(job->witness_socket, &got, sizeof got) == sizeof got && got &&
           getpgid(job->pid) == getpgrp();
}

/* Job control acts on mcaload as it does on the command. */
static sigset_t signals_to_catch(void)
{
    static const int left[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t caught;
    sigfillset(&caught);
    for (size_t i = 0; i < COUNT_OF(left); i++)
        sigdelset(&caught, left[i]);
    return caught;
}

/* Else the other end of a pipe would not notice when the command closes it. */
static void let_go_of(int descriptor)
{
    const int null = fcntl(descriptor, F_GETFD) == 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    if (null < 0)
        return;
    dup2(null, descriptor);
    close(null);
}

static int wait_for_exec(launch *job, const int channel[2])
{
    int number = job->pid < 0 ? errno : 0;
    close(channel[1]);
    if (!number && read(channel[0], &number, sizeof number) == sizeof number)
        waitpid(job->pid, NULL, 0);
    close(channel[0]);
    if (number)
        return number;
    let_go_of(STDIN_FILENO);
    let_go_of(STDOUT_FILENO);
    start_witness(job);
    return 0;
}

int launch_start(arena *memory, const string_vec *command, const string_vec *settings, launch *job)
{
    char **words = ARENA_ARRAY(memory, char *, command->count + 1);
    int channel[2];
    if (!words || pipe2(channel, O_CLOEXEC) != 0)
        return words ? errno : ENOMEM;
    memcpy(words, command->items, command->count * sizeof *words);
    *job = (launch){.caught = signals_to_catch()};
    sigset_t mask;
    struct sigaction on_child;
    sigprocmask(SIG_BLOCK, &job->caught, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    const pid_t parent = getpid();
    if ((job->pid = fork()) != 0)
        return wait_for_exec(job, channel);

    die_with(parent);
    VEC_EACH(setting, settings)
        putenv((char *)(uintptr_t)*setting);
    sigaction(SIGCHLD, &on_child, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    execvp(words[0], words);
    const int number = errno;
    _exit(write(channel[1], &number, sizeof number) < 0);
}

/* An interactive program lives through a single ^C. */
static bool is_interruption(launch *job, const siginfo_t *signal)
{
    if (signal->si_signo == SIGINT && signal->si_code == SI_KERNEL)
        return ++job->interrupts > 1;
    return signal->si_signo == SIGINT || signal->si_signo == SIGTERM ||
           signal->si_signo == SIGHUP || signal->si_signo == SIGQUIT;
}

static void pass_on(launch *job, const siginfo_t *signal)
{
    const bool ours = signal->si_code <= 0 && signal->si_pid == getpid();
    if (signal->si_signo == SIGCHLD || ours)
        return;
    if (!reached_command(job, signal->si_signo) && signal->si_pid != job->pid)
        kill(job->pid, signal->si_signo);
    if (is_interruption(job, signal) && !job->deadline_ms)
        job->deadline_ms = now_ms() + GRACE_MS;
}

/* The name outlasts the process, until that is reaped. */
static void read_last_name(launch *job)
{
    arena scratch = {0};
    const elf_span line = inspect_proc_file(&scratch, job->pid, "comm");
    if (line.size && line.size <= sizeof job->last_name)
        (void)snprintf(job->last_name, line.size, "%s", (const char *)line.bytes);
    arena_free(&scratch);
}

/* A shell takes the terminal back only once mcaload has stopped too. */
static bool has_ended(launch *job)
{
    siginfo_t news = {0};
    if (waitid(P_PID, (id_t)job->pid, &news, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
        !news.si_pid)
        return false;
    read_last_name(job);
    const pid_t changed = waitpid(job->pid, &job->status, WNOHANG | WUNTRACED);
    if (changed <= 0 || !WIFSTOPPED(job->status))
        return changed != 0;
    if (WSTOPSIG(job->status) == SIGTSTP && raise(SIGTSTP) == 0)
        kill(job->pid, SIGCONT);
    return false;
}

launch_news launch_wait(launch *job, long milliseconds)
{
    const long long left = job->deadline_ms > 0 ? job->deadline_ms - now_ms() : milliseconds;
    const struct timespec patience = span_of(left < 0              ? 0
                                             : left < milliseconds ? left
                                                                   : milliseconds);
    siginfo_t signal;
    if (sigtimedwait(&job->caught, &signal, &patience) > 0)
        pass_on(job, &signal);
    if (has_ended(job)) {
        stop_witness(job);
        return LAUNCH_ENDED;
    }
    if (job->deadline_ms <= 0 || now_ms() < job->deadline_ms)
        return LAUNCH_RUNNING;
    job->deadline_ms = -1;
    return LAUNCH_STUBBORN;
}
