#include "fs/tree/loads.h"

#include "fs/tree/uploads.h"
#include "fs/writer.h"
#include "loader/load/load.h"

struct loading {
    struct upload upload;
    struct load *load;
};

/* One for each change, since that is all that tells them apart. */
struct loading_type {
    struct upload_type type;
    enum change change;
};

static struct load **load_of(const struct upload *upload)
{
    return &CONTAINER_OF(upload, struct loading, upload)->load;
}

static void note(void *upload, const char *message)
{
    upload_log(upload, message);
}

static int loading_start(struct upload *upload, const struct node *node, struct error *error)
{
    enum change change = CONTAINER_OF(upload->type, const struct loading_type, type)->change;
    struct load_options options = {change, node->name, note, upload};

    return load_new(upload->actor.annex->dictionary, &options, load_of(upload), error);
}

static int loading_write(struct upload *upload, struct span bytes, struct error *error)
{
    return load_write(*load_of(upload), bytes, error);
}

static int loading_park(struct upload *upload, struct error *error)
{
    return load_park(*load_of(upload), error);
}

static int loading_commit(struct upload *upload, struct error *error)
{
    CHANGING(upload->actor.annex);

    return load_commit(*load_of(upload), error);
}

static uint64_t loading_bytes(const struct upload *upload)
{
    return load_bytes(*load_of(upload));
}

static void loading_clear(struct upload *upload)
{
    load_free(TAKE(*load_of(upload)));
}

#define LOADING_TYPE(of_change)                                                          \
    [of_change] = {                                                                      \
        .type = {sizeof(struct loading), .start = loading_start, .write = loading_write, \
                 .park = loading_park, .commit = loading_commit, .bytes = loading_bytes, \
                 .clear = loading_clear},                                                \
        .change = (of_change),                                                           \
    }

static const struct loading_type loading_types[] = {
    LOADING_TYPE(CHANGE_ADD),
    LOADING_TYPE(CHANGE_REPLACE),
    LOADING_TYPE(CHANGE_DELETE),
};

int loads_open(struct request *request, struct node *node, struct annex *annex, enum change change,
               int flags, struct handle **result)
{
    struct upload_plan plan = {&loading_types[change].type, annex, flags, .named = true};

    if (is_staged(node->name))
        plan.park_time = request->mount->options->staged_timeout;
    else if (change == CHANGE_REPLACE && !process_is_inspectable(request->thread))
        return request_refuse(request, node, -EPERM,
                              "%s: the daemon could not tell if this writer were killed, so stage "
                              "the file: write replace/.%s, then rename it",
                              node->name, node->name);
    return uploads_check_access(request, node, flags) ?: writer_open(request, node, &plan, result);
}

int loads_open_reader(struct request *request, struct node *node, struct handle **result)
{
    static const struct handle_type unreadable = {sizeof(struct handle), .quota = QUOTA_READERS};

    return handle_new(request, node, &unreadable, result);
}

int loads_rename(struct request *request, struct node *folder, const char *name,
                 const char *new_name, bool replace)
{
    CLEANUP(tray_unrefp) struct upload *upload = tray_find(request, folder, name);

    if (!upload)
        return -ENOENT;
    if (!upload_waits(upload) || is_staged(new_name))
        return uploads_rename(request, folder, name, new_name, replace);

    int r = upload_commit(upload);

    /* The commit stands, whatever becomes of a name that was only going to linger. */
    if (r == 0 && uploads_rename(request, folder, name, new_name, replace) < 0)
        tray_unname(&request->mount->tray, upload);
    return r;
}

int loads_check_shorthand(const struct request *request, const struct node *folder,
                          const char *name)
{
    if (is_staged(name) || load_name_stem(name))
        return 0;
    return request_refuse(request, folder, -EPERM,
                          "%s: only a name with a data extension, such as .csv, .tsv, .txt or "
                          ".jsonl, is a load here. Any name will do in a dictionary's load/",
                          name);
}

static int file_open_writer(struct request *request, struct node *node, int flags,
                            UNUSED mode_t mode, struct handle **result)
{
    enum change change = CONTAINER_OF(node->parent->kind, const struct inbox, kind)->change;

    return loads_open(request, node, node->annex, change, flags, result);
}

static const struct kind file_kind = {
    .takes_uploads = true,
    .describe = uploads_describe,
    .open_reader = loads_open_reader,
    .open_writer = file_open_writer,
};

#define INBOX_KIND                                                                 \
    {                                                                              \
        .is_folder = true, .for_readers = R_OK | X_OK, .for_writers = W_OK | X_OK, \
        .lookup = uploads_lookup, .list = uploads_list, .remove = uploads_remove,  \
        .rename = loads_rename, .new_files = &file_kind,                           \
    }

const struct inbox load_inbox = {INBOX_KIND, CHANGE_ADD};
const struct inbox replace_inbox = {INBOX_KIND, CHANGE_REPLACE};
const struct inbox delete_inbox = {INBOX_KIND, CHANGE_DELETE};
