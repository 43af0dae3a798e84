#include "dict/coding/token_learner.h"

/* For each token that may be learned: the bytes in the heap, and the counters of meetings. */
#define HEAP_SHARE 32
#define MEETING_EXTRA_BITS 5

#define NOT_PLACED UINT32_MAX

struct learned_token {
    uint32_t offset; /* in the learner's heap */
    uint32_t place;  /* in the written one */
    uint16_t left, right;
    uint8_t size;
};

static struct learned_token *tokens_of(const struct token_learner *learner)
{
    return (struct learned_token *)learner->tokens.data;
}

static size_t token_count(const struct token_learner *learner)
{
    return learner->tokens.size / sizeof(struct learned_token);
}

static struct span text_of(const struct token_learner *learner, const struct learned_token *token)
{
    return (struct span){learner->heap.data + token->offset, token->size};
}

size_t token_learner_size(unsigned bits)
{
    return token_matcher_size((size_t)1 << bits) +
           ((sizeof(struct learned_token) + HEAP_SHARE + (1U << MEETING_EXTRA_BITS)) << bits);
}

/* There is room for it. */
static void append(struct token_learner *learner, struct span text, uint32_t left, uint32_t right)
{
    tokens_of(learner)[token_count(learner)] =
        (struct learned_token){(uint32_t)learner->heap.size, NOT_PLACED, (uint16_t)left,
                               (uint16_t)right, (uint8_t)text.size};
    learner->tokens.size += sizeof(struct learned_token);
    buffer_put(&learner->heap, text);
}

int token_learner_init(struct token_learner *learner, unsigned bits, unsigned threshold,
                       struct grant *grant)
{
    *learner = (struct token_learner){
        .tokens.grant = grant,
        .heap.grant = grant,
        .meetings.grant = grant,
        .meeting_bits = bits + MEETING_EXTRA_BITS,
        .threshold = threshold,
        .most_tokens = (size_t)1 << bits,
    };
    if (token_matcher_init(&learner->matcher, learner->most_tokens, grant) < 0 ||
        !buffer_reserve(&learner->tokens, sizeof(struct learned_token) << bits) ||
        !buffer_reserve(&learner->heap, (size_t)HEAP_SHARE << bits) ||
        !buffer_extend(&learner->meetings, (size_t)1 << learner->meeting_bits))
        return -ENOMEM;
    memset(learner->meetings.data, 0, learner->meetings.size);
    for (uint32_t byte = 0; byte < BYTE_TOKENS; byte++)
        append(learner, (struct span){&(char){(char)byte}, 1}, byte, byte);
    return 0;
}

void token_learner_free(struct token_learner *learner)
{
    token_matcher_free(&learner->matcher);
    buffer_free(&learner->tokens);
    buffer_free(&learner->heap);
    buffer_free(&learner->meetings);
}

bool token_learner_is_full(const struct token_learner *learner)
{
    return token_count(learner) >= learner->most_tokens;
}

/* Counts a meeting, and tells whether that makes enough. */
static bool meet(struct token_learner *learner, uint32_t left, uint32_t right)
{
    uint64_t hash = scramble((uint64_t)left << 32 | right);
    uint8_t *count = (uint8_t *)learner->meetings.data + (hash >> (64 - learner->meeting_bits));

    if (LIKELY(++*count < learner->threshold))
        return false;
    *count = 0;
    return true;
}

void token_learner_add(struct token_learner *learner, struct span text)
{
    struct match last = {0, 0};

    while (text.size > 0 && !token_learner_is_full(learner)) {
        struct match next = token_matcher_find(&learner->matcher, text);
        struct span both = {text.data - last.size, last.size + next.size};
        uint32_t number = (uint32_t)token_count(learner);

        text = span_from(text, next.size);
        if (last.size == 0 || both.size > MOST_TOKEN_SIZE ||
            !meet(learner, last.token, next.token)) {
            last = next;
        } else if (learner->heap.size + both.size <= learner->heap.capacity &&
                   token_matcher_add(&learner->matcher, both, number)) {
            append(learner, both, last.token, next.token);
            last = (struct match){number, (uint32_t)both.size};
        } else {
            learner->most_tokens = number;
        }
    }
}

size_t token_learner_coded_size(const struct token_learner *learner, struct span text)
{
    size_t codes = 0;

    for (; text.size > 0; codes++)
        text = span_from(text, token_matcher_find(&learner->matcher, text).size);
    return bits_size(codes * bit_width(token_count(learner) - 1));
}

/* Lets one of the two tokens that made `whole` use its bytes. */
static void share_bytes(struct token_learner *learner, const struct learned_token *whole, bool left)
{
    struct learned_token *part = &tokens_of(learner)[left ? whole->left : whole->right];
    uint32_t skip = left ? 0 : (uint32_t)(whole->size - MIN(part->size, whole->size));

    if (part->place == NOT_PLACED &&
        span_starts_with(span_from(text_of(learner, whole), skip), text_of(learner, part)))
        part->place = whole->place + skip;
}

void token_learner_write(struct token_learner *learner, struct buffer *out)
{
    struct learned_token *tokens = tokens_of(learner);
    size_t count = token_count(learner);
    uint32_t heap_size = 0;

    for (size_t i = count; i-- > 0;) {
        if (tokens[i].place == NOT_PLACED) {
            tokens[i].place = heap_size;
            heap_size += tokens[i].size;
        }
        share_bytes(learner, &tokens[i], true);
        share_bytes(learner, &tokens[i], false);
    }
    varint_put(out, count);
    varint_put(out, heap_size);

    char *entries = buffer_extend(out, count * sizeof(uint32_t) + heap_size);

    for (size_t i = 0; entries && i < count; i++) {
        store32(entries + i * sizeof(uint32_t), tokens[i].place << 8 | tokens[i].size);
        copy_short(entries + count * sizeof(uint32_t) + tokens[i].place,
                   text_of(learner, &tokens[i]));
    }
}
