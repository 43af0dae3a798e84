/*
 * A text is cut into pieces in two ways: byte by byte, which suits digests, and with each stretch
 * of digits as one piece, which suits numbers. Texts whose pieces follow one pattern make a shape,
 * in which each piece may be whatever it was in any of them. The commonest 1, 2, 4 and 8 patterns
 * of either way are tried on the sample, and the best is kept.
 */
#include "dict/coding/shape_learner.h"

#include "dict/base/digits.h"
#include "dict/base/spelling.h"
#include "dict/coding/list.h"

#define MOST_TEXT_SIZE 128

/* Texts with more patterns than this have no shape. */
#define MOST_PATTERNS 64

/* What a text that fits no shape costs besides its bytes. */
#define ODD_BITS 32

struct piece {
    struct byte_set bytes;
    uint64_t least, most;
    uint8_t least_width, most_width; /* 0 unless it is a number */
};

struct pattern {
    uint128_t numbers; /* which pieces are */
    size_t piece_count;
    size_t text_count;
};

struct learner {
    const struct span *texts;
    size_t count;
    bool whole_numbers;
    struct pattern patterns[MOST_PATTERNS];
    size_t pattern_count;
    struct piece pieces[MOST_TEXT_SIZE];
};

/* The size of the number at the start of `text`, or 0. */
static size_t number_size(const struct learner *learner, struct span text)
{
    size_t size = 0;

    while (learner->whole_numbers && size < MIN(text.size, MOST_FIELD_DIGITS) &&
           is_digit(text.data[size]))
        size++;
    return size;
}

static struct pattern pattern_of(const struct learner *learner, struct span text)
{
    struct pattern pattern = {.piece_count = text.size};

    if (!learner->whole_numbers || text.size > MOST_TEXT_SIZE)
        return pattern;
    for (pattern.piece_count = 0; text.size > 0; pattern.piece_count++) {
        size_t size = number_size(learner, text);

        pattern.numbers |= (uint128_t)(size > 0) << pattern.piece_count;
        text = span_from(text, MAX(size, 1));
    }
    return pattern;
}

static bool pattern_equal(struct pattern a, struct pattern b)
{
    return a.piece_count == b.piece_count && a.numbers == b.numbers;
}

/* Leaves the commonest first. Returns whether a few of them cover most of the texts. */
static bool find_patterns(struct learner *learner)
{
    struct pattern *patterns = learner->patterns;
    size_t covered = 0, unlisted = 0;

    learner->pattern_count = 0;
    for (size_t i = 0; i < learner->count && unlisted < learner->count / 8 + 1; i++) {
        struct pattern pattern = pattern_of(learner, learner->texts[i]);
        size_t at = 0;

        while (at < learner->pattern_count && !pattern_equal(patterns[at], pattern))
            at++;
        if (at == MOST_PATTERNS || pattern.piece_count > MOST_TEXT_SIZE) {
            unlisted++;
            continue;
        }
        if (at == learner->pattern_count)
            patterns[learner->pattern_count++] = pattern;
        pattern.text_count = patterns[at].text_count + 1;
        for (; at > 0 && patterns[at - 1].text_count < pattern.text_count; at--)
            patterns[at] = patterns[at - 1];
        patterns[at] = pattern;
    }
    for (size_t i = 0; i < MIN(learner->pattern_count, MOST_SHAPES); i++)
        covered += patterns[i].text_count;
    return covered > learner->count / 4 * 3;
}

static void widen_pieces(struct learner *learner, struct span text)
{
    for (struct piece *piece = learner->pieces; text.size > 0; piece++) {
        size_t size = number_size(learner, text);
        uint8_t byte = (uint8_t)text.data[0];
        uint64_t number = 0;

        for (size_t i = 0; i < size; i++)
            number = number * 10 + (uint64_t)(text.data[i] - '0');
        piece->bytes.words[byte / 64] |= UINT64_C(1) << byte % 64;
        piece->least = MIN(piece->least, number);
        piece->most = MAX(piece->most, number);
        piece->least_width = (uint8_t)MIN(piece->least_width, size);
        piece->most_width = (uint8_t)MAX(piece->most_width, size);
        text = span_from(text, MAX(size, 1));
    }
}

static unsigned set_size(struct byte_set set)
{
    unsigned size = 0;

    for (size_t i = 0; i < ARRAY_SIZE(set.words); i++)
        size += (unsigned)__builtin_popcountll(set.words[i]);
    return size;
}

/* A field's kind and width, and then what the caller adds. */
static void start_field(enum field_kind kind, size_t width, size_t *field_count, struct buffer *out)
{
    varint_put(out, kind);
    varint_put(out, width);
    ++*field_count;
}

/* Each of these writes the fields for one or more of `left` pieces, and returns for how many. */

static size_t write_digits(const struct piece *piece, size_t text_count, size_t *field_count,
                           struct buffer *out)
{
    /* The rows outside the sample reach a little further. So may those of later loads. */
    uint64_t margin = (piece->most - piece->least) / MAX(text_count / 16, 1);
    uint64_t least = piece->least - MIN(margin, piece->least), limit = 1;
    unsigned width = piece->least_width == piece->most_width ? piece->most_width : 0;

    for (unsigned i = 0; i < (width ? width : MOST_FIELD_DIGITS); i++)
        limit *= 10;

    uint64_t range = MIN(piece->most + margin, limit - 1) - least;

    start_field(FIELD_DIGITS, width, field_count, out);
    varint_put(out, least);
    varint_put(out, MIN(bits_mask(bit_width(range)), limit - 1 - least));
    return 1;
}

static bool is_literal(const struct piece *piece)
{
    return piece->most_width == 0 && set_size(piece->bytes) == 1;
}

static size_t write_literal(const struct piece *pieces, size_t left, size_t *field_count,
                            struct buffer *out)
{
    uint64_t bytes = 0;
    size_t width = 0;

    for (; width < MIN(left, MOST_LITERAL_SIZE) && is_literal(&pieces[width]); width++) {
        size_t word = 0;

        while (pieces[width].bytes.words[word] == 0)
            word++;
        bytes |= (64 * word + bit_width(pieces[width].bytes.words[word]) - 1) << 8 * width;
    }
    start_field(FIELD_LITERAL, width, field_count, out);
    varint_put(out, bytes);
    return width;
}

/* How many symbols to read as one number: what wastes least of a bit, then what is quickest. */
static size_t best_width(unsigned size, size_t left)
{
    size_t best = 1, best_bits = 64;
    uint64_t numbers = size;

    for (size_t width = 1; width <= left && numbers - 1 <= UINT32_MAX; width++, numbers *= size) {
        if (bit_width(numbers - 1) * best <= best_bits * width) {
            best = width;
            best_bits = bit_width(numbers - 1);
        }
    }
    return best;
}

static size_t write_symbols(const struct piece *pieces, size_t left, size_t *field_count,
                            struct buffer *out)
{
    struct byte_set set = pieces[0].bytes;
    unsigned least_size = set_size(set);
    size_t count = 1;

    /* Neighbours with nearly the same symbols differ only by the luck of the sample. */
    for (; count < left && pieces[count].most_width == 0; count++) {
        struct byte_set both = set;

        for (size_t i = 0; i < ARRAY_SIZE(set.words); i++)
            both.words[i] |= pieces[count].bytes.words[i];
        least_size = MIN(least_size, set_size(pieces[count].bytes));
        if (set_size(both) > least_size + least_size / 4)
            break;
        set = both;
    }
    for (size_t done = 0, width; done < count; done += width) {
        width = best_width(set_size(set), count - done);
        start_field(FIELD_SYMBOLS, width, field_count, out);
        for (size_t i = 0; i < ARRAY_SIZE(set.words); i++)
            buffer_put(out, (struct span){(char *)&(uint64_t){htole64(set.words[i])}, 8});
    }
    return count;
}

static void write_shape(struct learner *learner, struct pattern pattern, struct buffer *out)
{
    size_t count_at = out->size, field_count = 0;

    for (size_t i = 0; i < pattern.piece_count; i++)
        learner->pieces[i] = (struct piece){.least = UINT64_MAX, .least_width = UINT8_MAX};
    for (size_t i = 0; i < learner->count; i++)
        if (pattern_equal(pattern_of(learner, learner->texts[i]), pattern))
            widen_pieces(learner, learner->texts[i]);

    buffer_put_byte(out, 0);
    for (size_t at = 0; at < pattern.piece_count;) {
        const struct piece *piece = &learner->pieces[at];
        size_t left = pattern.piece_count - at;

        at += piece->most_width   ? write_digits(piece, pattern.text_count, &field_count, out)
              : is_literal(piece) ? write_literal(piece, left, &field_count, out)
                                  : write_symbols(piece, left, &field_count, out);
    }
    if (!out->failed)
        out->data[count_at] = (char)MIN(field_count, MOST_SHAPE_FIELDS + 1);
}

/* The mean bits of a text. Shapes that pass a limit of the format fail with -EBADMSG. */
static int try_shapes(const struct learner *learner, struct span stored, bool as_numbers,
                      double *bits)
{
    CLEANUP(shapes_free) struct shapes shapes = {.count = 0};
    int r = shapes_read(&(struct unpacker){.rest = stored}, &shapes);
    size_t sum = 0;

    for (size_t i = 0; r == 0 && i < learner->count; i++) {
        char packed[SHAPE_PACKED_ROOM];
        size_t size = shapes_pack(&shapes, learner->texts[i], packed);

        if (size == 0)
            sum += 8 * learner->texts[i].size + ODD_BITS;
        else if (as_numbers && shapes_are_narrow(&shapes))
            sum += shapes.most_bits;
        else
            sum += 8 * size + (shapes.count > 1 ? LIST_DISTANCE_BITS : 0);
    }
    *bits = (double)sum / (double)learner->count;
    return r;
}

static int try_patterns(struct learner *learner, bool as_numbers, struct buffer *best,
                        double *best_bits)
{
    CLEANUP(buffer_free) struct buffer stored = {.grant = best->grant};
    size_t most = MIN(learner->pattern_count, MOST_SHAPES);

    buffer_put_byte(&stored, 0);
    for (size_t count = 1; count <= most; count++) {
        double bits;

        write_shape(learner, learner->patterns[count - 1], &stored);
        if (stored.failed)
            return -ENOMEM;
        if (count < most && !powerof2(count))
            continue;
        stored.data[0] = (char)count;

        int r = try_shapes(learner, buffer_span(&stored), as_numbers, &bits);

        if (r < 0)
            return r == -ENOMEM ? r : 0;
        if (best->size == 0 || bits < *best_bits) {
            buffer_clear(best);
            buffer_put(best, buffer_span(&stored));
            *best_bits = bits;
        }
    }
    return buffer_status(best);
}

int shapes_learn(const struct span *texts, size_t count, bool as_numbers, struct buffer *out,
                 double *bits)
{
    struct learner learner = {.texts = texts, .count = count, .whole_numbers = true};
    int r = 0;

    buffer_clear(out);
    if (find_patterns(&learner))
        r = try_patterns(&learner, as_numbers, out, bits);
    learner.whole_numbers = false;
    if (r == 0 && find_patterns(&learner))
        r = try_patterns(&learner, as_numbers, out, bits);
    return r;
}
