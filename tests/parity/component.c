/* Linked into a case's plugin, with -DNAME=<name>, to make a component that answers as its probe.
 */
#include "../isolation/fixtures/answering.h"

#define PROBE_OF(name) mca_coll_##name##_probe
#define PROBE(name) PROBE_OF(name)
#define COMPONENT(name) ANSWERING_COMPONENT(name, 10)

#ifndef NAME
#define NAME example
#endif

#ifdef __cplusplus
extern "C"
#endif
    int PROBE(NAME)(void);

static int answer(void)
{
    return PROBE(NAME)();
}

COMPONENT(NAME);
