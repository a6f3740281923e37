#include "base/verdict.h"

#include "base/message.h"
#include "common/trees.h"

verdict reach_verdict(const mcaload_coll_transport *transport, verdict_kind own, const char *why)
{
    mcaload_reason broken;
    const team all = team_of_all(transport, &broken);
    int64_t worst = (int64_t)own * all.count + all.self;
    bool connected = team_minimum(&all, &worst, 1);
    verdict found = {.kind = (verdict_kind)(worst / all.count), .rank = (int)(worst % all.count)};
    if (connected && found.kind != VERDICT_FINE) {
        compose(&found.why, "%s", why);
        connected = binomial_bcast(&all, &found.why, sizeof found.why, found.rank);
    }
    if (!connected) {
        found = (verdict){.kind = VERDICT_CUT_OFF, .rank = all.self};
        compose(&found.why, "%s", broken.text);
    }
    return found;
}

bool agree_over_transport(void *data, int64_t *values, size_t count)
{
    mcaload_reason unused;
    const team all = team_of_all(data, &unused);
    return team_minimum(&all, values, count);
}
