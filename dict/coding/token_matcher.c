#include "dict/coding/token_matcher.h"

#include "dict/base/cpu.h"
#include "dict/base/seed.h"

#define STEP 8

/* Steps that start with the same bytes, this many, share a word of the filter. */
#define STEM 4

/* The filter has 2^this bits for each place in the table, which is at most half full. */
#define FILTER_EXTRA_BITS 3

/* A node is the top of its hash, then these flags, then the longest token that it starts with. */
#define NODE_HASH (~UINT64_C(0) << 26)
#define NODE_USED (UINT64_C(1) << 25)
#define NODE_GOES_ON (UINT64_C(1) << 24)

/* A text that coding would lengthen by more than this stays as it is. */
#define MOST_GROWTH 8

static uint64_t node_of(struct match match)
{
    return NODE_USED | match.size << 16 | match.token;
}

ALWAYS_INLINE struct match match_of(uint64_t node)
{
    return (struct match){(uint16_t)node, (uint8_t)(node >> 16)};
}

static unsigned node_bits_for(size_t token_count)
{
    return bit_width(token_count - 1) + 2;
}

size_t token_matcher_size(size_t token_count)
{
    return (sizeof(uint64_t) + (1U << FILTER_EXTRA_BITS) / 8) << node_bits_for(token_count);
}

int token_matcher_init(struct token_matcher *matcher, size_t token_count, struct grant *grant)
{
    unsigned bits = node_bits_for(token_count);

    *matcher = (struct token_matcher){.memory.grant = grant,
                                      .node_bits = bits,
                                      .room = (size_t)1 << (bits - 1),
                                      .seed = seed_new()};
    matcher->nodes = buffer_extend(&matcher->memory, token_matcher_size(token_count));
    if (!matcher->nodes)
        return -ENOMEM;
    memset(matcher->nodes, 0, matcher->memory.size);
    matcher->filter = matcher->nodes + ((size_t)1 << bits);
    return 0;
}

void token_matcher_free(struct token_matcher *matcher)
{
    buffer_free(&matcher->memory);
}

/* Of the first `size` of 8 bytes, after those that led to `state`. */
ALWAYS_INLINE uint64_t hash_step(uint64_t state, uint64_t bytes, unsigned size)
{
    return ((bytes << (64 - 8 * size) >> (64 - 8 * size)) + state * (2 * size + 1)) * GOLDEN_RATIO;
}

ALWAYS_INLINE uint64_t state_after(uint64_t hash)
{
    return hash ^ hash >> 29;
}

ALWAYS_INLINE uint64_t *filter_word(const struct token_matcher *matcher, uint64_t state,
                                    uint64_t bytes, unsigned size)
{
    uint64_t hash = hash_step(state, bytes, MIN(size, STEM));

    return &matcher->filter[hash >> (64 + 6 - FILTER_EXTRA_BITS - matcher->node_bits)];
}

ALWAYS_INLINE unsigned filter_bit(uint64_t hash)
{
    return hash >> 32 & 63;
}

/* The node with a hash, or the empty place for it. */
ALWAYS_INLINE uint64_t *seek(const struct token_matcher *matcher, uint64_t hash)
{
    size_t at = hash >> (64 - matcher->node_bits);

    while (UNLIKELY((matcher->nodes[at] ^ hash) & NODE_HASH) && matcher->nodes[at])
        at = (at + 1) & (((size_t)1 << matcher->node_bits) - 1);
    return &matcher->nodes[at];
}

/* Bit n is set if there may be a node for the first n bytes. */
ALWAYS_INLINE unsigned likely_sizes(const struct token_matcher *matcher, uint64_t state,
                                    uint64_t bytes)
{
    unsigned sizes = 0;

#pragma GCC unroll 8
    for (unsigned size = 1; size <= STEP; size++)
        sizes |= (unsigned)(*filter_word(matcher, state, bytes, size) >>
                                filter_bit(hash_step(state, bytes, size)) &
                            1)
                 << size;
    return sizes;
}

ALWAYS_INLINE struct match find(const struct token_matcher *matcher, struct span text)
{
    struct match best = {(uint8_t)text.data[0], 1};
    uint64_t state = matcher->seed;

    for (struct span rest = text;; rest = span_from(rest, STEP)) {
        uint64_t bytes = load64(rest.data), hash, node;
        unsigned sizes = likely_sizes(matcher, state, bytes) & ((2U << MIN(rest.size, STEP)) - 1);

        do {
            unsigned size = bit_width(sizes | 1) - 1;

            if (size == 0)
                return best;
            sizes ^= 1U << size;
            hash = hash_step(state, bytes, size);
            node = *seek(matcher, hash);
        } while (UNLIKELY(!node || match_of(node).size > text.size));
        best = match_of(node);
        if (!(node & NODE_GOES_ON) || rest.size <= STEP)
            return best;
        state = state_after(hash);
    }
}

struct match token_matcher_find(const struct token_matcher *matcher, struct span text)
{
    return find(matcher, text);
}

bool token_matcher_add(struct token_matcher *matcher, struct span token, uint32_t number)
{
    uint64_t state = matcher->seed;

    if (matcher->room * STEP < token.size)
        return false;
    for (size_t done = 0; done < token.size; done += STEP) {
        size_t end = MIN(done + STEP, token.size);
        uint64_t bytes = load64(token.data + done);
        unsigned size = (unsigned)(end - done);
        uint64_t hash = hash_step(state, bytes, size);
        uint64_t *node = seek(matcher, hash);

        if (!*node) {
            *node = (hash & NODE_HASH) | node_of(find(matcher, (struct span){token.data, end}));
            *filter_word(matcher, state, bytes, size) |= UINT64_C(1) << filter_bit(hash);
            matcher->room--;
        }
        if (end < token.size)
            *node |= NODE_GOES_ON;
        else
            *node = (*node & (NODE_HASH | NODE_GOES_ON)) |
                    node_of((struct match){number, (uint32_t)token.size});
        state = state_after(hash);
    }
    return true;
}

int token_matcher_fill(struct token_matcher *matcher, const struct tokens *tokens,
                       struct grant *grant)
{
    int r = token_matcher_init(matcher, tokens->count, grant);

    /* A token's inner nodes know all shorter ones if those that take fewer steps come first. */
    for (size_t steps = 1; r == 0 && steps <= MOST_TOKEN_SIZE / STEP; steps++) {
        for (uint32_t number = BYTE_TOKENS; number < tokens->count; number++) {
            struct span token = token_at(tokens, number);

            if (howmany(token.size, STEP) == steps)
                token_matcher_add(matcher, token, number);
        }
    }
    return r;
}

/* Returns the end of the codes, or NULL once they pass `limit`. */
ALWAYS_INLINE char *code_text(struct token_matcher matcher, unsigned bits, struct span text,
                              struct bit_writer writer, const char *limit)
{
    while (text.size > 0 && writer.next < limit) {
        struct match match = find(&matcher, text);

        bits_put_short(&writer, match.token, bits);
        text = span_from(text, match.size);
    }
    return writer.next < limit ? bits_end(&writer) : NULL;
}

static char *code_portably(const struct token_matcher *matcher, unsigned bits, struct span text,
                           char *start, size_t room)
{
    return code_text(*matcher, bits, text, (struct bit_writer){.next = start}, start + room);
}

/* Most of the work is shifts, which newer CPUs do in fewer steps. */
static TARGET_AVX2 char *code_with_bmi(const struct token_matcher *matcher, unsigned bits,
                                       struct span text, char *start, size_t room)
{
    return code_text(*matcher, bits, text, (struct bit_writer){.next = start}, start + room);
}

int token_matcher_code(const struct token_matcher *matcher, const struct tokens *tokens,
                       struct cell *cells, size_t count, enum cell_kind kind,
                       enum cell_kind coded_kind, struct arena *arena)
{
    typeof(code_portably) *code = cpu_has_avx2() ? code_with_bmi : code_portably;

    for (struct cell *cell = cells; cell < cells + count; cell++) {
        if (cell->kind != kind)
            continue;

        size_t room = cell->size + MOST_GROWTH;
        char *start = arena_alloc(arena, room);

        if (!start)
            return -ENOMEM;

        char *end = code(matcher, tokens->bits, cell_span(*cell), start, room);
        bool good = end && tokens_spell(tokens, span_between(start, end), cell_span(*cell));

        if (good)
            *cell = cell_bytes(coded_kind, span_between(start, end));
        arena_give_back(arena, good ? room - cell->size : room);
    }
    return 0;
}
