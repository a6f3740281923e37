/* Gives a framework and its components their parameters: what is declared, with what is set. */
#ifndef CATALOG_DECLARE_H
#define CATALOG_DECLARE_H

#include "catalog/entry.h"

typedef struct declarer {
    arena *memory;
    const catalog_request *request;
    string_vec *warnings;
    mcaload_error *error;
} declarer;

/* Fills in all of the catalog but its name and its entries. Fails with MCALOAD_ERR_SETTING on a bad
 * value or list, and with MCALOAD_ERR_USAGE if the host's own declaration is bad. */
mcaload_status declare_framework(const declarer *work, catalog *built);

/* Fills in the `params` of an entry whose manifest has been read. Fails on a bad value. */
mcaload_status declare_component(const declarer *work, catalog_entry *entry);

#endif
