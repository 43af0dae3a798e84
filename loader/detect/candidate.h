/* How the preview of a file looks if it is split by one delimiter. */
#pragma once

#include "loader/detect/sniff.h"

struct candidate {
    struct dialect dialect;
    struct span table;
    size_t titles;  /* rows above the table */
    size_t rows;    /* of the table, up to SAMPLE_ROWS */
    size_t width;   /* that most of them have */
    size_t fitting; /* how many have it */
    size_t split;   /* how many have the delimiter at all */
    size_t used;    /* the last cell that any of them fills */
    struct delimited_row first;
    struct sample sample;
    struct verdict verdict;
};

/* What a candidate looks at. */
struct evidence {
    const struct intake *intake;
    struct span text;
    bool whole; /* the file ends with it */
    struct arena *arena;
};

/* Takes the dialect's `kind` and `delimiter` from the candidate, and fills in all else. */
int candidate_measure(const struct evidence *evidence, struct candidate *candidate,
                      struct error *error);

/* Whether the dictionary's columns allow rows of this many cells. */
bool candidate_expects(const struct intake *intake, size_t width);
