/* Filling a rig from a file's text, and comparing the text that comes out. */
#pragma once

#include "loader/load/load.h"
#include "tests/unit/rig.h"

static inline void rig_ignore_note(UNUSED void *context, UNUSED const char *message)
{
}

static inline void rig_load_text(const struct rig *rig, const char *file_name, struct span text)
{
    const struct load_options options = {CHANGE_ADD, file_name, rig_ignore_note, NULL};
    CLEANUP(load_freep) struct load *load = NULL;
    struct error error;

    if (load_new(rig->dictionary, &options, &load, &error) < 0 ||
        load_write(load, text, &error) < 0 || load_commit(load, &error) < 0)
        fail_msg("%s", error.message);
}

/* Shows the two from a little before where they part. */
static inline void assert_same_text(struct span actual, struct span expected)
{
    size_t same = 0;

    if (span_equal(actual, expected))
        return;
    while (same < MIN(actual.size, expected.size) && actual.data[same] == expected.data[same])
        same++;
    same -= MIN(same, 20);
    fail_msg("at byte %zu: %s, but expected %s", same, excerpt(span_from(actual, same)).text,
             excerpt(span_from(expected, same)).text);
}
