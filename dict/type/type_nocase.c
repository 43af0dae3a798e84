/* nocase: text, kept as Unicode's full case folding of it in the composed normal form, NFC. */
#include <utf8proc.h>

#include "dict/base/spelling.h"
#include "dict/type/type.h"

static const char *map(struct span text, utf8proc_option_t options, char **mapped, size_t *size)
{
    utf8proc_ssize_t r =
        utf8proc_map((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size,
                     (utf8proc_uint8_t **)mapped, options);

    *size = (size_t)MAX(r, 0);
    if (r == UTF8PROC_ERROR_NOMEM)
        return fault_memory;
    return r < 0 ? "is not UTF-8; `encoding` would convert it, and text would take it" : NULL;
}

/* Marks are put in order before the folding, which turns one of them, U+0345, into a letter. */
static const char *fold_unicode(struct span text, struct arena *scratch, struct cell *cell)
{
    CLEANUP(freep) char *decomposed = NULL, *folded = NULL;
    size_t size;

    return map(text, UTF8PROC_DECOMPOSE, &decomposed, &size)
               ?: map((struct span){decomposed, size}, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD, &folded, &size)
               ?: type_keep((struct span){folded, size}, scratch, cell);
}

static const char *nocase_parse(UNUSED const struct column *column, struct span text,
                                struct arena *scratch, struct cell *cell)
{
    uint8_t bits = 0, capitals = 0;

    for (size_t i = 0; i < text.size; i++) {
        bits |= (uint8_t)text.data[i];
        capitals |= (uint8_t)(text.data[i] - 'A') < 26;
    }
    if (bits >= 0x80)
        return fold_unicode(text, scratch, cell);
    if (capitals) {
        char *lower = arena_alloc(scratch, text.size);

        if (!lower)
            return fault_memory;
        for (size_t i = 0; i < text.size; i++)
            lower[i] = spelling_lower(text.data[i]);
        text.data = lower;
    }
    *cell = cell_of_text(text);
    return NULL;
}

/* Only ASCII is checked for being folded: a later Unicode may fold what an earlier one kept. */
static bool nocase_holds(const struct column *column, struct cell cell)
{
    for (size_t i = 0; i < cell.size; i++)
        if (spelling_lower(cell.data[i]) != cell.data[i])
            return false;
    return (cell.kind == CELL_NUMBER || cell.kind == CELL_BYTES) && type_text.holds(column, cell);
}

static char *nocase_format(const struct column *column, struct cell cell, char *out)
{
    return type_text.format(column, cell, out);
}

const struct type type_nocase = {
    .name = "nocase",
    .plain = true,
    .keeps_blanks = true,
    .parse = nocase_parse,
    .holds = nocase_holds,
    .format = nocase_format,
};
