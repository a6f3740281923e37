/* The transport for threads. A sender shows its buffer and waits; the receiver copies from it. */
#include "base/message.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef enum parcel_state {
    PARCEL_NONE,
    PARCEL_OFFERED,
    PARCEL_BEING_COPIED
} parcel_state;

typedef struct endpoint {
    mcaload_coll_transport transport;
    mcaload_coll_threads *threads;
    pthread_cond_t wake;
    parcel_state state; /* this and the rest describe what the rank is sending */
    int to;
    const void *data;
    size_t bytes;
} endpoint;

struct mcaload_coll_threads {
    pthread_mutex_t lock; /* never held during a copy */
    bool broken;          /* ranks disagreed on a length, so none may wait for another again */
    int ranks;
    endpoint endpoints[];
};

static bool break_off(mcaload_coll_threads *threads)
{
    threads->broken = true;
    for (int rank = 0; rank < threads->ranks; rank++)
        pthread_cond_signal(&threads->endpoints[rank].wake);
    return false;
}

static bool collect(endpoint *self, endpoint *sender, void *receive, size_t bytes)
{
    mcaload_coll_threads *threads = self->threads;
    while (!threads->broken &&
           !(sender->state == PARCEL_OFFERED && sender->to == self->transport.rank))
        pthread_cond_wait(&self->wake, &threads->lock);
    if (threads->broken || sender->bytes != bytes)
        return break_off(threads);
    if (bytes) {
        sender->state = PARCEL_BEING_COPIED;
        pthread_mutex_unlock(&threads->lock);
        memcpy(receive, sender->data, bytes);
        pthread_mutex_lock(&threads->lock);
    }
    sender->state = PARCEL_NONE;
    pthread_cond_signal(&sender->wake);
    return true;
}

/* Even after a failure, the buffer must stay until a copy in progress has ended. */
static bool await_collection(endpoint *self)
{
    while (self->state == PARCEL_BEING_COPIED ||
           (self->state == PARCEL_OFFERED && !self->threads->broken))
        pthread_cond_wait(&self->wake, &self->threads->lock);
    const bool collected = self->state == PARCEL_NONE;
    self->state = PARCEL_NONE;
    return collected;
}

static bool exchange(void *data, int to, const void *send, size_t send_bytes, int from,
                     void *receive, size_t receive_bytes)
{
    endpoint *self = data;
    mcaload_coll_threads *threads = self->threads;
    if (to < MCALOAD_COLL_NOBODY || to >= threads->ranks || from < MCALOAD_COLL_NOBODY ||
        from >= threads->ranks)
        return false;
    pthread_mutex_lock(&threads->lock);
    if (to != MCALOAD_COLL_NOBODY) {
        self->state = PARCEL_OFFERED;
        self->to = to;
        self->data = send;
        self->bytes = send_bytes;
        pthread_cond_signal(&threads->endpoints[to].wake);
    }
    const bool received = from == MCALOAD_COLL_NOBODY ||
                          collect(self, &threads->endpoints[from], receive, receive_bytes);
    const bool sent = await_collection(self);
    pthread_mutex_unlock(&threads->lock);
    return received && sent;
}

mcaload_status mcaload_coll_threads_new(int ranks, mcaload_coll_threads **threads,
                                        mcaload_error *error)
{
    if (!threads)
        return FAILURE(error, MCALOAD_ERR_USAGE,
                       "mcaload_coll_threads_new() needs a place for its result");
    *threads = NULL;
    if (ranks < 1)
        return FAILURE(error, MCALOAD_ERR_USAGE, "cannot connect %d ranks; give 1 or more", ranks);
    mcaload_coll_threads *made = malloc(sizeof *made + (size_t)ranks * sizeof(endpoint));
    if (!made)
        return FAILURE(error, MCALOAD_ERR_MEMORY, "out of memory");
    *made = (mcaload_coll_threads){.ranks = ranks};
    pthread_mutex_init(&made->lock, NULL);
    for (int rank = 0; rank < ranks; rank++) {
        endpoint *end = &made->endpoints[rank];
        *end = (endpoint){.transport = {.size = sizeof end->transport,
                                        .rank = rank,
                                        .ranks = ranks,
                                        .data = end,
                                        .exchange = exchange},
                          .threads = made};
        pthread_cond_init(&end->wake, NULL);
    }
    *threads = made;
    return MCALOAD_OK;
}

void mcaload_coll_threads_free(mcaload_coll_threads *threads)
{
    if (!threads)
        return;
    for (int rank = 0; rank < threads->ranks; rank++)
        pthread_cond_destroy(&threads->endpoints[rank].wake);
    pthread_mutex_destroy(&threads->lock);
    free(threads);
}

const mcaload_coll_transport *mcaload_coll_threads_transport(const mcaload_coll_threads *threads,
                                                             int rank)
{
    if (!threads || rank < 0 || rank >= threads->ranks)
        return NULL;
    return &threads->endpoints[rank].transport;
}
