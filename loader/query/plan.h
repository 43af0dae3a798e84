/* What holds for all rows of a join: where each has its key, and how its answer is spelled. */
#pragma once

#include "loader/query/join.h"
#include "loader/read/format.h"
#include "loader/write/notation.h"

struct plan {
    const struct join_options *options;
    const struct source *source;
    const struct schema *schema;
    size_t width; /* of a probe; 0 while the schema is unbound, when everything misses */

    /* The columns that are added, and their names. A set has one name and no column. */
    size_t value_count;
    const struct column **values;
    const char **names;

    bool keep_hits, keep_misses;

    /* The rest is set when the table is opened. */
    bool list;  /* each line starts with its key */
    bool fills; /* rows are brought to the table's width, so that values land under their names */
    bool keeps_blanks;  /* a blank line is copied, and is no key */
    bool odd_separator; /* the notation would not quote a value that holds it */
    bool redelimits;
    bool has_second; /* see question_second_dialect */
    size_t *places;  /* unless `list`, the cell of each text of a probe */

    struct dialect second;
    const struct line_format *second_format;

    struct notation notation;
    struct dialect input; /* to split rows again, if `redelimits` */
    struct buffer miss;   /* what follows a row that missed */
    const char *advice;   /* on why every row might miss, or NULL */

    struct arena arena;
};

/* Borrows all its arguments. After a failure too, the plan must be freed. */
int plan_init(struct plan *plan, const struct source *source, const struct join_options *options,
              struct error *error);
void plan_free(struct plan *plan);

/*
 * A row's cell in the column that is added at this index. Under `by` that may be a part of its key.
 */
struct cell plan_cell(const struct plan *plan, size_t index, const struct hit *hit,
                      struct arena *scratch);

/* Finds the key's cells, and appends the answer to whatever precedes the first row. */
int plan_open(struct plan *plan, struct file_table *table, const struct heading *heading,
              struct buffer *out, struct error *error);
