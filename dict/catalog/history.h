/* The versions that a dictionary keeps under `keep N`, and making one of them current again. */
#pragma once

#include "dict/catalog/dictionary.h"

/* In place of a version's number: the newest kept one. */
#define KEPT_PREVIOUS UINT64_MAX

/* dictionary_pin of a kept version. Fails with -ENOENT if it is not kept. */
int history_pin(struct dictionary *dictionary, uint64_t number, struct version **result,
                struct error *error);

/* The dictionary as it was at a kept version, or -ENOENT. Free the state in either case. */
int history_state(struct dictionary *dictionary, uint64_t number, struct dictionary_state *state);

/* Fails as history_restore would if it came now. */
int history_check_restore(struct dictionary *dictionary, uint64_t number, struct error *error);

struct restored {
    uint64_t from, to; /* the numbers of the kept version, and of the new one */
    uint64_t rows;
    struct schema_changes settings;
};

/*
 * Makes a kept version's rows and settings current, as a new version that shares its runs. The
 * version that it supersedes is kept, and its `min_rows` and `keep` stay in force. That one may be
 * damaged.
 */
int history_restore(struct dictionary *dictionary, uint64_t number, struct restored *result,
                    struct error *error);
