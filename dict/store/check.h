/* Verifying a store from outside. It changes nothing, so a daemon may be serving the store. */
#pragma once

#include "dict/store/manifest.h"

struct check {
    /* Hears one sentence for each damaged file, which names the file and its dictionary. */
    void (*report)(void *context, const char *message);
    void *context;

    /* Zero these; store_check counts in them. */
    uint64_t dictionaries;
    uint64_t bytes; /* of runs and their attachments found sound */
    uint64_t damaged;
};

/*
 * Verifies every checksum in the store at `path`. Damage, even to the journal, is reported and
 * counted, and is not a failure. It fails if there is no store there that this version can read.
 */
int store_check(const char *path, struct check *check, struct error *error);

/* The same for one dictionary of any store. */
int check_dictionary(struct check *check, const struct manifest *manifest,
                     const struct manifest_origin *origin, struct error *error);
