/* Works out from its start how a delimited file is written, and where its table begins. */
#pragma once

#include "loader/detect/candidate.h"

struct sniffed {
    struct candidate best; /* its `rows` is 0 if the preview has none */
    size_t width;          /* the cells of a row */
    struct span preamble;  /* titles and comments that no setting asked to skip */

    /* Of a question: it is no table, and each of its lines, even a blank one, starts with a key. */
    bool list;
};

/* Returns 0, READ_AGAIN or a negative errno. The result borrows from `arena` and the preview. */
int sniff(const struct source *source, const struct preview *preview, struct arena *arena,
          struct sniffed *result, struct error *error);

/* Refuses what is plainly no table: a web page, or binary data. */
int sniff_refuse_foreign(const struct source *source, const struct preview *preview,
                         struct error *error);
