/* Works out from its opening how a delimited file is written, and where its table starts. */
#pragma once

#include "loader/read/delimited.h"
#include "loader/read/format.h"
#include "loader/read/header.h"

struct sniffed {
    struct dialect dialect;
    size_t width;         /* the cells of a row; 0 if the opening has no row */
    struct span table;    /* the opening, from the first row on */
    struct span preamble; /* titles and comments that no setting asked to skip */
    struct sample sample; /* the first row and, on a first load, those below it */
    struct verdict verdict;
};

/* Returns 0, FORMAT_AGAIN or a negative errno. The sample borrows from `arena` and the opening. */
int sniff(const struct intake *intake, const struct opening *opening, struct arena *arena,
          struct sniffed *result, struct error *error);
