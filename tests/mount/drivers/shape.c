#include "tests/mount/drivers/shape.h"

#define READING "header no\ndelimiter tab\n"

/* Dense and sparse integers, texts that only look like them, and texts that a name must escape. */
static void put_any_key(struct buffer *out, size_t key)
{
    static const char *const prefixes[] = {"", "", "0", "-", "key ", "a/b%", "\xc3\xa9"};

    buffer_put(out, span_of(prefixes[key % ARRAY_SIZE(prefixes)]));
    buffer_put_number(out, key % ARRAY_SIZE(prefixes) == 1 ? scramble(key) : key);
}

static void put_integer_key(struct buffer *out, size_t key)
{
    buffer_put_number(out, key % 2 ? UINT64_MAX - key / 2 : key / 2);
}

static void put_double_key(struct buffer *out, size_t key)
{
    buffer_printf(out, "group%zu\t%zu", key % 50, key / 50);
}

/* Integers, which pack, among texts of up to a few pages. */
static void put_text(struct buffer *out, uint64_t input)
{
    size_t padding = input % 2 ? 0 : input % 1022 ? input % 200 : input % 9000;

    buffer_put_byte(out, '\t');
    buffer_put_number(out, input);

    char *room = buffer_extend(out, padding);

    if (room)
        memset(room, 'a' + (int)(input % 26), padding);
}

static void put_number(struct buffer *out, uint64_t input)
{
    buffer_put_byte(out, '\t');
    buffer_put_number(out, input);
}

static void put_four_numbers(struct buffer *out, uint64_t input)
{
    for (unsigned i = 0; i < 4; i++)
        put_number(out, input);
}

static void put_no_input(UNUSED struct buffer *out, UNUSED uint64_t input)
{
}

static void put_no_values(UNUSED struct buffer *out, UNUSED const struct row *row)
{
}

static void put_last_text(struct buffer *out, const struct row *row)
{
    put_text(out, row->last);
}

static void put_first_text(struct buffer *out, const struct row *row)
{
    put_text(out, row->first);
}

static void put_last_number(struct buffer *out, const struct row *row)
{
    put_number(out, row->last);
}

static void put_count(struct buffer *out, const struct row *row)
{
    put_number(out, row->count);
}

static void put_sum(struct buffer *out, const struct row *row)
{
    put_number(out, row->sum);
}

static void put_folds(struct buffer *out, const struct row *row)
{
    put_number(out, row->sum);
    put_number(out, row->least);
    put_number(out, row->most);
    put_number(out, row->first);
    put_number(out, row->count);
}

static const struct shape shapes[] = {
    {READING "columns k v\n", put_any_key, put_text, put_last_text, "", "\t", true},
    {READING "columns k v\nduplicates first\n", put_any_key, put_text, put_first_text, "", "\t",
     true},
    {READING "columns k v\ntype k uint64\ntype v uint32\ndefault v 7\n", put_integer_key,
     put_number, put_last_number, "", "\t7", true},
    {READING "columns g k v\nkey g k\n", put_double_key, put_text, put_last_text, "", "\t", true},
    {READING "columns k\nvalues\n", put_any_key, put_no_input, put_no_values, "\t1", "\t0", true},
    {READING "columns k\ncount n\n", put_any_key, put_no_input, put_count, "", "\t", false},
    {READING "columns k v\nmerge v sum\n", put_integer_key, put_number, put_sum, "", "\t", true},
    {READING "columns k a b c d\nmerge a sum\nmerge b min\nmerge c max\nmerge d first\ncount n\n",
     put_any_key, put_four_numbers, put_folds, "", "\t\t\t\t\t", false},
};

const struct shape *shape_pick(struct random *random)
{
    return &shapes[random_below(random, ARRAY_SIZE(shapes))];
}
