/*
 * A codebook holds what was learned about a run's columns: for each, perhaps a list of common
 * values, and shapes or tokens. Shards hold coded cells, which mean nothing without it. Later runs
 * may use the same one. docs/shards.md has the bytes.
 */
#pragma once

#include "dict/coding/list.h"
#include "dict/coding/shape.h"
#include "dict/coding/tokens.h"

/* The kinds of coded cells. These values are stored. */
#define CODED_SHAPED (CELL_CODED | CELL_NUMBER)      /* packed by a narrow shape */
#define CODED_COMMON (CELL_CODED | CELL_JSON_NUMBER) /* its place in the list of common values */
#define CODED_PACKED (CELL_CODED | CELL_BYTES)       /* packed by any shape */
#define CODED_TOKENS (CELL_CODED | CELL_JSON)

/* The text keys are column 0, and the values follow by slot. */
#define KEY_COLUMN 0
#define COLUMN_OF_SLOT(slot) ((slot) + 1)

/* Where each field of the head starts. */
enum codebook_field {
    CODEBOOK_AT_CHECKSUM = 0, /* of the rest */
    CODEBOOK_AT_ROWS = 8,
    CODEBOOK_AT_RATIO = 16,
    CODEBOOK_AT_COLUMNS = 20,
    CODEBOOK_HEAD_SIZE = 24,
};

struct column_code {
    enum cell_kind text_kind;   /* of the cells that shapes and tokens stand for */
    enum cell_kind number_kind; /* unless null: of those whose shape spells a plain number */
    struct list common;
    struct tokens tokens;
    struct shapes shapes;
};

struct codebook {
    uint32_t id;    /* never 0; the shards that need the codebook state it */
    uint64_t rows;  /* of the run that it was learned from */
    uint32_t ratio; /* of coded to plain size there, in thousandths */
    size_t column_count;
    struct column_code *columns[]; /* NULL where nothing was learned */
};

uint64_t codebook_checksum(struct span bytes);

/* Verifies and borrows `bytes`. Fails with -EBADMSG or -ENOMEM. */
int codebook_open(struct span bytes, struct codebook **result);
void codebook_free(struct codebook *codebook);
DEFINE_CLEANUP(struct codebook *, codebook_free)

/* NULL if there is no codebook, or it has nothing for the column. */
static inline const struct column_code *codebook_column(const struct codebook *codebook,
                                                        size_t column)
{
    return codebook && column < codebook->column_count ? codebook->columns[column] : NULL;
}

/* The cell that a coded one stands for; null if there is none, or `scratch` has no room. */
struct cell column_decode(const struct column_code *code, struct cell coded, struct arena *scratch);
