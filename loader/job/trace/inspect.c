#include "job/trace/inspect.h"

#include "job/trace/linkmaps.h"
#include "job/trace/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_TRIES = 5,
    MOST_ENVIRONMENT = 1 << 21
};

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH", and only PATH can hold a slash. */
static elf_mappings read_mappings(arena *memory, long pid)
{
    elf_mappings mappings = {0};
    const elf_span maps = procfs_read_file(memory, pid, "maps");
    const string_vec lines = text_split(memory, maps.bytes ? (const char *)maps.bytes : "", "\n");
    VEC_EACH(line, &lines) {
        elf_mapping one = {.path = strchr(*line, '/')};
        char *rest;
        if (!one.path)
            continue;
        one.range.start = strtoull(*line, &rest, 16);
        one.range.end = strtoull(rest + 1, &rest, 16);
        one.range.offset = strtoull(rest + sizeof " rwxp", NULL, 16);
        VEC_PUSH(memory, &mappings, one);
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

/* A dlopen in progress may tear the lists as they are read. */
static linkmaps_result read_steadily(arena *memory, trace *seen)
{
    const trace blank = *seen;
    linkmaps_result result = LINKMAPS_ABSENT;
    for (int tries = 0; tries < MOST_TRIES && result >= LINKMAPS_ABSENT; tries++) {
        if (tries)
            nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        *seen = blank;
        seen->memory->pages = (map){0};
        seen->memory->vector = procfs_read_file(memory, seen->pid, "auxv");
        seen->memory->mappings = read_mappings(memory, seen->pid);
        result = linkmaps_read(memory, seen);
    }
    return result;
}

/* Once the main thread has ended, /proc shows the memory only under the id of another. */
static long find_live_thread(arena *memory, long pid)
{
    long found = pid;
    DIR *threads = opendir(text_format(memory, "/proc/%ld/task", pid));
    const struct dirent *entry;
    while (threads && !*procfs_read_link(memory, found, "exe") && (entry = readdir(threads)))
        found = strtol(entry->d_name, NULL, 10);
    if (threads)
        closedir(threads);
    return found ? found : pid;
}

mcaload_status inspect_pid(arena *memory, long pid, remote *other, trace *seen,
                           mcaload_error *error)
{
    const long thread = find_live_thread(memory, pid);
    const char *path = text_format(memory, "/proc/%ld/mem", thread);
    *other = (remote){.memory = memory, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (other->descriptor < 0)
        return refuse_process(pid, errno, error);
    if (!procfs_read_file(memory, thread, "auxv").size || !*procfs_read_link(memory, thread, "exe"))
        return refuse_process(pid, ESRCH, error);
    *seen = (trace){
        .pid = thread,
        .directory = procfs_read_link(memory, thread, "cwd"),
        .environment =
            procfs_split_environment(memory, procfs_read_file(memory, thread, "environ")),
        .arch = elf_arch_native(),
        .memory = other,
    };
    if (!text_equal(procfs_read_link(memory, thread, "ns/mnt"),
                    procfs_read_link(memory, getpid(), "ns/mnt")))
        seen->root = text_format(memory, "/proc/%ld/root", thread);
    const linkmaps_result result = read_steadily(memory, seen);
    seen->pid = pid;
    return status_of_lists(result, text_format(memory, "process %ld", pid),
                           "it is not a 64-bit program on glibc, or is still starting", error);
}

bool inspect_is_alive(const remote *other)
{
    char byte;
    return pread(other->descriptor, &byte, 1, (off_t)remote_vector_value(other, AT_PHDR)) != 0;
}

/* The kernel puts the arguments and the environment just below the program's name. */
static string_vec read_environment(arena *memory, remote *other)
{
    const uint64_t end = remote_vector_value(other, AT_EXECFN);
    const uint64_t floor = remote_vector_value(other, AT_RANDOM);
    const size_t size = end - floor <= MOST_ENVIRONMENT ? end - floor : 0;
    unsigned char *bytes = ARENA_ARRAY(memory, unsigned char, size);
    const bool whole = bytes && remote_read(other, floor, bytes, size);
    return procfs_split_environment(memory, (elf_span){bytes, whole ? size : 0});
}

mcaload_status inspect_core(arena *memory, const char *path, remote *other, trace *seen,
                            mcaload_error *error)
{
    *other = (remote){.memory = memory,
                      .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    struct stat facts;
    if (other->descriptor < 0 || fstat(other->descriptor, &facts) != 0)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot read the core file %s: %s", path,
                    strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, MCALOAD_ERR_USAGE, "%s is not a regular file; save the core in one",
                    path);
    elf_core core;
    elf_defect defect;
    if (!elf_core_read(memory, other->descriptor, (uint64_t)facts.st_size, &core, &defect))
        return FAIL(error, MCALOAD_ERR_SYSTEM, "%s %s; %s", path, defect.cause, defect.cure);
    other->ranges = core.ranges;
    other->mappings = core.mappings;
    other->vector = core.vector;
    *seen = (trace){
        .pid = core.pid,
        .environment = read_environment(memory, other),
        .arch = core.arch,
        .memory = other,
        .signal = core.signal,
        .instruction = core.instruction,
        .time = (uint64_t)(facts.st_mtime + 1) * 1000000000,
    };
    const char *directory = trace_setting(&seen->environment, "PWD");
    seen->directory = directory ? directory : "";
    return status_of_lists(linkmaps_read(memory, seen), path,
                           "the program is not on glibc, or the dump left out private memory; set "
                           "/proc/PID/coredump_filter to 0x33 and dump it again",
                           error);
}
