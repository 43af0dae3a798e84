/*
 * Multikey quicksort. Each item caches a word: seven bytes of its string from the depth in hand,
 * then how many bytes there are, up to eight. Items are split by that word alone, without branches,
 * and only those with equal words go on to the next seven bytes.
 */
#include "dict/build/string_sort.h"

#define WORD_BYTES 7

/* Up to this many items are sorted by insertion. */
#define FEW 12

struct part {
    struct sorted_string *items;
    size_t count;
    size_t depth;
};

static uint64_t word_at(const char *string, size_t depth)
{
    struct span rest = span_from(string_bytes(string), depth);
    uint64_t kept = ~(UINT64_MAX >> 8 * MIN(rest.size, WORD_BYTES));

    return (__builtin_bswap64(load64(rest.data)) & kept) | MIN(rest.size, WORD_BYTES + 1);
}

static bool goes_on(uint64_t word)
{
    return (uint8_t)word > WORD_BYTES;
}

static bool is_less(struct sorted_string a, struct sorted_string b, size_t depth)
{
    while (a.word == b.word && goes_on(a.word)) {
        depth += WORD_BYTES;
        a.word = word_at(a.string, depth);
        b.word = word_at(b.string, depth);
    }
    return a.word < b.word;
}

static void insertion_sort(struct part part)
{
    for (size_t i = 1; i < part.count; i++) {
        struct sorted_string item = part.items[i];
        size_t at = i;

        for (; at > 0 && is_less(item, part.items[at - 1], part.depth); at--)
            part.items[at] = part.items[at - 1];
        part.items[at] = item;
    }
}

/* Moves the items whose words are below `limit` to the front, and returns how many they are. */
static size_t partition(struct sorted_string *items, size_t count, uint64_t limit)
{
    size_t below = 0;

    for (size_t i = 0; i < count; i++) {
        struct sorted_string item = items[i];

        items[i] = items[below];
        items[below] = item;
        below += item.word < limit;
    }
    return below;
}

/* The median of three words, picked at random so that no input can be made to be slow. */
static uint64_t choose_pivot(struct part part, uint64_t *random)
{
    uint64_t words[3];

    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        words[i] = part.items[(uint128_t)scramble(*random += GOLDEN_RATIO) * part.count >> 64].word;
    return CLAMP(words[2], MIN(words[0], words[1]), MAX(words[0], words[1]));
}

/* Recurses only into parts of at most half the size, so the stack stays shallow. */
static void sort(struct part part, uint64_t *random)
{
    while (part.count > FEW) {
        uint64_t pivot = choose_pivot(part, random);
        size_t below = partition(part.items, part.count, pivot);
        size_t equal = partition(part.items + below, part.count - below, pivot + 1);
        struct part parts[] = {
            {part.items, below, part.depth},
            {part.items + below, goes_on(pivot) ? equal : 0, part.depth + WORD_BYTES},
            {part.items + below + equal, part.count - below - equal, part.depth},
        };

        for (size_t i = 0; i < parts[1].count; i++)
            parts[1].items[i].word = word_at(parts[1].items[i].string, parts[1].depth);
        part = parts[0];
        for (size_t i = 1; i < ARRAY_SIZE(parts); i++) {
            bool larger = parts[i].count > part.count;

            sort(larger ? part : parts[i], random);
            part = larger ? parts[i] : part;
        }
    }
    insertion_sort(part);
}

void strings_sort(const char *strings, size_t count, struct sorted_string *sorted)
{
    uint64_t random = clock_now();

    for (size_t i = 0; i < count; i++) {
        sorted[i] = (struct sorted_string){word_at(strings, 0), strings};
        strings += STRING_HEAD_SIZE + string_bytes(strings).size;
    }
    sort((struct part){sorted, count, 0}, &random);
}
