/* hex and uuid. A cell is the bytes that the digits spell. */
#include "dict/base/spelling.h"
#include "dict/type/type.h"

#define UUID_SIZE 16
#define URN SPAN("urn:uuid:")

/* The bytes between a UUID's hyphens. */
static const size_t uuid_groups[] = {4, 2, 2, 2, 6};

static bool decode(const char *digits, size_t size, char *out)
{
    unsigned seen = 0;

    for (size_t i = 0; i < size; i++) {
        unsigned high = spelling_hex_digit(digits[2 * i]);
        unsigned low = spelling_hex_digit(digits[2 * i + 1]);

        seen |= high | low;
        out[i] = (char)(high << 4 | low);
    }
    return seen < 16;
}

static char *encode(const char *bytes, size_t size, char *out)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < size; i++) {
        *out++ = digits[(uint8_t)bytes[i] >> 4];
        *out++ = digits[bytes[i] & 0xf];
    }
    return out;
}

static const char *hex_parse(UNUSED const struct column *column, struct span text,
                             struct arena *scratch, struct cell *cell)
{
    /* C writes 0x before the digits, and PostgreSQL \x. */
    if (text.size > 2 && (text.data[0] == '0' || text.data[0] == '\\') &&
        spelling_lower(text.data[1]) == 'x')
        text = span_from(text, 2);

    size_t size = text.size / 2;
    char *bytes = arena_alloc(scratch, size);

    if (!bytes)
        return fault_memory;
    if (!decode(text.data, size, bytes) || spelling_hex_digit(text.data[text.size - 1]) > 0xf)
        return "is not hexadecimal; text would take it";
    if (text.size % 2)
        return "has an odd number of digits, and a byte takes two; text would take it";
    *cell = cell_bytes(CELL_BYTES, (struct span){bytes, size});
    return NULL;
}

static bool hex_holds(UNUSED const struct column *column, struct cell cell)
{
    return cell.kind == CELL_BYTES && cell.size > 0;
}

static char *hex_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    return encode(cell.data, cell.size, out);
}

static const char *uuid_parse(UNUSED const struct column *column, struct span text,
                              struct arena *scratch, struct cell *cell)
{
    char bytes[UUID_SIZE], *out = bytes;

    if (text.size > 2 && text.data[0] == '{' && text.data[text.size - 1] == '}')
        text = (struct span){text.data + 1, text.size - 2};
    else if (text.size > URN.size && spelling_alike((struct span){text.data, URN.size}, URN))
        text = span_from(text, URN.size);

    bool hyphens = text.size == 2 * sizeof(bytes) + ARRAY_SIZE(uuid_groups) - 1;
    bool valid = hyphens || text.size == 2 * sizeof(bytes);
    const char *in = text.data;

    for (size_t i = 0; valid && i < ARRAY_SIZE(uuid_groups); i++) {
        valid = (i == 0 || !hyphens || *in++ == '-') && decode(in, uuid_groups[i], out);
        in += 2 * uuid_groups[i];
        out += uuid_groups[i];
    }
    if (!valid)
        return "is not a UUID of 32 hexadecimal digits; text would take it";
    return type_keep((struct span){bytes, sizeof(bytes)}, scratch, cell);
}

static bool uuid_holds(UNUSED const struct column *column, struct cell cell)
{
    return cell.kind == CELL_BYTES && cell.size == UUID_SIZE;
}

static char *uuid_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    const char *in = cell.data;

    for (size_t i = 0; i < ARRAY_SIZE(uuid_groups); in += uuid_groups[i++]) {
        if (i > 0)
            *out++ = '-';
        out = encode(in, uuid_groups[i], out);
    }
    return out;
}

const struct type type_hex = {
    .name = "hex",
    .parse = hex_parse,
    .holds = hex_holds,
    .format = hex_format,
};

const struct type type_uuid = {
    .name = "uuid",
    .parse = uuid_parse,
    .holds = uuid_holds,
    .format = uuid_format,
};
