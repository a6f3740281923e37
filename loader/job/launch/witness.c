#include "job/launch/witness.h"

#include "base/procfs.h"
#include "job/launch/descriptors.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WITNESS_NAME "signal-witness"

enum {
    SOCKET = STDIN_FILENO, /* in the witness */
    PROGRAM = STDOUT_FILENO,
    POLL_MS = 50,
    MOST_POLLS = 200, /* for an answer; a debugger may be holding the witness */
    IDLE_SECONDS = 1
};

/* mcaload sends a long: first the job's number, and then these. The witness sends each signal as it
 * comes, and signal 0 to end an answer. */
enum {
    ASK_FOR_SIGNALS = -1,
    EXPECT_STOP = -2
};

static void send_signals(int signals)
{
    struct signalfd_siginfo signal;
    while (read(signals, &signal, sizeof signal) == sizeof signal)
        if (signal.ssi_code != SI_TIMER)
            send(SOCKET, &signal, sizeof signal, MSG_NOSIGNAL);
}

/* Continues mcaload if the job has gone on without it, and returns whether the two have been
 * stopped together. If mcaload was stopped alone, it is left so until the job ends. */
static bool wake_parent_if_due(long parent, long job, bool stopped_together)
{
    if (procfs_read_status(parent).state != 'T')
        return stopped_together;
    const char state = procfs_read_status(job).state;
    if (state == 'T' || state == 't')
        return true;
    if ((stopped_together && state) || state == 'Z')
        kill(getppid(), SIGCONT);
    return stopped_together;
}

int witness_main(void)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    sigset_t blocked;
    sigfillset(&blocked);
    const int signals = signalfd(-1, &blocked, SFD_NONBLOCK);
    const long parent = procfs_read_status(procfs_self()).parent;
    long job, request;
    if (signals < 0 || recv(SOCKET, &job, sizeof job, 0) != sizeof job)
        return EXIT_FAILURE;
    /* SIGSTOP for the whole group stops the witness too. This timer continues it. */
    timer_t timer;
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    const bool has_timer = timer_create(CLOCK_MONOTONIC, &expiry, &timer) == 0;
    for (bool stopped = false;;) {
        if (has_timer)
            timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = IDLE_SECONDS}, NULL);
        struct pollfd ready[] = {{SOCKET, POLLIN, 0}, {signals, POLLIN, 0}};
        poll(ready, COUNT_OF(ready), stopped ? POLL_MS : -1);
        send_signals(signals);
        if (!ready[0].revents) {
            stopped = wake_parent_if_due(parent, job, stopped);
            continue;
        }
        if (recv(SOCKET, &request, sizeof request, 0) != sizeof request)
            return EXIT_SUCCESS;
        stopped = request == EXPECT_STOP;
        if (!stopped)
            send(SOCKET, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo),
                 MSG_NOSIGNAL);
    }
}

/* Executes this program again through ld.so, since pidof and killall know a process by its
 * executable. `pkill -f` goes by the arguments, so they are the job's. Returns if that fails. */
static void execute_under_other_name(const string_vec *command)
{
    const char *const start[] = {WITNESS_NAME, "/proc/self/fd/1", WITNESS_FLAG};
    char **words = calloc(COUNT_OF(start) + command->count + 1, sizeof *words);
    const int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    Dl_info loader;
    if (words && program >= 0 && dup2(program, PROGRAM) == PROGRAM &&
        dladdr((void *)getauxval(AT_BASE), &loader)) {
        memcpy(words, start, sizeof start);
        memcpy(words + COUNT_OF(start), command->items, command->count * sizeof *words);
        unsetenv("LD_AUDIT");
        unsetenv("LD_PRELOAD");
        execv(loader.dli_fname, words);
    }
    free(words);
}

/* `command` is NULL for a witness that stays a plain copy of mcaload. */
static _Noreturn void become_witness(int socket, pid_t parent, const string_vec *command)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent || dup2(socket, SOCKET) != SOCKET)
        _exit(EXIT_FAILURE);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    descriptors_close_above_standard();
    descriptors_reserve_standard();
    if (command)
        execute_under_other_name(command);
    _exit(witness_main());
}

static void send_request(witness *process, long request)
{
    if (process->socket >= 0 &&
        send(process->socket, &request, sizeof request, MSG_NOSIGNAL) != sizeof request)
        witness_end(process);
}

static witness try_start(const string_vec *command, long job)
{
    const pid_t parent = getpid();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (witness){.socket = -1};
    witness process = {.pid = fork(), .socket = ends[0]};
    if (process.pid == 0)
        become_witness(ends[1], parent, command);
    close(ends[1]);
    send_request(&process, job);
    witness_ask(&process);
    for (struct signalfd_siginfo early; witness_next_signal(&process, &early);) {
    }
    return process;
}

/* Under an emulator, ld.so may be unable to run the program. */
witness witness_start(const string_vec *command, long job)
{
    const witness process = try_start(command, job);
    return process.socket >= 0 ? process : try_start(NULL, job);
}

void witness_end(witness *process)
{
    if (process->socket < 0)
        return;
    close(process->socket);
    process->socket = -1;
    if (process->pid > 0 && kill(process->pid, SIGKILL) == 0)
        waitpid(process->pid, NULL, 0);
}

void witness_ask(witness *process)
{
    send_request(process, ASK_FOR_SIGNALS);
}

void witness_expect_stop(witness *process)
{
    send_request(process, EXPECT_STOP);
}

static bool await_message(const witness *process)
{
    for (int polls = 0; polls < MOST_POLLS; polls++) {
        if (poll(&(struct pollfd){process->socket, POLLIN, 0}, 1, POLL_MS) > 0)
            return true;
        siginfo_t stop = {0};
        if (waitid(P_PID, (id_t)process->pid, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid)
            kill(process->pid, SIGCONT);
    }
    return false;
}

bool witness_next_signal(witness *process, struct signalfd_siginfo *signal)
{
    if (process->socket >= 0 && await_message(process) &&
        recv(process->socket, signal, sizeof *signal, 0) == sizeof *signal)
        return signal->ssi_signo != 0;
    witness_end(process);
    return false;
}
