#include "dict/coding/shape.h"

#include "dict/base/digits.h"

/* Both rooms leave this much for stores that overshoot. */
#define OVERSHOOT 16

#define FIELD_NUMBER_LIMIT UINT64_C(1000000000000000000)

void shapes_free(struct shapes *shapes)
{
    buffer_free(&shapes->fields);
    buffer_free(&shapes->alphabets);
}

static const struct field *fields_of(const struct shapes *shapes, const struct shape *shape)
{
    return (const struct field *)buffer_span(&shapes->fields).data + shape->first_field;
}

static const struct alphabet *alphabet_of(const struct shapes *shapes, const struct field *field)
{
    return (const struct alphabet *)shapes->alphabets.data + field->alphabet;
}

static bool make_alphabet(struct byte_set set, struct alphabet *alphabet)
{
    *alphabet = (struct alphabet){.set = set};
    for (unsigned byte = 0; byte < 256; byte++) {
        bool member = set.words[byte / 64] >> byte % 64 & 1;

        if (member && alphabet->size == MOST_SYMBOLS)
            return false;
        alphabet->codes[byte] = member ? (uint8_t)alphabet->size : MOST_SYMBOLS;
        if (member)
            alphabet->symbols[alphabet->size++] = (char)byte;
    }
    alphabet->reciprocal = UINT64_MAX / MAX(alphabet->size, 2) + 1;
    return alphabet->size >= 2;
}

/* Fields with equal alphabets share one. Returns it, or NULL. */
static const struct alphabet *read_alphabet(struct unpacker *in, struct shapes *shapes,
                                            struct field *field)
{
    const char *bytes = unpack_bytes(in, sizeof(struct byte_set));
    size_t count = shapes->alphabets.size / sizeof(struct alphabet);
    struct byte_set set;

    if (in->failed)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(set.words); i++)
        set.words[i] = load64(bytes + 8 * i);
    for (field->alphabet = 0; field->alphabet < count; field->alphabet++)
        if (memcmp(&alphabet_of(shapes, field)->set, &set, sizeof(set)) == 0)
            return alphabet_of(shapes, field);

    struct alphabet *added =
        count < MOST_ALPHABETS ? buffer_extend(&shapes->alphabets, sizeof(*added)) : NULL;

    return added && make_alphabet(set, added) ? added : NULL;
}

static bool read_symbols(struct unpacker *in, struct shapes *shapes, struct field *field)
{
    const struct alphabet *alphabet = read_alphabet(in, shapes, field);
    uint64_t numbers = 1;

    for (size_t i = 0; alphabet && i < field->width && numbers >> 33 == 0; i++)
        numbers *= alphabet->size;
    field->most = numbers - 1;
    return alphabet && field->width > 0 && field->most <= UINT32_MAX;
}

static bool read_field(struct unpacker *in, struct shapes *shapes, struct field *field)
{
    *field = (struct field){.kind = (uint8_t)unpack_varint(in, FIELD_DIGITS)};
    field->width = (uint8_t)unpack_varint(in, 32);
    if (field->kind == FIELD_SYMBOLS)
        return read_symbols(in, shapes, field);
    if (field->kind == FIELD_LITERAL) {
        field->least = unpack_varint(in, UINT64_MAX);
        return field->width > 0 && field->width <= MOST_LITERAL_SIZE;
    }
    field->least = unpack_varint(in, FIELD_NUMBER_LIMIT);
    field->most = unpack_varint(in, FIELD_NUMBER_LIMIT);
    return field->width <= MOST_FIELD_DIGITS;
}

static bool read_shape(struct unpacker *in, struct shapes *shapes, struct shape *shape)
{
    size_t least_size = 0, most_size = 0, bits = shapes->number_bits;

    shape->first_field = (uint16_t)(shapes->fields.size / sizeof(struct field));
    shape->field_count = (uint16_t)unpack_varint(in, MOST_SHAPE_FIELDS);
    for (size_t i = 0; i < shape->field_count; i++) {
        struct field *field = buffer_extend(&shapes->fields, sizeof(*field));

        if (!field || !read_field(in, shapes, field))
            return false;
        field->bits = (uint8_t)bit_width(field->most);
        bits += field->bits;
        least_size += MAX(field->width, 1U);
        most_size += field->width ? field->width : MOST_FIELD_DIGITS + 1;
    }
    shape->least_size = (uint16_t)least_size;
    shape->most_size = (uint16_t)most_size;
    shape->bits = (uint16_t)MAX(bits, 1);
    shapes->most_bits = MAX(shapes->most_bits, shape->bits);
    return most_size <= SHAPE_TEXT_ROOM - OVERSHOOT &&
           bits_size(bits) <= SHAPE_PACKED_ROOM - OVERSHOOT;
}

int shapes_read(struct unpacker *in, struct shapes *shapes)
{
    bool sound = true;

    shapes->count = unpack_varint(in, MOST_SHAPES);
    shapes->number_bits = bit_width(MAX(shapes->count, 1) - 1);
    for (size_t i = 0; sound && i < shapes->count; i++)
        sound = read_shape(in, shapes, &shapes->list[i]);
    if (shapes->fields.failed || shapes->alphabets.failed)
        return -ENOMEM;
    return sound && !in->failed ? 0 : -EBADMSG;
}

/* Each of these takes a field from the start of `text`, and returns more than its `most` if not. */

ALWAYS_INLINE uint64_t take_literal(const struct field *field, struct span *text)
{
    uint64_t bytes = digits_load_short((struct span){text->data, field->width});

    *text = span_from(*text, field->width);
    return bytes ^ field->least;
}

ALWAYS_INLINE uint64_t take_symbols(const struct field *field, const struct alphabet *alphabet,
                                    struct span *text)
{
    uint64_t number = 0, seen = 0;

    for (size_t i = 0; i < field->width; i++) {
        uint8_t code = alphabet->codes[(uint8_t)text->data[i]];

        number = number * alphabet->size + code;
        seen |= code;
    }
    *text = span_from(*text, field->width);
    return number | (seen & MOST_SYMBOLS) << 32;
}

ALWAYS_INLINE uint64_t take_digits(const struct field *field, struct span *text)
{
    size_t size = 0, most_size = MIN(text->size, field->width ? field->width : MOST_FIELD_DIGITS);
    uint64_t number = 0;

    for (; size < most_size && (uint8_t)(text->data[size] - '0') < 10; size++)
        number = number * 10 + (uint8_t)(text->data[size] - '0');

    bool fits = field->width ? size == field->width : size == 1 || (size > 1 && *text->data != '0');

    *text = span_from(*text, size);
    return fits ? number - field->least : UINT64_MAX;
}

static bool pack_fields(const struct shapes *shapes, const struct shape *shape, struct span text,
                        struct bit_writer writer)
{
    const struct field *field = fields_of(shapes, shape), *end = field + shape->field_count;

    for (; field < end; field++) {
        if (text.size < field->width)
            return false;

        uint64_t number = field->kind == FIELD_SYMBOLS
                              ? take_symbols(field, alphabet_of(shapes, field), &text)
                          : field->kind == FIELD_DIGITS ? take_digits(field, &text)
                                                        : take_literal(field, &text);

        if (number > field->most)
            return false;
        bits_put(&writer, number, field->bits);
    }
    return text.size == 0;
}

size_t shapes_pack(const struct shapes *shapes, struct span text, char *packed)
{
    for (size_t i = 0; i < shapes->count; i++) {
        const struct shape *shape = &shapes->list[i];

        if (text.size < shape->least_size || text.size > shape->most_size)
            continue;
        store64(packed, i);
        if (pack_fields(shapes, shape, text, (struct bit_writer){packed, i, shapes->number_bits}))
            return bits_size(shape->bits);
    }
    return 0;
}

static char *put_symbols(const struct field *field, const struct alphabet *alphabet,
                         uint64_t number, char *out)
{
    for (size_t i = field->width; i-- > 0;) {
        uint64_t above = (uint64_t)((uint128_t)number * alphabet->reciprocal >> 64);

        out[i] = alphabet->symbols[number - above * alphabet->size];
        number = above;
    }
    return out + field->width;
}

size_t shapes_unpack(const struct shapes *shapes, struct span packed, char *text)
{
    size_t which = packed.size ? bits_get(packed.data, 0, shapes->number_bits) : SIZE_MAX;

    if (which >= shapes->count || packed.size < bits_size(shapes->list[which].bits))
        return 0;

    const struct field *field = fields_of(shapes, &shapes->list[which]);
    const struct field *end = field + shapes->list[which].field_count;
    char *out = text;

    for (uint64_t bit = shapes->number_bits; field < end; bit += field++->bits) {
        uint64_t number = bits_get(packed.data, bit, field->bits);

        if (field->kind == FIELD_LITERAL) {
            store64(out, field->least);
            out += field->width;
        } else if (field->kind == FIELD_SYMBOLS) {
            out = put_symbols(field, alphabet_of(shapes, field), number, out);
        } else if (field->width) {
            out = digits_write_padded(field->least + number, field->width, out);
        } else {
            out = digits_write(field->least + number, out);
        }
    }
    return (size_t)(out - text);
}
