/* Whether the first row of delimited text names the columns, and which column each name is. */
#pragma once

#include "loader/detect/sample.h"
#include "loader/detect/source.h"

struct verdict {
    bool header;
    bool presumed; /* for want of evidence */
    bool ordered;  /* by a setting or the file's name */
    const char *reason;
};

struct verdict detect_header(const struct source *source, const struct sample *sample);

/* Whether a row has a name that the dictionary uses: of any column, or in a question of the key. */
bool header_is_expected(const struct source *source, const struct span *names, size_t count);

/* Whether the cells of a comment, one for each column, are the header of the rows in `sample`. */
bool header_is_commented(const struct source *source, const struct sample *comment,
                         const struct sample *sample, struct verdict verdict);

/* Trims a header's names in place. Empty ones become c1, c2, ... and a repeated A becomes A_2. */
int header_clean_names(struct span *names, size_t count, struct arena *arena, struct error *error);

/* The index of a name: spelled exactly so, else in any letter case or padding. Else `count`. */
size_t header_find(const struct span *names, size_t count, struct span name);
size_t header_find_exactly(const struct span *names, size_t count, struct span name);

/* Whether a row holds any of the columns' names; stand-in names count only all together. */
bool header_is_known(const struct source *source, const struct span *names, size_t count);
