#include "loader/detect/sample.h"

#include <stdio.h>

int sample_init(struct sample *sample, size_t rows, size_t width, struct arena *arena,
                struct error *error)
{
    const size_t alignment = _Alignof(struct span);
    char *room = arena_alloc(arena, rows * width * sizeof(struct span) + alignment);

    if (!room)
        return error_memory(error);
    *sample = (struct sample){(void *)(room + -(uintptr_t)room % alignment), .width = width};
    for (size_t i = 0; i < rows * width; i++)
        sample->cells[i] = SPAN("");
    return 0;
}

size_t sample_count_different(const struct sample *sample, size_t first, size_t column)
{
    size_t count = 0;

    for (size_t row = first; row < sample->rows; row++) {
        struct span cell = sample_row(sample, row)[column];
        size_t earlier = first;

        while (earlier < row && !span_equal(sample_row(sample, earlier)[column], cell))
            earlier++;
        count += earlier == row && cell.size > 0;
    }
    return count;
}

struct excerpt sample_suggest_key(const struct sample *sample, size_t first,
                                  const struct schema *schema)
{
    struct excerpt suggestion = {""};
    size_t best = 0, most = 0;

    for (size_t column = 1; column < MIN(sample->width, schema->column_count); column++) {
        size_t count = sample_count_different(sample, first, column);

        if (count > most) {
            best = column;
            most = count;
        }
    }
    if (best == 0)
        return suggestion;

    const char *name = schema->columns[best].name;
    const char *quote = strpbrk(name, " #") ? "\"" : "";

    snprintf(suggestion.text, sizeof(suggestion.text), "%s%s%s", quote, name, quote);
    return suggestion;
}
