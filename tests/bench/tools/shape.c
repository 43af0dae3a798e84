/* For speed, numbers are spelt from a table, four digits at a time. */
#include "tests/bench/tools/shape.h"

#include <time.h>

#include "tests/bench/tools/tool.h"

#define NEW_YEAR_2024 1704067200
#define SECONDS_A_DAY 86400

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

static char *put_address(char *out, uint64_t bits)
{
    for (unsigned i = 0; i < 4; i++, bits >>= 8) {
        out = put_head(out, bits & 0xff);
        *out++ = '.';
    }
    return out - 1;
}

static char *put_address_key(char *out, uint64_t row)
{
    return put_address(out, sample_key(row));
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

/* A random number below `bound`, which is independent for each row and `field`. */
static uint64_t draw(uint64_t row, unsigned field, uint64_t bound)
{
    return sample_below(sample_key(row) + field, bound);
}

/* A shuffle of the numbers below `bound`: one of the next power of two, applied until it fits. */
static uint64_t shuffle(uint64_t number, uint64_t bound)
{
    const int bits = 64 - __builtin_clzll(bound - 1);
    const uint64_t mask = UINT64_MAX >> (64 - bits);

    if (number >= bound)
        errx(2, "this shape has only %" PRIu64 " keys", bound);
    do {
        for (int round = 0; round < 4; round++) {
            number = (number * GOLDEN_RATIO + SAMPLE_SEED) & mask;
            number ^= number >> bits / 2;
        }
    } while (number >= bound);
    return number;
}

static char *put_hex(char *out, uint64_t bits, unsigned count, const char *digits)
{
    while (count--)
        *out++ = digits[bits >> 4 * count & 15];
    return out;
}

static char *put_sha1_key(char *out, uint64_t row)
{
    uint64_t word = sample_key(row);

    for (unsigned i = 0; i < 3; i++, word = scramble(word))
        out = put_hex(out, word, i < 2 ? 16 : 8, "0123456789ABCDEF");
    return out;
}

/* One count in n is n or more, as in a list of leaked passwords. */
static char *put_count_value(char *out, uint64_t row)
{
    return put_number(out, 10000000 / (1 + draw(row, 0, 10000000)));
}

/* Version 4. The first group, the second and the last hold a whole sample_key. */
static char *put_uuid_key(char *out, uint64_t row)
{
    const uint64_t word = sample_key(row), rest = scramble(word);
    const struct {
        uint64_t bits;
        unsigned digits;
    } groups[] = {{word >> 32, 8},
                  {word >> 16, 4},
                  {0x4000 | (rest & 0xfff), 4},
                  {0x8000 | (rest >> 12 & 0x3fff), 4},
                  {rest >> 32 << 16 | (word & 0xffff), 12}};

    for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
        out = put_hex(out, groups[i].bits, groups[i].digits, "0123456789abcdef");
        *out++ = '-';
    }
    return out - 1;
}

static char *put_date(char *out, uint64_t seconds_in_2024)
{
    const time_t time = NEW_YEAR_2024 + (time_t)seconds_in_2024;
    struct tm parts;

    return out + strftime(out, 32, "%F", gmtime_r(&time, &parts));
}

static char *put_price(char *out, uint64_t cents)
{
    return out + sprintf(out, "%" PRIu64 ".%02" PRIu64, cents / 100, cents % 100);
}

/* A date, a price, an address and a balance. */
static char *put_sale_values(char *out, uint64_t row)
{
    out = put_date(out, draw(row, 0, UINT64_C(366) * SECONDS_A_DAY));
    *out++ = '\t';
    out = put_price(out, draw(row, 1, 100000));
    *out++ = '\t';
    out = put_address(out, draw(row, 2, UINT64_C(1) << 32));
    return out + sprintf(out, "\t%" PRId64, (int64_t)draw(row, 3, 2000001) - 1000000);
}

/* As RefSeq names proteins: three prefixes, numbers below 1.4e7, and two versions. */
static char *put_accession_key(char *out, uint64_t row)
{
    const uint64_t nth = shuffle(row, UINT64_C(3) * 2 * 14000000);

    return out + sprintf(out, "%cP_%09" PRIu64 ".%" PRIu64, "NWX"[nth % 3], nth / 6, 1 + nth % 2);
}

/* One of 30,000 ids, which are scattered below 3e6. */
static char *put_taxon_value(char *out, uint64_t row)
{
    return put_number(out, 1 + shuffle(draw(row, 0, 30000), 3000000));
}

/* One series of numbers, with gaps, that several shops share. */
static char *put_order_key(char *out, uint64_t row)
{
    static const char *const shops[] = {"DE", "FR", "GB", "PL", "US"};

    return out + sprintf(out, "ORD-%s-%09" PRIu64, shops[draw(row, 0, ARRAY_SIZE(shops))],
                         3 * row + draw(row, 1, 3));
}

static char *put_order_values(char *out, uint64_t row)
{
    static const char *const states[] = {"delivered", "shipped", "paid", "returned", "cancelled"};

    out = stpcpy(out, states[draw(row, 2, 1 + draw(row, 3, ARRAY_SIZE(states)))]);
    *out++ = '\t';
    return put_price(out, 99 + 100 * draw(row, 4, 500));
}

/* About one event a second, to the millisecond. */
static char *put_time_key(char *out, uint64_t row)
{
    out = put_date(out, row);
    return out + sprintf(out, "T%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%03" PRIu64 "Z",
                         row / 3600 % 24, row / 60 % 60, row % 60, draw(row, 0, 1000));
}

/* The devices of 500 vendors. */
static char *put_mac_key(char *out, uint64_t row)
{
    const uint64_t nth = shuffle(row, UINT64_C(500) << 24);
    const uint64_t bits = shuffle(nth >> 24, 1 << 24) << 24 | (nth & 0xffffff);

    for (unsigned octet = 6; octet--;) {
        out = put_hex(out, bits >> 8 * octet, 2, "0123456789abcdef");
        *out++ = ':';
    }
    return out - 1;
}

/* An address in 10.0.0.0/8. */
static char *put_lease_value(char *out, uint64_t row)
{
    return put_address(out, 10 | draw(row, 0, 1 << 24) << 8);
}

/* From 9 to 40 random bytes of 200, none of them a control. The first 9 spell a sample_key. */
static char *put_noise_key(char *out, uint64_t row)
{
    const uint64_t size = 9 + draw(row, 0, 32);
    uint64_t word = sample_key(row);

    for (unsigned i = 0; i < size; i++, word /= 200)
        *out++ = (char)('0' + (i < 9 ? word % 200 : draw(row, i, 200)));
    return out;
}

static const struct shape shapes[] = {
    {"random", put_random_key, put_number_value, 1},
    {"dense", put_number, put_number_value, 1},
    {"strided", put_strided_key, put_number_value, 1},
    {"text", put_text_key, put_letters_value, 1},
    {"address", put_address_key, put_letters_value, 1},
    {"sha1", put_sha1_key, put_count_value, 1},
    {"uuid", put_uuid_key, put_sale_values, 4},
    {"accession", put_accession_key, put_taxon_value, 1},
    {"order", put_order_key, put_order_values, 2},
    {"time", put_time_key, put_number_value, 1},
    {"mac", put_mac_key, put_lease_value, 1},
    {"noise", put_noise_key, put_number_value, 1},
};

const struct shape *shape_find(const char *name)
{
    quads_fill();
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
        if (strcmp(name, shapes[i].name) == 0)
            return &shapes[i];
    return NULL;
}
