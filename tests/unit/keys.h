/*
 * Families of keys for test_index.c. Each numbers its keys, and knows the naive answer to a lookup:
 * of the keys that are there, the one with the highest score.
 */
#pragma once

#include "tests/unit/check.h"

/* Texts between tabs. */
struct words {
    char text[80];
};

struct family {
    const char *key_columns; /* between tabs */
    const char *settings;
    size_t size;
    struct words (*key)(size_t id);
    struct words (*question)(struct random *random);
    int64_t (*score)(size_t id, const char *question); /* 0 if the key is no answer */
};

static inline PRINTF(1, 2) struct words words_of(const char *format, ...)
{
    struct words words;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(words.text, sizeof(words.text), format, arguments);
    va_end(arguments);
    return words;
}

/* Numbers, and paths that are alike for long: enough of them for several shards and buckets. */
#define PLAIN_KEYS 40000

static inline struct words plain_key(size_t id)
{
    return id % 3 ? words_of("usr/share/doc/%zu/%zu", id % 7, id) : words_of("%zu", id);
}

static inline struct words plain_question(struct random *random)
{
    return plain_key(random_below(random, PLAIN_KEYS));
}

static inline int64_t plain_score(size_t id, const char *question)
{
    const char *slash = strrchr(question, '/');

    return strtoul(slash ? slash + 1 : question, NULL, 10) == id;
}

/* The id'th string of three letters, shortest first, with `glue` after each letter. */
static inline struct words spelled(size_t id, const char *letters, const char *glue)
{
    struct words words = {""};

    for (; id > 0; id = (id - 1) / 3)
        words = words_of("%c%s%s", letters[(id - 1) % 3], *words.text ? glue : "", words.text);
    return words;
}

static inline struct words prefix_key(size_t id)
{
    return words_of("%zu\t%s", id % 2, spelled(id / 2, "01x", "").text);
}

static inline struct words prefix_question(struct random *random)
{
    return prefix_key(random_magnitude(random, 16));
}

static inline int64_t prefix_score(size_t id, const char *question)
{
    struct words key = prefix_key(id);

    return span_starts_with(span_of(question), span_of(key.text)) ? (int64_t)strlen(key.text) : 0;
}

static inline struct words domain_key(size_t id)
{
    return words_of("%s%s", id % 2 ? "*." : "", spelled(1 + id / 2, "ab1", ".").text);
}

static inline struct words domain_question(struct random *random)
{
    return words_of("%s%s", random_below(random, 4) ? "" : "a",
                    spelled(1 + random_magnitude(random, 12), "aB1", ".").text);
}

static inline int64_t domain_score(size_t id, const char *question)
{
    struct words name = domain_key(id - id % 2);
    size_t size = strlen(name.text), asked = strlen(question);

    if (size > asked || strcasecmp(question + asked - size, name.text) != 0)
        return 0;
    if (size == asked ? id % 2 : question[asked - size - 1] != '.')
        return 0;
    return (int64_t)(2 * size + id % 2);
}

/* Two groups. A start of -1 and an end of BOUNDS are open. */
#define BOUNDS 12

struct test_range {
    long group, start, end;
};

static inline struct test_range range_numbered(size_t id)
{
    struct test_range range = {(long)id % 2, -1, (long)id / 2};

    /* A start has one end fewer than the one before it. */
    while (range.end > BOUNDS)
        range.end -= BOUNDS + 1 - ++range.start;
    return range;
}

static inline struct words bound_text(long bound)
{
    return bound < 0 || bound == BOUNDS ? (struct words){""} : words_of("%ld", 2 * bound);
}

static inline struct words range_key(size_t id)
{
    struct test_range range = range_numbered(id);

    return words_of("%ld\t%s\t%s", range.group, bound_text(range.start).text,
                    bound_text(range.end).text);
}

static inline struct words point_question(struct random *random)
{
    return words_of("%d\t%d", (int)random_below(random, 3),
                    (int)random_below(random, 2 * BOUNDS + 2));
}

static inline int64_t score_range(struct test_range range, const char *question)
{
    long point = strtol(question + 2, NULL, 10);

    if (range.group != question[0] - '0' || point < 2 * range.start ||
        (range.end < BOUNDS && point > 2 * range.end))
        return 0;
    return 100 * (range.start + 2) - range.end;
}

static inline int64_t range_score(size_t id, const char *question)
{
    return score_range(range_numbered(id), question);
}

static inline struct words as_of_key(size_t id)
{
    return words_of("%zu\t%s", id % 2, bound_text((long)id / 2 - 1).text);
}

static inline int64_t as_of_score(size_t id, const char *question)
{
    return score_range((struct test_range){(long)id % 2, (long)id / 2 - 1, BOUNDS}, question);
}

/* The subnets of 10.0.0.0/24, widest first, then 0.0.0.0/0 and ::/0 in place of the first two. */
static inline struct words network_key(size_t id)
{
    unsigned bits = bit_width(id | 1) - 1;

    if (id < 2)
        return words_of("%s/0", id ? "0.0.0.0" : "::");
    return words_of("10.0.0.%zu/%u", id << (8 - bits) & 0xff, 24 + bits);
}

static inline struct words address_question(struct random *random)
{
    return words_of("10.0.%d.%d", random_below(random, 8) == 0, (int)random_below(random, 256));
}

static inline int64_t network_score(size_t id, const char *question)
{
    size_t address = 0x100 | strtoul(question + strlen("10.0.0."), NULL, 10);

    if (id < 2)
        return (int64_t)id + 1;
    return question[5] == '0' && address >> (9 - bit_width(id)) == id ? (int64_t)id + 1 : 0;
}

static const struct family plain_keys = {"k",        "", PLAIN_KEYS, plain_key, plain_question,
                                         plain_score};
static const struct family prefix_keys = {"g\tk",     "key g k\nmatch k prefix", 700,
                                          prefix_key, prefix_question,           prefix_score};
static const struct family domain_keys = {"k",        "type k domain", 240,
                                          domain_key, domain_question, domain_score};
static const struct family range_keys = {
    "g\tk\tz", "key g\nrange k z\ntype k uint8", 204, range_key, point_question, range_score};
static const struct family as_of_keys = {
    "g\tk", "key g\nrange k\ntype k uint8", 26, as_of_key, point_question, as_of_score};
static const struct family network_keys = {"k",         "type k cidr",    128,
                                           network_key, address_question, network_score};
