/* Loads a fuzzed file whole, then in small writes, and requires the same outcome. */
#pragma once

#include "tests/unit/fixture.h"

static inline void fuzz_load(const char *settings, const char *name, struct span text,
                             size_t write_size)
{
    static struct fixture whole, pieces;

    if (!whole.catalog) {
        whole = fixture_open(16 * MIB, 1, NULL);
        pieces = fixture_open(16 * MIB, 1, NULL);
    }
    fixture_restart(&whole, settings);
    fixture_restart(&pieces, settings);
    pieces.first_write = pieces.later_writes = write_size;

    int r = fixture_load(&whole, CHANGE_ADD, name, text);

    fixture_require(r == fixture_load(&pieces, CHANGE_ADD, name, text));

    if (r < 0) {
        fixture_require(strcmp(whole.error.message, pieces.error.message) == 0);
        return;
    }
    fixture_show_as(&whole, &notation_json);
    fixture_show_as(&pieces, &notation_json);
    fixture_require(span_equal(buffer_span(&whole.shown), buffer_span(&pieces.shown)));
}
