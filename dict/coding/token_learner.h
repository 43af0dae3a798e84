/*
 * Learns tokens from texts as they come. Each is spelled with the tokens so far, and two neighbours
 * that have met often enough become a new one.
 */
#pragma once

#include "dict/coding/token_matcher.h"

struct token_learner {
    struct token_matcher matcher;
    struct buffer tokens;   /* struct learned_token */
    struct buffer heap;     /* their bytes */
    struct buffer meetings; /* by a pair's hash, how often it has met */
    unsigned meeting_bits;
    unsigned threshold;
    size_t most_tokens;
};

/* What a learner of 2^bits tokens takes at most. */
size_t token_learner_size(unsigned bits);

/* Two tokens merge when they have met `threshold` times. Free it even if this fails. */
int token_learner_init(struct token_learner *learner, unsigned bits, unsigned threshold,
                       struct grant *grant);
void token_learner_free(struct token_learner *learner);

bool token_learner_is_full(const struct token_learner *learner);

/* Both take texts that are followed by 8 readable bytes. */
void token_learner_add(struct token_learner *learner, struct span text);
size_t token_learner_coded_size(const struct token_learner *learner, struct span text);

/* Appends the table, as tokens_read takes it. */
void token_learner_write(struct token_learner *learner, struct buffer *out);
