#include "ranks.h"

#include <pthread.h>
#include <string.h>

enum {
    MOST_VALUES = 64
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t gathering[MOST_VALUES], result[MOST_VALUES];
    size_t count;
    int arrived, finished, round, most;
    bool broken;
} world = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static bool minimum(void *data, int64_t *values, size_t count)
{
    ((rank *)data)->rounds++;
    pthread_mutex_lock(&world.lock);
    const int round = world.round;
    world.broken = world.broken || count > MOST_VALUES || (world.arrived && count != world.count);
    world.count = count;
    for (size_t i = 0; !world.broken && i < count; i++)
        if (!world.arrived || values[i] < world.gathering[i])
            world.gathering[i] = values[i];
    if (++world.arrived == RANKS) {
        memcpy(world.result, world.gathering, sizeof world.result);
        world.arrived = 0;
        world.round++;
        pthread_cond_broadcast(&world.changed);
    }
    while (world.round == round && !world.finished)
        pthread_cond_wait(&world.changed, &world.lock);
    const bool sound = !(world.broken = world.broken || world.round == round);
    if (sound)
        memcpy(values, world.result, count * sizeof *values);
    pthread_mutex_unlock(&world.lock);
    return sound;
}

static void *run_rank(void *data)
{
    rank *self = data;
    const mcaload_selection_options options = {
        .size = sizeof options, .agree = minimum, .agree_data = self};
    mcaload_selection *selection;
    if (self->before)
        self->before();
    self->status = mcaload_selection_new(self->coll, &options, &selection, &self->error);
    for (int i = 0; self->status == MCALOAD_OK && i < world.most; i++) {
        mcaload_module *module;
        self->status = mcaload_selection_next(selection, &module, &self->error);
        if (!module)
            break;
        (void)sprintf(self->order + strlen(self->order), "%s:%d ", puppet_of(module)->name(),
                      mcaload_module_describe(module)->priority);
        mcaload_module_release(module);
    }
    mcaload_selection_free(selection);
    pthread_mutex_lock(&world.lock);
    world.finished++;
    pthread_cond_broadcast(&world.changed);
    pthread_mutex_unlock(&world.lock);
    return NULL;
}

void select_together(rank *ranks, int most)
{
    pthread_t threads[RANKS];
    world.arrived = world.finished = 0;
    world.broken = false;
    world.most = most;
    for (int i = 0; i < RANKS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_rank, &ranks[i]), 0);
    for (int i = 0; i < RANKS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < RANKS; i++)
        mcaload_framework_close(ranks[i].coll);
    assert_false(world.broken);
}
