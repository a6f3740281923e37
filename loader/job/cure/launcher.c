#include "job/cure/launcher.h"

#include "audit/pin/format.h"
#include "base/file.h"
#include "ldso/machine.h"

#include <stdlib.h>
#include <unistd.h>

/* Open MPI refuses -x beside this parameter, which does the same. */
#define FORWARDED_LIST "mca_base_env_list"

bool launcher_is_named(const char *command)
{
    static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts(path_name(command), names[i]))
            return true;
    return false;
}

/* Slurm and Hydra pass every variable on, and Open MPI only those that it is told to. From its
 * version 5, mpirun is no link to another program, and is known by its neighbour. */
static bool is_open_mpi(arena *memory, const char *command)
{
    const char *found =
        launcher_is_named(command) ? machine_find_command(memory, &(machine){0}, command) : NULL;
    const char *path = found ? file_real_path(memory, found) : "", *name = path_name(path);
    return text_equal(name, "orterun") || text_equal(name, "prte") ||
           (text_equal(name, "mpirun") &&
            access(path_join(memory, path_directory(memory, path), "ompi_info"), X_OK) == 0);
}

string_vec launcher_forward_pins(arena *memory, const string_vec *command)
{
    static const char *const options[] = {"-x", "LD_AUDIT", "-x", PIN_VARIABLE};
    if (getenv("OMPI_MCA_" FORWARDED_LIST) || is_among(FORWARDED_LIST, command) ||
        !is_open_mpi(memory, command->items[0]))
        return *command;
    string_vec words = {0};
    VEC_EACH(word, command) {
        VEC_PUSH(memory, &words, *word);
        /* A colon starts another program, which has options of its own. */
        for (size_t i = 0;
             (word == command->items || text_equal(*word, ":")) && i < COUNT_OF(options); i++)
            VEC_PUSH(memory, &words, options[i]);
    }
    return memory->failed ? *command : words;
}

bool launcher_started_several(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, NULL, 10) > 1)
            return true;
    }
    return false;
}
