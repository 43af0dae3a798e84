/* How a catalog announces its changes to whoever caches what it serves. */
#pragma once

struct dictionary;

enum catalog_event_kind {
    EVENT_ROW,       /* one key is written or removed */
    EVENT_ROWS,      /* any rows, the schema or the kept versions change */
    EVENT_CREATED,   /* a draft takes its name, perhaps with rows */
    EVENT_COMPACTED, /* the same rows are in other runs */
    EVENT_RENAMED,
    EVENT_ACCESS,
    EVENT_DROPPED, /* by itself, or by a rename onto its name */
};

struct catalog_event {
    enum catalog_event_kind kind;
    struct dictionary *dictionary;
    const char *old_name; /* for EVENT_RENAMED */
};

/*
 * The two calls come in pairs, on one thread, around every change that a reader could notice,
 * whoever starts it and even if it then fails. Pairs of different threads overlap. Either may be
 * NULL.
 */
struct catalog_listener {
    /* Comes once the slow work is done. It may block, since no other change is waiting for it. */
    void (*before)(void *context, const struct catalog_event *event);

    /* Comes before the change is acknowledged, and may block too. */
    void (*after)(void *context, const struct catalog_event *event);
    void *context;
};
