#include "fs/upload/upload.h"

#include <fcntl.h>
#include <inttypes.h>

#include "fs/fuse/kind.h"
#include "fs/upload/table.h"

/* install, rsync and Python's shutil.copy use a file's name once more after they have closed it. */
#define LINGER (2 * SECOND)

static struct upload_table *table_of(const struct upload *upload)
{
    return upload->source.mount->uploads;
}

void upload_log(const struct upload *upload, const char *message)
{
    size_t size = strlen(upload->label);

    if (strncmp(message, upload->label, size) == 0 && message[size] && strchr(":,", message[size]))
        log_event(upload->source, "%s", message);
    else
        log_event(upload->source, "%.255s: %s", upload->label, message);
}

/* A staged file that failed keeps its name, so that its rename can give the error. */
static void end(struct upload *upload, enum upload_state state)
{
    uint64_t life = upload->park_time * SECOND;

    if (state != UPLOAD_PARKED) {
        upload->type->clear(upload);
        claim_release(&upload->bytes_claim);
    }
    if (state == UPLOAD_DONE) {
        claim_release(&upload->name_claim);
        life = LINGER;
    }
    upload_set_state(table_of(upload), upload, state, life);
    if (upload->stops_caching)
        name_cache_end_change(&upload->source.mounted->names);
    upload->stops_caching = false;
}

static int fail(struct upload *upload, int code, const struct error *error)
{
    upload_log(upload, error->message);
    upload->failure = code;
    end(upload, UPLOAD_FAILED);
    return code;
}

static int account(struct upload *upload, struct error *error)
{
    return claim_set(&upload->bytes_claim, upload->type->bytes(upload), error);
}

static int check_watched(const struct upload *upload, struct error *error)
{
    if (!upload->must_see_kills || !upload->holders.unwatched)
        return 0;
    return error_set(error, -EPERM,
                     "the daemon could not tell if this writer were killed, so stage the file: "
                     "write replace/.%.255s, then rename it",
                     upload->label);
}

static int start(struct upload *upload, const struct node *node, const struct upload_plan *plan,
                 struct error *error)
{
    int r = check_watched(upload, error);

    if (r == 0 && plan->subject)
        r = upload_reserve(table_of(upload), upload, plan->subject, error);
    if (r == 0 && plan->named)
        r = upload_take_name(table_of(upload), upload, error);
    if (r == 0 && upload->park_time)
        r = claim_set(&upload->name_claim, 1, error);
    return r < 0 || !upload->type->start ? r : upload->type->start(upload, node, error);
}

int upload_new(const struct request *request, const struct node *node,
               const struct upload_plan *plan, struct upload **result)
{
    struct mount *mount = request->mount;
    struct upload *upload = calloc(1, plan->type->size);
    char *label = strdup(node->name);
    struct error error;

    if (!upload || !label) {
        free(upload);
        free(label);
        return -ENOMEM;
    }
    *upload = (struct upload){
        .type = plan->type,
        .kind = node->kind,
        .source = {mount, mounted_ref(plan->mounted), request->user, plan->type->personal},
        .label = label,
        .folder = node->parent->inode,
        .inode = node->inode,
        .serial = node->serial,
        .must_see_kills = plan->must_see_kills,
        .park_time = plan->park_time,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .flags = plan->flags,
        .opens = 1,
        .name_claim = {&mount->quotas, request->user, QUOTA_NAMES, .amount = 0},
    };

    /* The plain loads of whoever runs the daemon are limited only by the disk. */
    upload->bytes_claim =
        (struct claim){&mount->quotas, request->user, QUOTA_BYTES,
                       .exempt = !plan->park_time && request_is_privileged(request)};
    holders_init(&upload->holders,
                 (struct file_identity){mount->kernel.device, node->inode, node->serial},
                 request->thread, plan->must_see_kills);
    plan->mounted->temporaries += upload_is_temporary(upload);
    upload_table_add(mount->uploads, upload);

    int r = start(upload, node, plan, &error);

    if (r < 0) {
        fail(upload, r, &error);
        upload_drop_name(mount->uploads, upload);
        upload_unref(upload);
        return node_is_orphan(node) ? -ESTALE : r;
    }
    *result = upload;
    return 0;
}

void upload_free(struct upload *upload)
{
    upload->type->clear(upload);
    upload->source.mounted->temporaries -= upload_is_temporary(upload);
    holders_free(&upload->holders);
    claim_release(&upload->name_claim);
    claim_release(&upload->bytes_claim);
    mounted_unref(upload->source.mounted);
    free(upload->label);
    free(upload);
}

int upload_reopen(struct upload *upload, int flags)
{
    HOLD(&upload->lock);

    if (upload->state != UPLOAD_OPEN)
        return upload->failure ?: -EBUSY;

    /* On a disk this would throw away what was written, and we cannot take it back. */
    if (upload->size && !(flags & O_APPEND))
        return -EBUSY;
    upload->opens++;
    return 0;
}

static int write_at(struct upload *upload, uint64_t offset, struct span bytes, struct error *error)
{
    int r;

    if (upload->type->write_at)
        r = upload->type->write_at(upload, offset, bytes, error);
    else if (offset == upload->size)
        r = upload->type->write(upload, bytes, error);
    else
        r = error_set(error, -ESPIPE,
                      "a write at byte %" PRIu64 " does not follow the %" PRIu64
                      " written so far: write the file from start to end",
                      offset, upload->size);
    if (r == 0)
        upload->size = MAX(upload->size, offset + bytes.size);
    return r;
}

int upload_write(struct upload *upload, pid_t thread, const uint64_t *offset, struct span bytes)
{
    HOLD(&upload->lock);
    struct error error;
    int r;

    if (upload->state == UPLOAD_FAILED)
        return upload->failure;
    if (upload->state != UPLOAD_OPEN) {
        upload_log(upload, "a write came after the last close that could be seen, and was refused");
        return -EIO;
    }
    upload->flushed = false;
    upload_set_closing(table_of(upload), upload, CLOSING_NO);

    r = holders_add_writer(&upload->holders, thread) < 0 ? error_memory(&error)
                                                         : check_watched(upload, &error);
    if (r == 0)
        r = write_at(upload, offset ? *offset : upload->size, bytes, &error);
    if (r == 0)
        r = account(upload, &error);
    return r < 0 ? fail(upload, r, &error) : 0;
}

int upload_read(struct upload *upload, uint64_t offset, size_t size, struct buffer *out,
                struct error *error)
{
    HOLD(&upload->lock);

    if (!upload->type->read)
        return error_set(error, -EPERM, "it cannot be read back");
    if (upload->failure)
        return error_set(error, upload->failure, "it could not be written");
    upload->type->read(upload, offset, size, out);
    return out->failed ? error_memory(error) : 0;
}

int upload_truncate(struct upload *upload, uint64_t size)
{
    HOLD(&upload->lock);
    struct error error;

    if (upload->state != UPLOAD_OPEN)
        return upload->failure ?: -EPERM;
    if (size != upload->size)
        return fail(upload, error_set(&error, -EPERM, "its size can change only by writing"),
                    &error);
    upload->flags |= O_TRUNC;
    return 0;
}

static int commit(struct upload *upload)
{
    struct error error;
    int r = upload->type->commit(upload, &error);

    if (r < 0)
        return fail(upload, r, &error);
    end(upload, UPLOAD_DONE);
    return 0;
}

static int abandon(struct upload *upload, const char *cause)
{
    struct error error;

    if (!upload->type->personal)
        dictionary_counters(upload->source.mounted->dictionary)->failed_loads++;
    return fail(upload, error_set(&error, -ECANCELED, "%s, so nothing was changed", cause), &error);
}

static int finish(struct upload *upload)
{
    struct error error;

    /* With nothing written, the bystander was most likely the one who was meant to write. */
    if (upload->holders.bystander_killed && !upload->size)
        return abandon(upload, "the writer was killed");
    if (check_watched(upload, &error) < 0)
        return fail(upload, -EPERM, &error);
    if (!upload->park_time)
        return commit(upload);

    int r = upload->type->park(upload, &error);

    if (r == 0)
        r = account(upload, &error);
    if (r < 0)
        return fail(upload, r, &error);
    end(upload, UPLOAD_PARKED);
    return 0;
}

/* Makes readers come and wait for the outcome, instead of trusting the kernel's cache. */
static void announce_closing(struct upload *upload, enum closing closing)
{
    if (!upload->park_time && !upload->stops_caching) {
        name_cache_begin_change(&upload->source.mounted->names);
        upload->stops_caching = true;
    }
    upload_set_closing(table_of(upload), upload, closing);
    if (!upload->park_time)
        beacon_signal(&upload->source.mount->beacon, upload->source.mounted->dictionary);
}

int upload_flush(struct upload *upload, pid_t thread)
{
    if (upload->state != UPLOAD_OPEN)
        return upload->failure;
    upload->flushed = true;

    CLEANUP(pending_close_leave) struct pending_close pending;

    pending_close_enter(&pending, &table_of(upload)->closes, thread);

    enum close close = holders_judge_close(&upload->holders, &pending);

    if (close == CLOSE_NOT_LAST)
        return upload->failure;

    HOLD(&upload->lock);

    if (upload->state != UPLOAD_OPEN)
        return upload->failure;
    if (close == CLOSE_KILLED)
        return abandon(upload, "the writer was killed");
    if (close == CLOSE_UNKNOWN) {
        announce_closing(upload, CLOSING_PERHAPS);
        return 0;
    }
    upload->closing_thread = thread;

    int r = finish(upload);

    upload->closing_thread = 0;
    return r;
}

void upload_release(struct upload *upload)
{
    HOLD(&upload->lock);

    if (--upload->opens > 0 || upload->state != UPLOAD_OPEN)
        return;
    announce_closing(upload, CLOSING_NOW);
    if (upload->flushed)
        finish(upload);
    else
        abandon(upload, "the file was never closed");
}

int upload_commit(struct upload *upload, pid_t thread)
{
    HOLD(&upload->lock);

    if (upload->state == UPLOAD_OPEN) {
        upload_log(upload, "it is still open for writing, so it cannot be committed yet");
        return -EBUSY;
    }
    upload->renaming_thread = thread;
    return upload->state == UPLOAD_PARKED ? commit(upload) : upload->failure;
}

bool upload_is_cancelled(struct upload *upload)
{
    struct process renamer;

    if (process_read(upload->renaming_thread, &renamer))
        return renamer.doomed || renamer.interrupted;
    return holders_close_abandoned(&upload->holders, upload->closing_thread);
}

void upload_describe(UNUSED struct mount *mount, const struct node *node, struct stat *attributes)
{
    attributes->st_uid = node->user;
    attributes->st_mode = S_IFREG | S_IRUSR | S_IWUSR;

    /* Older than any source, so that rsync and cp -u never take a load for up to date. */
    attributes->st_mtim = (struct timespec){0};
}

int upload_check_access(struct request *request, const struct node *node, int flags)
{
    if (flags & O_CREAT)
        return 0;

    struct stat folder;

    kind_describe(request->mount, node->parent, &folder);

    struct access access = {folder.st_uid, folder.st_gid, folder.st_mode};

    return request_may(request, access, W_OK) ? 0 : -EACCES;
}
