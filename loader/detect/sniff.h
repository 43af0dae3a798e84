/* Works out from its preview how a delimited file is written, and where its table starts. */
#pragma once

#include "loader/detect/header.h"
#include "loader/read/format.h"
#include "loader/text/delimited.h"

struct sniffed {
    struct dialect dialect;
    size_t width;         /* the cells of a row; 0 if the preview has no row */
    struct span table;    /* the preview, from the first row on */
    struct span preamble; /* titles and comments that no setting asked to skip */
    struct sample sample; /* the first row and, on a first load, those below it */
    struct verdict verdict;
};

/* Returns 0, FORMAT_AGAIN or a negative errno. The sample borrows from `arena` and the preview. */
int sniff(const struct intake *intake, const struct preview *preview, struct arena *arena,
          struct sniffed *result, struct error *error);
