#include "fs/tree/key_path.h"

#include "fs/text/name.h"
#include "fs/tree/kinds.h"

#define BETWEEN_BOUNDS SPAN("..")

size_t key_path_depth(const struct node *folder)
{
    size_t depth = 0;

    for (; folder->parent->kind == folder->kind; folder = folder->parent)
        depth++;
    return depth;
}

/* NULL data if memory is short. */
static struct span decode(struct key_path *path, const char *name)
{
    char *text = arena_alloc(&path->scratch, strlen(name));

    return text ? name_decode(span_of(name), text) : (struct span){NULL, 0};
}

int key_path_read(struct key_path *path, const struct node *folder, const char *name)
{
    path->count = key_path_depth(folder) + 1;
    path->texts = malloc((path->count + 1) * sizeof(*path->texts));
    if (!path->texts)
        return -ENOMEM;
    for (size_t i = path->count; i-- > 0; name = folder->name, folder = folder->parent) {
        path->texts[i] = decode(path, name);
        path->top = folder;
    }
    if (path->top->kind == &column_view.kind)
        path->column = decode(path, path->top->name);
    return path->scratch.failed ? -ENOMEM : 0;
}

void key_path_free(struct key_path *path)
{
    arena_free(&path->scratch);
    free(path->texts);
}

static bool has_two_bounds(const struct schema *schema)
{
    return schema->part_count == schema->key_count + 2;
}

static const char *find_in(struct span text, struct span wanted)
{
    return memmem(text.data, text.size, wanted.data, wanted.size);
}

/* A START alone needs no telling from a point: as a point it finds its own row. */
static bool is_point(const struct schema *schema, struct span text)
{
    if (has_two_bounds(schema))
        return !find_in(text, BETWEEN_BOUNDS);
    return text.size && !find_in(text, SPAN("/"));
}

int key_path_to_parts(struct key_path *path, const struct schema *schema, struct error *error)
{
    struct span *last = &path->texts[path->count - 1];

    if (path->count != key_path_width(schema))
        return error_set(error, -EBADMSG, "a row's path has %zu names now, not %zu",
                         key_path_width(schema), path->count);
    if (!has_two_bounds(schema))
        return 0;

    const char *dots = find_in(*last, BETWEEN_BOUNDS);

    if (!dots)
        return error_set(error, -EBADMSG, "%s is a point; a row is named START..END",
                         excerpt(*last).text);

    size_t start_size = (size_t)(dots - last->data);

    path->texts[path->count++] = span_from(*last, start_size + BETWEEN_BOUNDS.size);
    last->size = start_size;
    return 0;
}

int key_path_find(struct key_path *path, const struct version *version, bool exactly,
                  struct hit *hit, struct error *error)
{
    const struct schema *schema = version->schema;
    struct probe probe;
    int r;

    *hit = (struct hit){0};
    if (version->rows == 0 || path->count != key_path_width(schema))
        return 0;
    if (!exactly &&
        (!schema_has_ranges(schema) || is_point(schema, path->texts[path->count - 1]))) {
        if (probe_parse(schema, path->texts, &path->scratch, &probe) < 0)
            return error_memory(error);
        return version_lookup(version, &probe, 1, hit, error);
    }
    r = key_path_to_parts(path, schema, error);
    if (r == 0)
        r = key_parse(schema, path->texts, &path->scratch, &probe.key, error);
    if (r < 0)
        return r == -EBADMSG ? 0 : r;
    return version_find(version, &probe.key, 1, hit, error);
}

int key_path_format(const struct schema *schema, struct cell key, struct cell *parts,
                    struct buffer *scratch, struct buffer *out)
{
    if (!key_split(schema, key, parts))
        return -EIO;
    for (size_t i = 0; i < key_path_width(schema); i++) {
        buffer_clear(scratch);
        column_format(schema->parts[i], parts[i], scratch);
        if (i == schema->key_count && has_two_bounds(schema)) {
            buffer_put(scratch, BETWEEN_BOUNDS);
            column_format(schema->parts[i + 1], parts[i + 1], scratch);
        }
        if (scratch->failed)
            return -ENOMEM;
        if (i)
            buffer_put_byte(out, '/');
        name_encode(buffer_span(scratch), out);
    }
    return buffer_status(out);
}
