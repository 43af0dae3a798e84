/*
 * A cell is a key, or one value of a row, as the engine sees it: nothing, a 64-bit number, or
 * bytes. Each text has exactly one cell under a given type, so equal cells mean equal text.
 */
#pragma once

#include "dict/base/util.h"

/* These values are stored. */
enum cell_kind {
    CELL_NULL = 0,
    CELL_NUMBER = 1,
    CELL_JSON_NUMBER = 2, /* a CELL_NUMBER of an untyped column that JSON gave without quotes */
    CELL_BYTES = 3,
    CELL_JSON = 4,  /* any other JSON value but a string or null, as it was spelled */
    CELL_STATE = 5, /* a merge function's bytes, standing for several rows */
    CELL_KINDS,
};

/* Inside a shard a kind may have this bit too, until the run's codebook has decoded the cell. */
#define CELL_CODED 8U

struct cell {
    union {
        uint64_t number;
        const char *data; /* borrowed */
    };
    uint32_t size; /* of data; 0 for other kinds */
    enum cell_kind kind;
};

/* A row's mark says what its key and values cannot. These bits are stored. */
#define MARK_DELETED 1U
#define MARK_JSON_KEY(part) ((part) < 7 ? 2U << (part) : 0) /* JSON gave it without quotes */

#define CELL_EMPTY ((struct cell){.kind = CELL_NULL})

static inline struct cell cell_number(uint64_t number)
{
    return (struct cell){.number = number, .kind = CELL_NUMBER};
}

static inline struct cell cell_bytes(enum cell_kind kind, struct span bytes)
{
    return (struct cell){.data = bytes.data, .size = (uint32_t)bytes.size, .kind = kind};
}

static inline bool cell_has_number(struct cell cell)
{
    return cell.kind % CELL_CODED == CELL_NUMBER || cell.kind % CELL_CODED == CELL_JSON_NUMBER;
}

static inline bool cell_has_bytes(struct cell cell)
{
    return cell.kind % CELL_CODED >= CELL_BYTES;
}

static inline struct span cell_span(struct cell cell)
{
    return (struct span){cell.data, cell.size};
}

static inline bool cell_equal(struct cell a, struct cell b)
{
    if (a.kind != b.kind)
        return false;
    return cell_has_bytes(a) ? span_equal(cell_span(a), cell_span(b)) : a.number == b.number;
}
