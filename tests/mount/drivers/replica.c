#include "tests/mount/drivers/replica.h"

#include <unistd.h>

/* Every brief check looks these up, so the kernel always has an answer that could go stale. */
#define CACHED_KEYS 8

void replica_clear(struct replica *replica)
{
    memset(replica->rows, 0, KEYS * sizeof(*replica->rows));
}

void replica_copy(struct replica *to, const struct replica *from)
{
    to->shape = from->shape;
    memcpy(to->rows, from->rows, KEYS * sizeof(*to->rows));
}

void replica_add(struct replica *replica, size_t key, uint64_t input)
{
    struct row *row = &replica->rows[key];

    if (row->count++ == 0)
        *row = (struct row){.count = 1, .first = input, .least = input};
    row->last = input;
    row->sum += input;
    row->least = MIN(row->least, input);
    row->most = MAX(row->most, input);
}

uint64_t replica_count(const struct replica *replica)
{
    uint64_t count = 0;

    for (size_t key = 0; key < KEYS; key++)
        count += replica->rows[key].count > 0;
    return count;
}

const char *replica_path(const struct replica *replica, size_t key, char *room)
{
    TEXT(cells);
    TEXT(name);

    replica->shape->put_key(&cells, key);
    for (size_t i = 0; i < cells.size; i++) {
        char byte = cells.data[i];

        if (byte == '/' || byte == '%')
            buffer_printf(&name, "%%%02X", (unsigned)byte);
        else
            buffer_put_byte(&name, (char)(byte == '\t' ? '/' : byte));
    }
    return path_format(room, "%s/keys/%.*s", replica->name, (int)name.size, name.data);
}

struct span replica_content(struct buffer *cells)
{
    if (cells->size == 0)
        return SPAN("");
    buffer_put_byte(cells, '\n');
    return span_from(buffer_span(cells), 1);
}

static void expect(const char *path, struct span actual, struct span expected)
{
    if (!span_equal(actual, expected))
        errx(1, "%s has '%.*s', and the model '%.*s'", path, (int)actual.size, actual.data,
             (int)expected.size, expected.data);
}

static void expect_lines(const char *path, struct span actual, struct span expected)
{
    while (actual.size > 0 && expected.size > 0)
        expect(path, line_take(&actual), line_take(&expected));
    if (actual.size != expected.size)
        errx(1, "%s has too %s lines", path, actual.size ? "many" : "few");
}

void replica_check_key(const struct replica *replica, size_t key)
{
    char path[PATH_MAX];
    TEXT(actual);
    TEXT(values);
    int r = file_read(replica_path(replica, key, path), &actual);

    if (replica->rows[key].count == 0) {
        if (r != -ENOENT)
            errx(1, "%s is not in the model, and reading it gives '%s'", path, strerror(-r));
        return;
    }
    must(r, "read", path);
    replica->shape->put_values(&values, &replica->rows[key]);
    expect(path, buffer_span(&actual), replica_content(&values));
}

void replica_check_query(const struct replica *replica, struct random *random)
{
    const struct shape *shape = replica->shape;
    const char *path = PATH("%s/query/keys", replica->name);
    TEXT(text);
    TEXT(expected);

    for (uint64_t left = 1 + random_magnitude(random, KEY_BITS); left > 0; left--) {
        size_t key = random_magnitude(random, KEY_BITS);
        const struct row *row = &replica->rows[key];

        shape->put_key(&text, key);
        buffer_put_byte(&text, '\n');
        shape->put_key(&expected, key);
        if (row->count)
            shape->put_values(&expected, row);
        buffer_printf(&expected, "%s\n", row->count ? shape->hit : shape->miss);
    }
    must_write(path, buffer_span(&text));
    must_read(path, &text);
    expect_lines(path, buffer_span(&text), buffer_span(&expected));
}

static int compare_lines(const void *a, const void *b)
{
    const struct span *x = a, *y = b;

    return memcmp(x->data, y->data, MIN(x->size, y->size));
}

static struct span sort_lines(struct span text, struct buffer *sorted)
{
    TEXT(array);

    while (text.size > 0) {
        struct span line = line_take(&text);

        buffer_put(&array, (struct span){(const char *)&line, sizeof(line)});
    }

    struct span *lines = (struct span *)array.data;
    size_t count = array.size / sizeof(*lines);

    if (count > 0)
        qsort(lines, count, sizeof(*lines), compare_lines);
    for (size_t i = 0; i < count; i++)
        buffer_put(sorted, lines[i]);
    return buffer_span(sorted);
}

void replica_check_export(const struct replica *replica, struct span export)
{
    TEXT(rows);
    TEXT(actual);
    TEXT(expected);

    for (size_t key = 0; key < KEYS; key++) {
        if (replica->rows[key].count) {
            replica->shape->put_key(&rows, key);
            replica->shape->put_values(&rows, &replica->rows[key]);
            buffer_put_byte(&rows, '\n');
        }
    }
    expect_lines(PATH("the export of %s", replica->name), sort_lines(export, &actual),
                 sort_lines(buffer_span(&rows), &expected));
}

void replica_check_briefly(const struct replica *replica, struct random *random)
{
    if (!replica->shape) {
        if (access(replica->name, F_OK) == 0 || errno != ENOENT)
            errx(1, "%s should not exist", replica->name);
        return;
    }

    uint64_t actual = must_count(replica->name), expected = replica_count(replica);

    if (actual != expected)
        errx(1, "%s has %" PRIu64 " rows, and the model %" PRIu64, replica->name, actual, expected);
    for (size_t key = 0; key < CACHED_KEYS; key++) {
        replica_check_key(replica, key);
        replica_check_key(replica, random_magnitude(random, KEY_BITS));
    }
}

void replica_check_fully(const struct replica *replica, struct random *random)
{
    TEXT(export);

    replica_check_briefly(replica, random);
    if (!replica->shape)
        return;
    replica_check_query(replica, random);
    must_read(PATH("%s/export/rows.tsv", replica->name), &export);
    replica_check_export(replica, buffer_span(&export));
}
