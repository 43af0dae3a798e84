/*
 * What differs between plain, CSV and JSON Lines queries: how a text is cut into lines, and where
 * a line has its key. The rest, writing the answer included, is common to all.
 */
#pragma once

#include "dict/version/version.h"
#include "loader/text/delimited.h"
#include "loader/text/json.h"
#include "loader/write/notation.h"

/* Enough lookups at a time to hide the memory's latency, and few enough to stay in the cache. */
#define SHEET_LINES 256

/* How many cells are added to a line, and their names. A set adds whether it has the key. */
static inline size_t reply_width(const struct schema *schema)
{
    return MAX(schema->value_count, 1);
}

static inline const char *reply_name(const struct schema *schema, size_t cell)
{
    return schema->value_count ? schema->values[cell]->name : "found";
}

/* What holds for all lines of a query. It does not change once it has been opened. */
struct question {
    const struct query_format *format;
    const struct schema *schema;
    size_t width; /* of a probe; 0 while the schema is unbound, when everything misses */
    bool keep_hits, keep_misses;
    enum choice header;

    struct notation notation;
    struct dialect dialect;
    size_t row_width;     /* of a CSV file */
    struct buffer places; /* a size_t for each text of a probe: its cell in a CSV row */
    struct buffer miss;   /* what follows a line that missed */
};

/* Some lines of a query, on their way through one thread. */
struct sheet {
    struct span rest; /* whole lines that are still to be read, followed by SLACK */
    struct arena scratch;
    struct json_object object;
    struct span *texts; /* room for `width` and then `row_width` */

    size_t count;
    struct span lines[SHEET_LINES]; /* up to where the values go */
    struct probe probes[SHEET_LINES];
    struct hit hits[SHEET_LINES];
    struct cell firsts[SHEET_LINES]; /* the first value of each hit */
};

struct query_format {
    const struct notation *notation; /* NULL for the dictionary's TSV */
    struct dialect dialect;          /* tells where lines end */

    /* Takes a header off the start of `text`, which is not blank, and answers it. May be NULL. */
    int (*open)(struct question *question, struct span *text, struct buffer *out,
                struct error *error);

    /* Fills an empty sheet from its `rest`, which after a failure starts with the bad line. */
    int (*read)(const struct question *question, struct sheet *sheet, struct error *error);
};

extern const struct query_format query_plain, query_csv, query_json;

/* Adds a line whose key is in the sheet's `texts`; or, without `keyed`, one that must miss. */
static inline int sheet_add(struct sheet *sheet, const struct question *question, struct span line,
                            bool keyed, struct error *error)
{
    struct probe *probe = &sheet->probes[sheet->count];

    sheet->lines[sheet->count++] = line;
    if (!keyed || question->width == 0)
        *probe = (struct probe){.key = CELL_EMPTY};
    else if (probe_parse(question->schema, sheet->texts, &sheet->scratch, probe) < 0)
        return error_memory(error);
    return 0;
}
