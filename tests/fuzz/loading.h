/* Loads a fuzzed file whole, then in small writes, and requires the same outcome. */
#pragma once

#include "tests/unit/trial.h"

static inline void fuzz_load(const char *settings, const char *name, struct span text,
                             size_t write_size)
{
    static struct trial whole, pieces;

    if (!whole.catalog) {
        whole = trial_open(16 * MIB, 1, NULL);
        pieces = trial_open(16 * MIB, 1, NULL);
    }
    trial_restart(&whole, settings);
    trial_restart(&pieces, settings);
    pieces.first_write = pieces.later_writes = write_size;

    int r = trial_load(&whole, CHANGE_ADD, name, text);

    trial_require(r == trial_load(&pieces, CHANGE_ADD, name, text));

    if (r < 0) {
        trial_require(strcmp(whole.error.message, pieces.error.message) == 0);
        return;
    }
    trial_show_as(&whole, &notation_json);
    trial_show_as(&pieces, &notation_json);
    trial_require(span_equal(buffer_span(&whole.shown), buffer_span(&pieces.shown)));
}
