/*
 * Finds the longest token at the start of a text.
 *
 * It is a trie whose steps take up to 8 bytes, kept in a hash table. A step hashes all 8 prefixes
 * of the next bytes at once, and asks a small bit filter which of them may exist. So it usually
 * costs one probe of the table, however many bytes it takes.
 *
 * Only hashes are compared, so one match in some millions is wrong. Check what it has coded.
 */
#pragma once

#include "dict/base/cell.h"
#include "dict/coding/tokens.h"

struct match {
    uint32_t token;
    uint32_t size;
};

struct token_matcher {
    struct buffer memory;
    uint64_t *nodes;
    uint64_t *filter;
    unsigned node_bits;
    size_t room; /* for more nodes */
    uint64_t seed;
};

/* What a matcher for this many tokens takes. */
size_t token_matcher_size(size_t token_count);

/* Starts with the single bytes. Free it even if this fails. */
int token_matcher_init(struct token_matcher *matcher, size_t token_count, struct grant *grant);
void token_matcher_free(struct token_matcher *matcher);

/* Every text that is passed here must be followed by 8 readable bytes. */

/* Returns false if there is no room. Matches are longest if shorter tokens are added first. */
bool token_matcher_add(struct token_matcher *matcher, struct span token, uint32_t number);

/* The text must not be empty. */
struct match token_matcher_find(const struct token_matcher *matcher, struct span text);

/* Readies a matcher for all the tokens of a table. */
int token_matcher_fill(struct token_matcher *matcher, const struct tokens *tokens,
                       struct grant *grant);

/* Turns those cells that are of `kind` into cells of `coded_kind`, unless that wastes much room. */
int token_matcher_code(const struct token_matcher *matcher, const struct tokens *tokens,
                       struct cell *cells, size_t count, enum cell_kind kind,
                       enum cell_kind coded_kind, struct arena *arena);
