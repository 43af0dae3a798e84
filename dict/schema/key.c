/*
 * Parts are joined in the first of these ways that applies:
 *
 *   the only part, a key column       its cell
 *   the only part, a number           its cell
 *   two numbers below 2^32            the number first << 32 | second
 *   anything else                     bytes: for each part a tag, then what the tag calls for
 *
 * Numbers pack far better than bytes, and the third way covers pairs of ids and ranges of IPv4.
 */
#include "dict/schema/key.h"

#include "dict/base/digits.h"
#include "dict/base/limit.h"
#include "dict/base/spelling.h"
#include "dict/type/type.h"

enum {
    TAG_NULL = 0,
    TAG_NUMBER = 1,  /* plus the count of its bytes, without the high zeros */
    TAG_BYTES = 10,  /* plus their count */
    TAG_LONG = 0xff, /* bytes, after their count in four more */
    MOST_OVERHEAD = 9,
};

/* Whether JSON quoted a key is for the row's mark to say. */
static struct cell plain_cell(struct cell cell)
{
    if (cell_has_number(cell))
        return cell_number(cell.number);
    return cell.kind == CELL_JSON ? cell_of_text(cell_span(cell)) : cell;
}

static bool is_half(struct cell cell)
{
    return cell.kind == CELL_NUMBER && cell.number <= UINT32_MAX;
}

/* Joins the parts if that takes no tags. */
static bool join_untagged(const struct schema *schema, const struct cell *parts, struct cell *key)
{
    *key = plain_cell(parts[0]);
    if (schema->part_count == 1)
        return schema->key_count == 1 || key->kind == CELL_NUMBER;
    if (schema->part_count > 2 || !is_half(*key) || !is_half(plain_cell(parts[1])))
        return false;
    key->number = key->number << 32 | plain_cell(parts[1]).number;
    return true;
}

static char *put_part(char *out, struct cell part)
{
    if (part.kind == CELL_NULL) {
        *out = TAG_NULL;
        return out + 1;
    }
    if (part.kind == CELL_NUMBER) {
        unsigned size = (bit_width(part.number) + 7) / 8;

        *out = (char)(TAG_NUMBER + size);
        store64(out + 1, part.number);
        return out + 1 + size;
    }
    *out++ = (char)MIN(TAG_BYTES + part.size, TAG_LONG);
    if (TAG_BYTES + part.size >= TAG_LONG) {
        store32(out, part.size);
        out += 4;
    }
    return part.size ? mempcpy(out, part.data, part.size) : out;
}

/* Takes a part off the front of `rest`. False unless put_part would have written it so. */
static bool take_part(struct span *rest, struct cell *part)
{
    if (rest->size == 0)
        return false;

    size_t tag = (uint8_t)rest->data[0], head = tag == TAG_LONG ? 5 : 1;
    size_t size = tag - (tag >= TAG_BYTES ? TAG_BYTES : tag >= TAG_NUMBER);

    if (tag == TAG_LONG && (rest->size < head || (size = load32(rest->data + 1)) < tag - TAG_BYTES))
        return false;
    if (size > rest->size - head)
        return false;

    struct span bytes = {rest->data + head, size};

    *rest = span_from(*rest, head + size);
    if (tag >= TAG_BYTES) {
        *part = cell_bytes(CELL_BYTES, bytes);
        return true;
    }
    *part = tag == TAG_NULL ? CELL_EMPTY : cell_number(0);
    for (size_t i = 0; i < size; i++)
        part->number |= (uint64_t)(uint8_t)bytes.data[i] << 8 * i;
    return size == 0 || bytes.data[size - 1] != 0;
}

static bool join_tagged(const struct cell *parts, size_t count, struct arena *scratch,
                        struct cell *key)
{
    size_t most = 0;

    for (size_t i = 0; i < count; i++)
        most += MOST_OVERHEAD + parts[i].size;

    char *start = arena_alloc(scratch, most), *end = start;

    if (!start)
        return false;
    for (size_t i = 0; i < count; i++)
        end = put_part(end, plain_cell(parts[i]));
    *key = cell_bytes(CELL_BYTES, (struct span){start, (size_t)(end - start)});
    return true;
}

static bool is_backwards(const struct schema *schema, const struct cell *parts)
{
    const struct cell *bounds = parts + schema->key_count;

    if (schema->part_count < schema->key_count + 2 || bounds[0].kind == CELL_NULL ||
        bounds[1].kind == CELL_NULL)
        return false;

    const struct type *type = schema->parts[schema->key_count]->type;

    return type->extent(bounds[1]).last < type->extent(bounds[0]).first;
}

static struct excerpt parts_excerpt(const struct schema *schema, const struct cell *parts)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    for (size_t i = 0; i < schema->part_count; i++) {
        if (i > 0)
            buffer_put(&text, i > schema->key_count ? SPAN(" to ") : SPAN("/"));
        column_format(schema->parts[i], parts[i], &text);
    }
    return excerpt(buffer_span(&text));
}

int key_join(const struct schema *schema, const struct cell *parts, struct arena *scratch,
             struct cell *key, struct error *error)
{
    size_t size = 0;

    for (size_t i = 0; i < schema->part_count; i++) {
        if (UNLIKELY(parts[i].kind == CELL_NULL && !column_accepts(schema->parts[i], parts[i])))
            return error_set(error, -EBADMSG, "the key column %s is null or missing",
                             excerpt(span_of(schema->parts[i]->name)).text);
        size += parts[i].size;
    }
    if (UNLIKELY(size > LIMIT_KEY_SIZE))
        return error_set(error, -EBADMSG, "the key has %zu bytes, and the limit is %zu KiB", size,
                         LIMIT_KEY_SIZE / KIB);
    if (UNLIKELY(is_backwards(schema, parts)))
        return error_set(error, -EBADMSG, "the range %s ends before it starts",
                         parts_excerpt(schema, parts).text);
    if (join_untagged(schema, parts, key) || join_tagged(parts, schema->part_count, scratch, key))
        return 0;
    return error_memory(error);
}

int key_align_bounds(const struct schema *schema, struct span start, struct span end,
                     struct cell *parts, struct arena *scratch, struct error *error)
{
    const struct type *type = schema->parts[schema->key_count]->type;

    if (type->reparse_start && type->reparse_start(spelling_trim(start), spelling_trim(end),
                                                   scratch, &parts[schema->key_count]))
        return error_memory(error);
    return 0;
}

int key_parse(const struct schema *schema, const struct span *texts, struct arena *scratch,
              struct cell *key, struct error *error)
{
    struct cell parts[LIMIT_COLUMNS];
    size_t i = 0;

    do {
        int r = column_parse(schema->parts[i], texts[i], scratch, &parts[i], error);

        if (r < 0)
            return r;
    } while (++i < schema->part_count);
    if (i == schema->key_count + 2 &&
        key_align_bounds(schema, texts[i - 2], texts[i - 1], parts, scratch, error) < 0)
        return -ENOMEM;
    return key_join(schema, parts, scratch, key, error);
}

static bool split(const struct schema *schema, struct cell key, struct cell *parts)
{
    if (schema->part_count == 1 && (schema->key_count == 1 || key.kind == CELL_NUMBER)) {
        parts[0] = key;
        return true;
    }
    if (schema->part_count == 2 && key.kind == CELL_NUMBER) {
        parts[0] = cell_number(key.number >> 32);
        parts[1] = cell_number((uint32_t)key.number);
        return true;
    }
    if (schema->part_count == 0 || key.kind != CELL_BYTES)
        return false;

    struct span rest = cell_span(key);

    for (size_t i = 0; i < schema->part_count; i++)
        if (!take_part(&rest, &parts[i]))
            return false;
    return rest.size == 0 && !join_untagged(schema, parts, &key);
}

bool key_split(const struct schema *schema, struct cell key, struct cell *parts)
{
    size_t size = 0;

    if (!split(schema, key, parts))
        return false;
    for (size_t i = 0; i < schema->part_count; i++) {
        if (!column_accepts(schema->parts[i], parts[i]))
            return false;
        size += parts[i].size;
    }
    return size <= LIMIT_KEY_SIZE && !is_backwards(schema, parts);
}

struct cell key_part(const struct schema *schema, struct cell key, const struct column *column)
{
    struct cell parts[LIMIT_COLUMNS];
    size_t index = 0;

    while (schema->parts[index] != column)
        index++;
    return split(schema, key, parts) ? parts[index] : CELL_EMPTY;
}

struct cell key_with_last(const struct schema *schema, struct cell key, struct cell last,
                          struct arena *scratch)
{
    struct cell parts[LIMIT_COLUMNS];

    if (!split(schema, key, parts))
        return CELL_EMPTY;
    parts[schema->part_count - 1] = last;
    if (join_untagged(schema, parts, &key) || join_tagged(parts, schema->part_count, scratch, &key))
        return key;
    return CELL_EMPTY;
}

struct excerpt key_excerpt(const struct schema *schema, struct cell key)
{
    struct cell parts[LIMIT_COLUMNS];

    return split(schema, key, parts) ? parts_excerpt(schema, parts) : excerpt(SPAN("?"));
}

struct cell key_group(size_t key_count, struct cell key)
{
    if (key_count == 0)
        return cell_number(0);
    if (key.kind == CELL_NUMBER)
        return cell_number(key.number >> 32);

    struct span rest = cell_span(key);
    struct cell part = CELL_EMPTY;

    for (size_t i = 0; i < key_count; i++)
        if (!take_part(&rest, &part))
            return CELL_EMPTY;
    key.size -= (uint32_t)rest.size;
    return key_count == 1 ? part : key;
}

/* Returns 1 if the text is a cell of the column, 0 if it is not, or -ENOMEM. */
static int probe_cell(const struct column *column, struct span text, struct arena *scratch,
                      struct cell *cell)
{
    if (UNLIKELY(text.size > 2 * LIMIT_KEY_SIZE + TYPE_ROOM))
        return 0;

    const char *fault = type_parse(column, text, scratch, cell);

    return fault == fault_memory ? -ENOMEM : !fault && cell->kind != CELL_NULL;
}

static int probe_point(const struct column *column, struct span text, struct arena *scratch,
                       uint128_t *point)
{
    struct cell cell;

    if (column->type->parse_point)
        return column->type->parse_point(column, spelling_trim(text), point);

    int r = probe_cell(column, text, scratch, &cell);

    if (r > 0)
        *point = column->type->extent(cell).first;
    return r;
}

/* Out of line, so that the usual lookup does not pay for the array. */
static __attribute__((noinline)) int probe_parts(const struct schema *schema,
                                                 const struct span *texts, struct arena *scratch,
                                                 struct cell *key)
{
    struct cell parts[LIMIT_COLUMNS];
    size_t i = 0;

    do {
        int r = probe_cell(schema->parts[i], texts[i], scratch, &parts[i]);

        if (r <= 0)
            return r;
    } while (++i < schema->key_count);
    if (!schema_has_ranges(schema) && join_untagged(schema, parts, key))
        return 1;
    return join_tagged(parts, schema->key_count, scratch, key) ? 1 : -ENOMEM;
}

int probe_parse(const struct schema *schema, const struct span *texts, struct arena *scratch,
                struct probe *probe)
{
    size_t keys = schema->key_count;
    int r = schema->part_count > 0;

    *probe = (struct probe){.key = cell_number(0)};
    if (keys == 1)
        r = probe_cell(schema->parts[0], texts[0], scratch, &probe->key);
    else if (keys > 1)
        r = probe_parts(schema, texts, scratch, &probe->key);
    if (r > 0 && schema_has_ranges(schema))
        r = probe_point(schema->parts[keys], texts[keys], scratch, &probe->point);
    if (r <= 0)
        probe->key = CELL_EMPTY;
    return MIN(r, 0);
}
