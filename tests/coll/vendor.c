/* A component with a vendor library's needs: it takes down its connections together with the other
 * ranks, has traffic of its own to move, and wants to know the job. It serves only barriers. */
#include <mcaload/coll.h>

#include <stdlib.h>

MCALOAD_MANIFEST(coll, vendor, "1.0", MCALOAD_COLL_INTERFACE, 0, "Logs what happens to it");

typedef struct vendor {
    mcaload_coll_module interface;
    const mcaload_services *host;
    const mcaload_coll_transport *transport;
    bool moved;
} vendor;

/* As "disabled on job ranks 2 0 of 3". */
static void report(const vendor *self, const char *event)
{
    const mcaload_coll_transport *link = self->transport;
    char *line;
    size_t length;
    FILE *text = open_memstream(&line, &length);
    if (!text)
        abort();
    fputs(event, text);
    if (MCALOAD_COLL_HAS(mcaload_coll_transport, link, job_ranks) && link->job_ranks) {
        fputs(link->is_job ? " on the job's own ranks" : " on job ranks", text);
        for (int rank = 0; rank < link->ranks; rank++)
            fprintf(text, " %d", link->job_ranks[rank]);
        fprintf(text, " of %d", link->job_size);
    }
    fclose(text);
    self->host->log(self->host, MCALOAD_LOG_WARNING, line);
    free(line);
}

static bool meet_everybody(const mcaload_coll_transport *link)
{
    bool met = true;
    for (int distance = 1; met && distance < link->ranks; distance++)
        met = link->exchange(link->data, (link->rank + distance) % link->ranks, NULL, 0,
                             (link->rank + link->ranks - distance) % link->ranks, NULL, 0);
    return met;
}

static mcaload_result run(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    const mcaload_coll_transport *link = ((const vendor *)module)->transport;
    (void)call;
    link->progress(link->data);
    return meet_everybody(link) ? MCALOAD_ACCEPT : mcaload_fail(reason, "cut off");
}

static void disable(mcaload_coll_module *module)
{
    const vendor *self = (const vendor *)module;
    const bool met = meet_everybody(self->transport);
    if (!met || !self->transport->rank)
        report(self, met ? "disabled" : "cut off");
}

static void progress(mcaload_coll_module *module)
{
    vendor *self = (vendor *)module;
    if (!self->moved)
        report(self, "moved");
    self->moved = true;
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    vendor *self = malloc(sizeof *self);
    if (!self)
        return mcaload_fail(reason, "out of memory");
    *self = (vendor){.interface = {.size = sizeof self->interface,
                                   .offers = MCALOAD_COLL_BIT(MCALOAD_COLL_BARRIER),
                                   .run = run,
                                   .disable = disable,
                                   .progress = progress},
                     .host = state,
                     .transport = ((const mcaload_coll_request *)request)->transport};
    answer->module = self;
    return MCALOAD_ACCEPT;
}

static void release(void *state, void *module)
{
    (void)state;
    free(module);
}

MCALOAD_ENTRY(coll, vendor, NULL, query, release, NULL);
