/* One of the hundred. `run` defines NAME and PRIORITY. It is about as small as a component gets,
 * which is the best case for loading them all. */
#include <mcaload/component.h>

#include <stdlib.h>
#include <string.h>

#ifndef NAME
#define NAME sample
#define PRIORITY 1
#endif

static size_t measure(const char *text)
{
    char *copy = strdup(text);
    const size_t length = copy ? strlen(copy) : 0;
    free(copy);
    return length + PRIORITY;
}

static size_t (*module)(const char *text) = measure;

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    (void)state, (void)request, (void)reason;
    answer->priority = PRIORITY;
    answer->module = &module;
    return MCALOAD_ACCEPT;
}

#define DECLARE(name)                                                                              \
    MCALOAD_MANIFEST(bench, name, "1.0", 1, PRIORITY, "A component to choose from");               \
    MCALOAD_PARAM_SIZE(bench, name, chunk, "64k", "Bytes sent in one step");                       \
    MCALOAD_ENTRY(bench, name, NULL, query, NULL, NULL)
DECLARE(NAME);
