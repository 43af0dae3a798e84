/*
 * A scan visits rows of a version through a column's index, in that column's order. It merges the
 * lists of all runs, and passes over each row whose key a newer run has too.
 */
#pragma once

#include "dict/version/version.h"

enum selector {
    SELECT_EQUAL,  /* the rows that have the text as their value, however it is spelled */
    SELECT_PREFIX, /* those whose value, as it is shown, starts with the text */
    SELECT_ASCENDING,
    SELECT_DESCENDING, /* nulls still come last */
};

struct selection {
    const struct column *column; /* of the version's schema, and indexed */
    enum selector selector;
    struct span text;
};

struct scan;

/* Borrows the version and the grant. The scan has no rows until it is started. */
int scan_new(const struct version *version, struct grant *grant, struct scan **result,
             struct error *error);
void scan_free(struct scan *scan);
DEFINE_CLEANUP(struct scan *, scan_free)

/* Starts over, on a selection of which it keeps a copy. A text that does not parse selects none. */
int scan_start(struct scan *scan, const struct selection *selection, struct error *error);

/* Goes back to the first row of the selection. */
void scan_rewind(struct scan *scan);

/* As version_next. */
int scan_next(struct scan *scan, struct cell *keys, struct hit *hits, size_t most,
              struct arena *scratch, struct error *error);
