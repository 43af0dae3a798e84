/* The head: the one object that changes. It names each dictionary's manifest. */
#pragma once

#include "dict/bucket/layout.h"
#include "dict/bucket/list.h"

#define HEAD_MOST_WRITERS 128

struct head_entry {
    uint64_t dictionary;
    struct object_name manifest;
};

/* A writer's latest head, so that it can tell whether one whose reply was lost took effect. */
struct head_writer {
    uint64_t id, sequence, nonce;
};

struct head_fields {
    uint64_t store;    /* random, and never changed */
    uint64_t sequence; /* from 1 */

    /* The collector's. */
    uint64_t passes;
    uint64_t pass_time; /* Unix milliseconds */
    uint64_t is_untidy; /* there may be something to collect */
    struct object_name garbage;
};

/* It starts zeroed. */
struct head {
    struct head_fields fields;
    struct buffer writers; /* the latest first */
    struct buffer entries; /* sorted by dictionary */
};

void head_free(struct head *head);
int head_copy(const struct head *head, struct head *copy, struct error *error);

void head_write(const struct head *head, uint64_t seed, struct buffer *out);

/* Fails with -EBADMSG, -EPROTO if a newer dictfs wrote it, or -ENOMEM. */
int head_read(struct span bytes, uint64_t seed, struct head *head, struct error *error);

/* NULL if there is none. */
const struct head_entry *head_find(const struct head *head, uint64_t dictionary);

/* Sets a dictionary's entry, or removes it if the manifest's id is 0. */
void head_set(struct head *head, struct head_entry entry);

/* Makes it the next head, as written by a writer. */
void head_sign(struct head *head, uint64_t writer);

enum head_fate {
    HEAD_TOOK_EFFECT,
    HEAD_WAS_LOST,
    HEAD_FATE_UNKNOWN,
};

/* What a later head tells of a signed one. */
enum head_fate head_fate(const struct head *signed_head, const struct head *later);
