/* How the start of a file looks if it is split by one delimiter. */
#pragma once

#include "loader/detect/header.h"
#include "loader/text/delimited.h"

struct candidate {
    struct dialect dialect;
    struct span table; /* from its first row on, a header included */
    size_t titles;     /* rows above the table */
    size_t rows;       /* of the table, up to SAMPLE_ROWS */
    size_t width;      /* that most of them have */
    size_t fitting;    /* how many have it, or may be padded or cut to it */
    size_t split;      /* how many have the delimiter at all */
    size_t used;       /* the last cell that any of them fills */
    bool kept_quotes;  /* some cell is wholly in quotes that are taken as data */
    struct delimited_row first;
    struct sample sample;
    struct verdict verdict;
    struct span header; /* as written, if there is one */
    struct span body;   /* from the row after any header on */
};

/* What a candidate is measured on. */
struct evidence {
    const struct source *source;
    struct span text; /* whole lines */
    bool whole;       /* the file ends with it */
    struct arena *arena;
};

/* Takes the dialect's `kind` and `delimiter` from the candidate, and fills in all else. */
int candidate_measure(const struct evidence *evidence, struct candidate *candidate,
                      struct error *error);

/* Whether the dictionary's columns allow rows of exactly this many cells. */
bool candidate_expects(const struct source *source, size_t width);
