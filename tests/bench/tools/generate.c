/*
 * Writes the benchmark's inputs, and the answers that they must give, as TSV. It has to outrun
 * every loader, so it writes 1 MiB at once.
 */
#include <unistd.h>

#include "dict/base/limit.h"
#include "tests/bench/tools/shape.h"
#include "tests/bench/tools/tool.h"

#define USAGE                                                                               \
    "usage: generate KIND SHAPE COUNT [A [B]]\n"                                            \
    "  rows     SHAPE COUNT [FIRST]           distinct keys, each with a value\n"           \
    "  groups   SHAPE COUNT KEYS              rows that share this many keys\n"             \
    "  wide     SHAPE COUNT VALUES            rows with this many values\n"                 \
    "  lookups  SHAPE COUNT ROWS HIT_PERCENT  keys to look up\n"                            \
    "  answers  SHAPE COUNT ROWS HIT_PERCENT  what query/ must make of them\n"              \
    "SHAPE is random, dense, strided, text, address, sha1, uuid, accession, order, time,\n" \
    "mac or noise."

#define LONGEST_LINE ((size_t)64 * (1 + LIMIT_COLUMNS))

struct kind {
    const char *name;
    int least_arguments;
    char *(*put_line)(char *out, const struct shape *shape, uint64_t nth, const uint64_t *given);
};

static char *put_pair(char *out, const struct shape *shape, uint64_t key_row, uint64_t value_row)
{
    out = shape->put_key(out, key_row);
    *out++ = '\t';
    return shape->put_value(out, value_row);
}

static char *put_row(char *out, const struct shape *shape, uint64_t nth, const uint64_t *given)
{
    return put_pair(out, shape, given[0] + nth, given[0] + nth);
}

static char *put_group(char *out, const struct shape *shape, uint64_t nth, const uint64_t *given)
{
    return put_pair(out, shape, sample_below(nth, given[0]), nth);
}

static char *put_wide(char *out, const struct shape *shape, uint64_t nth, const uint64_t *given)
{
    out = shape->put_key(out, nth);
    for (uint64_t i = 0; i < MIN(given[0], LIMIT_COLUMNS); i++) {
        *out++ = '\t';
        out = shape->put_value(out, nth * given[0] + i);
    }
    return out;
}

static char *put_lookup(char *out, const struct shape *shape, uint64_t nth, const uint64_t *given)
{
    return shape->put_key(out, sample_lookup(nth, given[0], given[1]));
}

static char *put_answer(char *out, const struct shape *shape, uint64_t nth, const uint64_t *given)
{
    uint64_t row = sample_lookup(nth, given[0], given[1]);

    out = shape->put_key(out, row);
    if (row >= given[0])
        return (char *)memset(out, '\t', shape->values) + shape->values;
    *out++ = '\t';
    return shape->put_value(out, row);
}

static const struct kind kinds[] = {
    {"rows", 0, put_row},       {"groups", 1, put_group},   {"wide", 1, put_wide},
    {"lookups", 2, put_lookup}, {"answers", 2, put_answer},
};

static void write_all(const char *data, size_t size)
{
    while (size) {
        ssize_t written = write(STDOUT_FILENO, data, size);

        if (written < 0)
            err(1, "write");
        data += written;
        size -= (size_t)written;
    }
}

static void generate(const struct kind *kind, const struct shape *shape, uint64_t count,
                     const uint64_t *given)
{
    static char block[MIB + LONGEST_LINE] __attribute__((aligned(4096)));
    char *out = block;

    for (uint64_t nth = 0; nth < count; nth++) {
        out = kind->put_line(out, shape, nth, given);
        *out++ = '\n';
        if (out >= block + MIB) {
            write_all(block, MIB);
            out = mempcpy(block, block + MIB, (size_t)(out - block) - MIB);
        }
    }
    write_all(block, (size_t)(out - block));
    if (close(STDOUT_FILENO) < 0)
        err(1, "close");
}

int main(int argc, char **argv)
{
    const struct kind *kind = NULL;
    const struct shape *shape;
    uint64_t given[2] = {0};

    if (argc < 4 || argc > 6)
        errx(2, USAGE);
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            kind = &kinds[i];
    shape = shape_find(argv[2]);
    if (!kind || !shape || argc - 4 < kind->least_arguments)
        errx(2, USAGE);
    for (int i = 4; i < argc; i++)
        given[i - 4] = tool_number(argv[i]);
    generate(kind, shape, tool_number(argv[3]), given);
    return 0;
}
