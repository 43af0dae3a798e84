#include "fs/tree/loads.h"

#include "fs/tree/kinds.h"
#include "fs/tree/schema.h"
#include "fs/tree/uploads.h"
#include "fs/upload/writer.h"
#include "loader/load/load.h"

struct load_upload {
    struct upload upload;
    struct load *load;
    bool builds_at_close; /* if it is staged, so that its rename is quick */
};

/* One for each change, since that is all that tells them apart. */
struct load_upload_type {
    struct upload_type type;
    enum change change;
};

static struct load **load_of(const struct upload *upload)
{
    return &CONTAINER_OF(upload, struct load_upload, upload)->load;
}

static void note(void *upload, const char *message)
{
    upload_log(upload, message);
}

static bool is_cancelled(void *upload)
{
    return upload_is_cancelled(upload);
}

static int load_upload_start(struct upload *upload, const struct node *node, struct error *error)
{
    enum change change = CONTAINER_OF(upload->type, const struct load_upload_type, type)->change;
    struct load_options options = {change, node->name, note, upload, .cancelled = is_cancelled};

    /* A rename keeps its folder locked. In the root or a dictionary's own, that stops readers. */
    CONTAINER_OF(upload, struct load_upload, upload)->builds_at_close =
        node->parent->kind == &root_kind || node->parent->kind == &dictionary_kind;

    return schema_check_not_refused(upload->source.mounted, error)
               ?: load_new(upload->source.mounted->dictionary, &options, load_of(upload), error);
}

static int load_upload_write(struct upload *upload, struct span bytes, struct error *error)
{
    return load_write(*load_of(upload), bytes, error);
}

static int load_upload_park(struct upload *upload, struct error *error)
{
    const struct load_upload *staged = CONTAINER_OF(upload, struct load_upload, upload);

    return staged->builds_at_close ? load_build(staged->load, error)
                                   : load_park(staged->load, error);
}

static int load_upload_commit(struct upload *upload, struct error *error)
{
    return load_commit(*load_of(upload), error);
}

static uint64_t load_upload_bytes(const struct upload *upload)
{
    return load_bytes(*load_of(upload));
}

static void load_upload_clear(struct upload *upload)
{
    load_free(TAKE(*load_of(upload)));
}

#define LOAD_UPLOAD_TYPE(of_change)                                        \
    [of_change] = {                                                        \
        .type = {sizeof(struct load_upload), .start = load_upload_start,   \
                 .write = load_upload_write, .park = load_upload_park,     \
                 .commit = load_upload_commit, .bytes = load_upload_bytes, \
                 .clear = load_upload_clear},                              \
        .change = (of_change),                                             \
    }

static const struct load_upload_type load_upload_types[] = {
    LOAD_UPLOAD_TYPE(CHANGE_ADD),
    LOAD_UPLOAD_TYPE(CHANGE_REPLACE),
    LOAD_UPLOAD_TYPE(CHANGE_DELETE),
    LOAD_UPLOAD_TYPE(CHANGE_UPDATE),
};

struct upload_plan loads_plan(const struct request *request, const struct node *node,
                              enum change change, int flags)
{
    struct upload_plan plan = {&load_upload_types[change].type, node->mounted, flags,
                               .named = true};

    if (is_staged(node->name))
        plan.park_time = request->mount->options->staged_timeout;
    else
        plan.must_see_kills = change == CHANGE_REPLACE;
    return plan;
}

int loads_open(struct request *request, struct node *node, const struct upload_plan *plan,
               struct handle **result)
{
    return upload_check_access(request, node, plan->flags)
               ?: writer_open(request, node, plan, result);
}

int loads_open_reader(struct request *request, struct node *node, struct handle **result)
{
    static const struct handle_type unreadable = {sizeof(struct handle), .quota = QUOTA_READERS};

    return handle_new(request, node, &unreadable, result);
}

int loads_rename(struct request *request, const struct move *move)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, move->from, move->name);

    if (!upload)
        return -ENOENT;
    if (!upload_waits(upload) || is_staged(move->new_name))
        return uploads_rename(request, move);

    int r = upload_commit(upload, request->thread);

    /* The commit stands, whatever becomes of a name that was only going to linger. */
    if (r == 0 && uploads_rename(request, move) < 0)
        upload_drop_name(request->mount->uploads, upload);
    return r;
}

int loads_check_shorthand(const struct request *request, const struct node *folder,
                          const char *name)
{
    if (is_staged(name) || file_name_stem(name))
        return 0;
    return request_refuse(request, folder, -EPERM,
                          "%s: only a name with a data extension, such as .csv, .tsv, .txt or "
                          ".jsonl, is a load here. Any name will do in a dictionary's load/",
                          name);
}

static int file_open_writer(struct request *request, struct node *node, int flags,
                            UNUSED mode_t mode, struct handle **result)
{
    enum change change = CONTAINER_OF(node->parent->kind, const struct load_folder, kind)->change;
    struct upload_plan plan = loads_plan(request, node, change, flags);

    return loads_open(request, node, &plan, result);
}

static const struct kind file_kind = {
    .takes_uploads = true,
    .describe = upload_describe,
    .open_reader = loads_open_reader,
    .open_writer = file_open_writer,
};

#define LOAD_FOLDER_KIND                                                                     \
    {                                                                                        \
        .is_folder = true, .for_readers = R_OK | X_OK, .for_writers = W_OK | X_OK,           \
        .lookup = uploads_lookup, .list = uploads_list, .remove = uploads_remove,            \
        .make_folder = uploads_make_folder, .rename = loads_rename, .new_files = &file_kind, \
    }

const struct load_folder load_folder = {LOAD_FOLDER_KIND, CHANGE_ADD};
const struct load_folder replace_folder = {LOAD_FOLDER_KIND, CHANGE_REPLACE};
const struct load_folder update_folder = {LOAD_FOLDER_KIND, CHANGE_UPDATE};
const struct load_folder delete_folder = {LOAD_FOLDER_KIND, CHANGE_DELETE};
