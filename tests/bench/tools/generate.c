/*
 * Writes the benchmark's inputs, and the answers that they must give, as TSV. It has to outrun
 * every loader, so it spells numbers from a table, four digits at a time, and writes 1 MiB at once.
 */
#include <unistd.h>

#include "dict/base/limit.h"
#include "tests/bench/tools/tool.h"

#define USAGE                                                                     \
    "usage: generate KIND SHAPE COUNT [A [B]]\n"                                  \
    "  rows     SHAPE COUNT [FIRST]           distinct keys, each with a value\n" \
    "  groups   SHAPE COUNT KEYS              rows that share this many keys\n"   \
    "  wide     SHAPE COUNT VALUES            rows with this many values\n"       \
    "  lookups  SHAPE COUNT ROWS HIT_PERCENT  keys to look up\n"                  \
    "  answers  SHAPE COUNT ROWS HIT_PERCENT  what query/ must make of them\n"    \
    "SHAPE is random, dense, strided, text or address."

#define LONGEST_LINE (64 + 6 * LIMIT_COLUMNS)

struct shape {
    const char *name;
    char *(*put_key)(char *out, uint64_t row);
    char *(*put_value)(char *out, uint64_t row);
};

struct kind {
    const char *name;
    int least_arguments;
    char *(*put_line)(char *out, const struct shape *shape, uint64_t nth, const uint64_t *given);
};

static char quads[10000][4];

static void quads_fill(void)
{
    for (unsigned quad = 0; quad < 10000; quad++)
        for (unsigned i = 4, rest = quad; i--; rest /= 10)
            quads[quad][i] = (char)('0' + rest % 10);
}

/* The first digits of a number, which have no leading zeros. */
ALWAYS_INLINE char *put_head(char *out, uint64_t quad)
{
    int zeros = (quad < 1000) + (quad < 100) + (quad < 10);

    store32(out, load32(quads[quad]) >> 8 * zeros);
    return out + 4 - zeros;
}

ALWAYS_INLINE char *put_quad(char *out, uint64_t quad)
{
    return mempcpy(out, quads[quad], 4);
}

ALWAYS_INLINE char *put_short_number(char *out, uint64_t number)
{
    if (number < 10000)
        return put_head(out, number);
    return put_quad(put_head(out, number / 10000), number % 10000);
}

ALWAYS_INLINE char *put_eight(char *out, uint64_t number)
{
    return put_quad(put_quad(out, number / 10000), number % 10000);
}

static char *put_number(char *out, uint64_t number)
{
    const uint64_t eight = 100000000;
    uint64_t high = number / eight;

    if (high == 0)
        return put_short_number(out, number);
    if (high < eight)
        out = put_short_number(out, high);
    else
        out = put_eight(put_head(out, high / eight), high % eight);
    return put_eight(out, number % eight);
}

static char *put_random_key(char *out, uint64_t row)
{
    return put_number(out, sample_key(row));
}

/* Keys that differ only in their high bits, which a table that masks low bits puts in one place. */
static char *put_strided_key(char *out, uint64_t row)
{
    return put_number(out, row << 36);
}

/* 30 random letters and digits. The first 13 spell a whole sample_key, so no two keys are equal. */
static char *put_text_key(char *out, uint64_t row)
{
    uint64_t word = sample_key(row), bits = word;

    for (unsigned i = 0; i < 30; i++, bits >>= 5) {
        if (i == 13 || i == 22)
            bits = word = scramble(word);
        *out++ = "abcdefghijklmnopqrstuvwxyz234567"[bits % 32];
    }
    return out;
}

static char *put_address_key(char *out, uint64_t row)
{
    uint64_t bits = sample_key(row);

    for (unsigned i = 0; i < 4; i++, bits >>= 8) {
        out = put_head(out, bits & 0xff);
        *out++ = '.';
    }
    return out - 1;
}

static char *put_number_value(char *out, uint64_t row)
{
    return put_short_number(out, sample_value(row));
}

static char *put_letters_value(char *out, uint64_t row)
{
    *out++ = (char)('A' + sample_value(row) % 26);
    *out++ = (char)('A' + sample_value(row) / 26 % 26);
    return out;
}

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
    *out++ = '\t';
    return row < given[0] ? shape->put_value(out, row) : out;
}

static const struct shape shapes[] = {
    {"random", put_random_key, put_number_value},    {"dense", put_number, put_number_value},
    {"strided", put_strided_key, put_number_value},  {"text", put_text_key, put_letters_value},
    {"address", put_address_key, put_letters_value},
};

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
    const struct shape *shape = NULL;
    uint64_t given[2] = {0};

    if (argc < 4 || argc > 6)
        errx(2, USAGE);
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            kind = &kinds[i];
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
        if (strcmp(argv[2], shapes[i].name) == 0)
            shape = &shapes[i];
    if (!kind || !shape || argc - 4 < kind->least_arguments)
        errx(2, USAGE);
    for (int i = 4; i < argc; i++)
        given[i - 4] = tool_number(argv[i]);
    quads_fill();
    generate(kind, shape, tool_number(argv[3]), given);
    return 0;
}
