/*
 * Reading a row by its path. The lookup does all the work and leaves the row's text in the node, so
 * that the open only has to hand it to the page cache, and a second read needs no row at all.
 */
#include "fs/tree/rows.h"

#include "fs/tree/key_path.h"
#include "fs/tree/text.h"
#include "loader/write/render.h"

/* What any request's thread may use without asking work_mem. */
#define SMALL_ROW (64 * KIB)

static const struct view *view_of(const struct node *folder)
{
    return CONTAINER_OF(folder->kind, const struct view, kind);
}

static int show_charged(const struct view *view, const struct found_row *row, struct budget *budget,
                        struct buffer *out, struct error *error)
{
    struct grant grant = GRANT(budget);

    out->grant = &grant;

    int r = view->show(row, out, error) ?: buffer_status(out);

    /* The caller frees the text at once, or charges it to its user. */
    if (r < 0)
        buffer_free(out);
    grant_release(&grant, grant.used);
    out->grant = NULL;
    return r;
}

/*
 * A large row is rendered in work_mem. Where that is full, such rows take turns with memory for
 * one, since a lookup is neither refused nor kept waiting for a writer.
 */
static int show_hit(struct mount *mount, const struct view *view, const struct found_row *row,
                    struct buffer *out, struct error *error)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    int r = show_charged(view, row, &(struct budget)BUDGET(SMALL_ROW), out, error);

    if (r == -ENOMEM)
        r = show_charged(view, row, &mount->engine->work, out, error);
    if (r != -ENOMEM)
        return r;

    HOLD(&turn);
    return view->show(row, out, error) ?: buffer_status(out);
}

/* Fails with -ENOENT for a miss. `out` starts zeroed. */
static int show_row(const struct request *request, const struct version *version,
                    const struct node *folder, const char *name, struct buffer *out)
{
    CLEANUP(key_path_free) struct key_path path = {0};
    struct error error;
    int r = key_path_read(&path, folder, name);
    struct found_row row = {version, .top = path.top};

    if (r < 0)
        return r;
    r = key_path_find(&path, version, false, &row.hit, &error);
    if (r == 0) {
        int shown =
            row.hit.shard ? show_hit(request->mount, view_of(folder), &row, out, &error) : -ENOENT;

        r = version_check(version, &error) ?: shown;
        if (r == 0 || r == -ENOENT || r == -ENOMEM)
            return r;
    }
    return request_refuse(request, folder, r, "%.255s: %s", name, error.message);
}

int row_enter(struct request *request, const struct kind *kind, struct node *folder,
              const char *name, struct span text, struct entry *entry)
{
    struct nodes *nodes = &request->mount->nodes;
    struct node_spec spec = {kind, folder, name, .size = text.size};

    if (text.size <= LARGEST_FROZEN) {
        spec.content = text.data;
        entry->node = nodes_share(nodes, &spec);
    } else {
        entry->node = nodes_make(nodes, &spec);
    }
    if (!entry->node)
        return -ENOMEM;
    entry->node->counted = true;
    return 0;
}

static int find_row(struct request *request, const struct version *version, struct node *folder,
                    const char *name, struct entry *entry)
{
    struct dictionary_counters *counters = dictionary_counters(folder->mounted->dictionary);
    CLEANUP(buffer_free) struct buffer text = {0};
    int r = show_row(request, version, folder, name, &text);

    counters->lookups++;
    if (r != -ENOENT)
        return r < 0 ? r
                     : row_enter(request, view_of(folder)->rows, folder, name, buffer_span(&text),
                                 entry);
    counters->misses++;
    return 0;
}

int rows_lookup(struct request *request, struct node *folder, const char *name, struct entry *entry)
{
    struct name_cache *cache = &folder->mounted->names;
    uint64_t ticket = name_cache_ticket(cache);
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = kind_pin(request, folder, &version);

    if (r < 0)
        return r;
    if (key_path_depth(folder) + 1 < key_path_width(version->schema))
        r = kind_enter(request, folder->kind, folder, name, entry);
    else
        r = find_row(request, version, folder, name, entry);

    bool is_fresh = entry->node && !entry->node->frozen && !entry->node->kind->is_folder;

    entry->lasting =
        r == 0 && !is_fresh && name_cache_admit(cache, ticket, folder, name, entry->node);
    return r;
}

int row_render(struct request *request, struct node *node, struct buffer *out)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = kind_pin(request, node, &version);

    return r < 0 ? r : show_row(request, version, node->parent, node->name, out);
}

int row_open(struct request *request, struct node *node, struct handle **result)
{
    if (!atomic_exchange(&node->counted, false))
        dictionary_counters(node->mounted->dictionary)->lookups++;
    if (!node->frozen)
        return text_open(request, node, result);
    if (!atomic_exchange(&node->stored, true))
        kernel_store(&request->mount->kernel, node);
    return 0;
}

const struct kind read_only_row_kind = {
    .for_readers = R_OK,
    .render = row_render,
    .open_reader = row_open,
};

static int show_json(const struct found_row *row, struct buffer *out, UNUSED struct error *error)
{
    render_json(row->version->schema, &row->hit, out);
    return 0;
}

const struct view json_view = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.lookup = rows_lookup,
    .kind.list = kind_list_nothing,
    .rows = &read_only_row_kind,
    .show = show_json,
};
