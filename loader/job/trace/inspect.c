#include "job/trace/inspect.h"

#include "base/procfs.h"
#include "job/trace/linkmaps.h"
#include "ldso/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_TRIES = 5,
    MOST_ENVIRONMENT = 1 << 21
};

/* /proc spells the paths of a process that has called chroot with its root, `top`, before them. */
static const char *within(const char *top, const char *path)
{
    const char *rest = *top ? path_below(top, path) : NULL;
    return !rest ? path : *rest ? rest : "/";
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH", and only PATH can hold a slash. */
static elf_mappings read_mappings(arena *memory, long pid)
{
    elf_mappings mappings = {0};
    const char *top = procfs_read_link(memory, pid, "root");
    const string_vec lines = text_split(memory, procfs_read(memory, pid, "maps").bytes, "\n");
    VEC_EACH(line, &lines) {
        elf_mapping mapping = {.path = strchr(*line, '/')};
        char *rest;
        if (!mapping.path)
            continue;
        mapping.path = within(top, mapping.path);
        mapping.range.start = strtoull(*line, &rest, 16);
        mapping.range.end = strtoull(rest + 1, &rest, 16);
        mapping.range.offset = strtoull(rest + sizeof " rwxp", NULL, 16);
        VEC_PUSH(memory, &mappings, mapping);
    }
    return mappings;
}

static mcaload_status refuse_process(long pid, int number, mcaload_error *error)
{
    if (number == ENOENT)
        return FAIL(error, MCALOAD_ERR_USAGE, "there is no process %ld on this machine", pid);
    if (number == ESRCH)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "process %ld has no memory: it has ended, or is a thread of the kernel", pid);
    if (number == EACCES || number == EPERM)
        return FAIL(
            error, MCALOAD_ERR_SYSTEM,
            "no permission to read the memory of process %ld; that takes its owner or root, "
            "and root if kernel.yama.ptrace_scope is not 0; or start it under mcaload --run",
            pid);
    return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot read process %ld: %s", pid, strerror(number));
}

static mcaload_status status_of_lists(linkmaps_result result, const char *subject,
                                      const char *if_absent, mcaload_error *error)
{
    if (result == LINKMAPS_READ)
        return MCALOAD_OK;
    if (result == LINKMAPS_BROKEN)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s has a damaged link map: its list of libraries loops or leads nowhere; run "
                    "the program under mcaload --run",
                    subject);
    return FAIL(error, MCALOAD_ERR_SYSTEM, "%s has no link map: %s", subject,
                result == LINKMAPS_STATIC ? "its program is linked statically" : if_absent);
}

static linkmaps_result read_once(arena *memory, trace *traced, bool only_if_busy)
{
    const file_content vector = procfs_read(memory, traced->pid, "auxv");
    traced->remote->pages = (map){0};
    traced->remote->vector = (elf_span){(const unsigned char *)vector.bytes, vector.size};
    traced->remote->mappings = read_mappings(memory, traced->pid);
    return linkmaps_read(memory, traced, only_if_busy);
}

static remote open_memory(arena *memory, long pid)
{
    return (remote){.memory = memory,
                    .descriptor =
                        open(text_format(memory, "/proc/%ld/mem", pid), O_RDONLY | O_CLOEXEC)};
}

trace inspect_activity(arena *memory, long pid)
{
    remote inspected = open_memory(memory, pid);
    trace traced = {.pid = pid, .directory = "", .remote = &inspected};
    if (inspected.descriptor < 0 || read_once(memory, &traced, true) != LINKMAPS_READ)
        traced.activity = 0;
    remote_close(&inspected);
    traced.remote = NULL;
    return traced;
}

/* Waits a little if ld.so is in a call, to see whether that gets any further. */
static void measure_stall(trace *traced, long thread)
{
    if (!traced->activity)
        return;
    arena scratch = {0};
    nanosleep(&(struct timespec){.tv_nsec = INSPECT_STALL_MS * 1000000L}, NULL);
    if (inspect_activity(&scratch, thread).activity == traced->activity)
        traced->stalled_ms = INSPECT_STALL_MS;
    else
        traced->activity = 0;
    arena_free(&scratch);
}

/* Reads the link maps, several times if need be: a dlopen in progress may tear the lists. */
static linkmaps_result read_with_retries(arena *memory, trace *traced)
{
    const trace blank = *traced;
    linkmaps_result result = LINKMAPS_ABSENT;
    for (int tries = 0; tries < MOST_TRIES && result >= LINKMAPS_ABSENT; tries++) {
        if (tries)
            nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        *traced = blank;
        result = read_once(memory, traced, false);
    }
    return result;
}

/* Once the main thread has ended, /proc shows the memory only under the id of another. */
static long find_live_thread(arena *memory, long pid)
{
    long found = pid;
    procfs_numbers threads = {0};
    procfs_list(memory, pid, "task", &threads);
    for (size_t i = 0; i < threads.count && !*procfs_read_link(memory, found, "exe"); i++)
        found = threads.items[i];
    return found;
}

mcaload_status inspect_pid(arena *memory, long pid, remote *inspected, trace *traced,
                           mcaload_error *error)
{
    const long thread = find_live_thread(memory, pid);
    *inspected = open_memory(memory, thread);
    if (inspected->descriptor < 0)
        return refuse_process(pid, errno, error);
    if (!procfs_read(memory, thread, "auxv").size || !*procfs_read_link(memory, thread, "exe"))
        return refuse_process(pid, ESRCH, error);
    *traced = (trace){
        .pid = thread,
        .directory = procfs_read_link(memory, thread, "cwd"),
        .environment = procfs_split_environment(memory, procfs_read(memory, thread, "environ")),
        .arch = elf_arch_native(),
        .remote = inspected,
    };
    const char *top = procfs_read_link(memory, thread, "root");
    traced->directory = within(top, traced->directory);
    if (strlen(top) > 1 || !text_equal(procfs_read_link(memory, thread, "ns/mnt"),
                                       procfs_read_link(memory, procfs_self(), "ns/mnt")))
        traced->root = text_format(memory, "/proc/%ld/root", thread);
    const linkmaps_result result = read_with_retries(memory, traced);
    measure_stall(traced, thread);
    traced->pid = pid;
    return status_of_lists(result, text_format(memory, "process %ld", pid),
                           "it is not a 64-bit program on glibc, or is still starting", error);
}

bool inspect_is_alive(const remote *inspected)
{
    char byte;
    return pread(inspected->descriptor, &byte, 1, (off_t)remote_vector_value(inspected, AT_PHDR)) !=
           0;
}

/* The kernel puts the arguments and the environment just below the program's name. */
static string_vec read_environment(arena *memory, remote *inspected)
{
    const uint64_t end = remote_vector_value(inspected, AT_EXECFN);
    const uint64_t floor = remote_vector_value(inspected, AT_RANDOM);
    const size_t size = end - floor <= MOST_ENVIRONMENT ? end - floor : 0;
    char *bytes = ARENA_ARRAY(memory, char, size);
    const bool is_read = bytes && remote_read(inspected, floor, bytes, size);
    return procfs_split_environment(memory,
                                    (file_content){.bytes = bytes, .size = is_read ? size : 0});
}

mcaload_status inspect_core(arena *memory, const char *path, remote *inspected, trace *traced,
                            mcaload_error *error)
{
    *inspected = (remote){.memory = memory,
                          .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    struct stat facts;
    if (inspected->descriptor < 0 || fstat(inspected->descriptor, &facts) != 0)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot read the core file %s: %s", path,
                    strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, MCALOAD_ERR_USAGE, "%s is not a regular file; save the core in one",
                    path);
    elf_core core;
    elf_defect defect;
    if (!elf_core_read(memory, inspected->descriptor, (uint64_t)facts.st_size, &core, &defect))
        return FAIL(error, MCALOAD_ERR_SYSTEM, "%s %s; %s", path, defect.cause, defect.cure);
    inspected->ranges = core.ranges;
    inspected->mappings = core.mappings;
    inspected->vector = core.vector;
    *traced = (trace){
        .pid = core.pid,
        .environment = read_environment(memory, inspected),
        .arch = core.arch,
        .remote = inspected,
        .signal = core.signal,
        .instruction = core.instruction,
        .time = (uint64_t)(facts.st_mtime + 1) * 1000000000,
    };
    const char *directory = trace_setting(&traced->environment, "PWD");
    traced->directory = directory ? directory : "";
    return status_of_lists(linkmaps_read(memory, traced, false), path,
                           "the program is not on glibc, or the dump left out private memory; set "
                           "/proc/PID/coredump_filter to 0x33 and dump it again",
                           error);
}
