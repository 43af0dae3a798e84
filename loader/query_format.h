/*
 * What differs between plain, CSV and JSON Lines queries: how a text is cut into lines, and where
 * a line has its key. The rest, writing the answer included, is common to all.
 */
#pragma once

#include "dict/version.h"
#include "loader/notation.h"

/* Enough lookups at a time to hide the memory's latency, and few enough to stay in the cache. */
#define SHEET_LINES 256

/* What holds for all lines of a query. It does not change once the format has opened it. */
struct question {
    const struct query_format *format;
    const struct schema *schema;
    const struct notation *notation;
    size_t width; /* of a probe; 0 while the schema is unbound, when everything misses */
    bool keep_hits, keep_misses;
    struct buffer miss; /* what follows a line that missed */
};

/* Some lines of a query, on their way through one thread. */
struct sheet {
    struct span rest;    /* whole lines that are still to be read, followed by SLACK */
    uint64_t lines_read; /* from the chunk's start, blank lines included */
    struct arena scratch;
    struct span *texts; /* room for `width` */

    size_t count;
    struct span lines[SHEET_LINES]; /* without their endings */
    struct probe probes[SHEET_LINES];
    struct hit hits[SHEET_LINES];
};

struct query_format {
    const char *extension;
    const struct notation *notation; /* NULL for the dictionary's TSV */

    /* How much of a text that starts with a line is whole lines. */
    size_t (*whole)(struct span text);

    /* Fills an empty sheet from its `rest`. On a failure the bad line is not counted as read. */
    int (*read)(const struct question *question, struct sheet *sheet, struct error *error);
};

extern const struct query_format query_plain;
