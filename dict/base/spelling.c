#include "dict/base/spelling.h"

/* Words are told apart by this many bytes, which bounds the work of a suggestion. */
#define COMPARED 48

bool spelling_alike(struct span a, struct span b)
{
    a = spelling_trim(a);
    b = spelling_trim(b);
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (spelling_lower(a.data[i]) != spelling_lower(b.data[i]))
            return false;
    return true;
}

/* Levenshtein's distance, a row at a time. A changed letter counts as one dropped and one added. */
static size_t distance(struct span a, struct span b)
{
    size_t row[COMPARED + 1], width = MIN(b.size, COMPARED);

    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < MIN(a.size, COMPARED); i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= width; j++) {
            bool same = spelling_lower(a.data[i]) == spelling_lower(b.data[j - 1]);
            size_t best = same ? diagonal : MIN(row[j], row[j - 1]) + 1;

            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[width];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
    size_t apart = distance(suggestion->wrong, span_of(word));

    if (!suggestion->word || apart < suggestion->distance) {
        suggestion->word = word;
        suggestion->distance = apart;
    }
}
