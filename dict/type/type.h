/*
 * A type is the way from a column's text to its cells and back. Each is one entry of the table in
 * type.c. The cells are a stored format, which docs/encodings.md describes.
 */
#pragma once

#include "dict/base/arena.h"
#include "dict/base/cell.h"
#include "dict/type/exact.h"
#include "dict/type/moment.h"

/* Added to a signed value, so that the order of cells is the order of values. */
#define SIGN_BIT (UINT64_C(1) << 63)

/* Where the IPv4 addresses start among the points: ::ffff:0.0.0.0. */
#define IPV4_POINTS ((uint128_t)0xffff << 32)

/* Enough for the text of any cell without bytes, and for what digits_write touches after it. */
#define TYPE_ROOM 64

enum role {
    ROLE_IGNORED, /* in the files, but left out by `values` */
    ROLE_KEY,
    ROLE_START, /* of a range, or a `cidr` key */
    ROLE_END,
    ROLE_VALUE,
    ROLE_COUNT, /* added by `count`; not in the files. Each row brings the number 1. */
};

struct column {
    const char *name;
    enum role role;
    size_t slot;             /* of a value or count: its place in a stored row */
    const struct type *type; /* &type_text if undeclared */
    unsigned scale;          /* the N of decimal:N */
    enum date_order date_order;
    const struct merge *merge; /* NULL unless `merge` or `count` names it */
    bool summed;               /* by `sum` or a count, so a cell may pass the type's range */
    bool totalled;             /* by any merge that adds, so a cell must be finite */
    bool indexed;              /* by `index` */
    bool by_prefix;            /* by `match` */
    struct span fallback;      /* `default`; data is NULL if there is none */
};

/* Whether it lies in a row's key, rather than in a slot. */
static inline bool column_is_part(const struct column *column)
{
    return column->role == ROLE_KEY || column->role == ROLE_START || column->role == ROLE_END;
}

/* The points from `first` to `last`, inclusive. */
struct extent {
    uint128_t first, last;
};

/*
 * Reading a text returns NULL, or a fault: the rest of a sentence that starts with the text. Faults
 * are constants, so that a lookup which does not parse costs no more than one that does.
 */
struct type {
    const char *name;
    bool plain;        /* a number is shown as its digits, and bytes as they are */
    bool keeps_blanks; /* around a text, and takes an empty one for a value */
    bool scaled;       /* written name:N */
    bool addresses;    /* its points are those of IPv6 */
    bool networks;     /* a cell is a range by itself */

    /* Of a type whose cell is a count of units plus `bias`: the least and greatest cell. */
    uint64_t bias, least, most;

    const char *(*parse)(const struct column *column, struct span text, struct arena *scratch,
                         struct cell *cell);

    /* Whether any cell is one of this type. The operations below take only those that are. */
    bool (*holds)(const struct column *column, struct cell cell);

    /* Writes at most type_room(cell) bytes, and returns their end. */
    char *(*format)(const struct column *column, struct cell cell, char *out);

    /* For types that can bound a range: a cell's points, and a lookup's if not that of a cell. */
    struct extent (*extent)(struct cell cell);
    bool (*parse_point)(const struct column *column, struct span text, uint128_t *point);

    /*
     * May be NULL. Parses a range's start again, if the way its end is written changes its meaning.
     */
    const char *(*reparse_start)(struct span start, struct span end, struct arena *scratch,
                                 struct cell *cell);

    /* For numbers. from_exact fails with -ERANGE if the value does not fit, or -ENOMEM. */
    const struct arithmetic *arithmetic;
    struct exact (*to_exact)(const struct column *column, struct cell cell);
    int (*from_exact)(const struct column *column, struct exact value, struct arena *scratch,
                      struct cell *cell);
};

/* Under this type column_parse is cell_of_text, which hot loops may inline. */
extern const struct type type_text;

extern const struct type type_uint8, type_uint16, type_uint32, type_uint64;
extern const struct type type_int8, type_int16, type_int32, type_int64, type_decimal;
extern const struct type type_float64, type_date, type_datetime;
extern const struct type type_uuid, type_hex, type_ip, type_cidr, type_nocase, type_domain;

/* Of a column with a numeric merge and no declared type. A schema cannot name it. */
extern const struct type type_number;

/* The types that a schema can name, then NULL. */
extern const struct type *const types[];

/* The fault that is not the text's. */
extern const char fault_memory[];

static inline bool point_is_ipv4(uint128_t point)
{
    return point >> 32 == IPV4_POINTS >> 32;
}

static inline size_t type_room(struct cell cell)
{
    return TYPE_ROOM + 2 * (size_t)cell.size;
}

/* `parse`, forgiving blanks around a typed text. An empty one gives CELL_NULL. */
const char *type_parse(const struct column *column, struct span text, struct arena *scratch,
                       struct cell *cell);

/* `parse` for a type whose cells are these bytes. */
const char *type_keep(struct span bytes, struct arena *scratch, struct cell *cell);

/* `extent` for a type whose cells are all numbers. */
struct extent type_number_extent(struct cell cell);

/* The datetime cell of a Unix time in nanoseconds, less any part finer than a number holds. */
struct cell cell_of_time(uint64_t time);

/* The Unix time of a datetime cell in nanoseconds, clamped to what the result holds. */
uint64_t time_of_cell(struct cell cell);

/* The value of a float64 cell, and the cell of a value. */
double float_of_cell(struct cell cell);
struct cell cell_of_float(double value);
