#include "loader/detect/cell_shape.h"

#include <ctype.h>

/* Whether a list of words, each followed by a space, has this one in any letter case. */
static bool is_among(struct span word, const char *list)
{
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if ((size_t)(end - list) == word.size && strncasecmp(list, word.data, word.size) == 0)
            return true;
    return false;
}

bool is_usual_name(struct span cell)
{
    struct span suffix = span_from(cell, cell.size - MIN(cell.size, strlen("_id")));

    return is_among(suffix, "_id ") ||
           is_among(cell, "id key code name value val label title description type category "
                          "count date time timestamp email url ip address country city word "
                          "price amount total status user username sku uuid hash ");
}

bool is_address_name(struct span cell)
{
    return is_among(cell, "name host hostname domain fqdn site website url path file filename ");
}

size_t count_bytes(struct span cell, int (*is_wanted)(int byte))
{
    size_t count = 0;

    for (size_t i = 0; i < cell.size; i++)
        count += (uint8_t)cell.data[i] < 0x80 && is_wanted(cell.data[i]);
    return count;
}

enum shape shape_of(struct span cell)
{
    size_t digits = count_bytes(cell, isdigit);
    bool spaced = memchr(cell.data, ' ', cell.size);

    if (cell.size == 0 || is_among(cell, "- ? n/a #n/a nan null none unknown \\n "))
        return SHAPE_NOTHING;
    if (!spaced && (cell.data[0] == '/' || memchr(cell.data + 1, '@', cell.size - 1) ||
                    memmem(cell.data, cell.size, "://", strlen("://"))))
        return SHAPE_LINK;
    if (digits > 0 && (!spaced || digits >= count_bytes(cell, isalpha)))
        return SHAPE_FIGURE;
    if (count_bytes(cell, isupper) == cell.size && !is_among(cell, "true false "))
        return SHAPE_UPPER;
    if (is_among(cell, "true false yes no "))
        return SHAPE_TRUTH;
    return cell.size <= 3 && count_bytes(cell, islower) == cell.size ? SHAPE_LOWER : SHAPE_WORD;
}

bool is_never_a_name(struct span cell)
{
    enum shape shape = shape_of(cell);

    return shape == SHAPE_LINK || (shape == SHAPE_FIGURE && count_bytes(cell, isalpha) == 0);
}

bool is_missing_value(struct span cell)
{
    return cell.size > 0 &&
           (shape_of(cell) == SHAPE_NOTHING || is_among(cell, "na n.a. nil -- tbd "));
}

bool is_host_name(struct span cell)
{
    cell.size -= cell.size > 0 && cell.data[cell.size - 1] == '.';

    const char *dot = memrchr(cell.data, '.', cell.size);

    if (!dot || dot == cell.data)
        return false;
    for (size_t i = 0; i < cell.size; i++)
        if ((uint8_t)cell.data[i] < 0x80 && !isalnum(cell.data[i]) && !strchr(".-_*", cell.data[i]))
            return false;
    return count_bytes(span_between(dot, cell.data + cell.size), isalpha) > 0;
}

bool is_path(struct span cell)
{
    return (memchr(cell.data, '/', cell.size) || memchr(cell.data, '\\', cell.size)) &&
           count_bytes(cell, isalpha) > count_bytes(cell, isdigit) && !is_missing_value(cell);
}

long year_of(struct span cell)
{
    char text[sizeof("2000")] = {0};

    if (cell.size != strlen("2000") || count_bytes(cell, isdigit) != cell.size)
        return 0;
    memcpy(text, cell.data, cell.size);

    long year = strtol(text, NULL, 10);

    return year >= 1800 && year < 2200 ? year : 0;
}
