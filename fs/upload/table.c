#include "fs/upload/table.h"

#include <fcntl.h>
#include <xxhash.h>

#include "dict/base/deadline.h"
#include "dict/base/seed.h"
#include "fs/fuse/listing.h"
#include "fs/fuse/mount.h"

/* The RELEASE is queued before close() returns, so this need only cover a busy scheduler. */
#define RELEASE_DELAY (250 * MILLISECOND)

#define NEVER (UINT64_MAX - 1)

void upload_table_init(struct upload_table *table)
{
    *table = (struct upload_table){.lock = PTHREAD_MUTEX_INITIALIZER, .seed = seed_new()};
    deadline_init(&table->closing_changed);
    link_init(&table->uploads);
    link_init(&table->reservations);
    pending_closes_init(&table->closes);
}

void upload_table_add(struct upload_table *table, struct upload *upload)
{
    HOLD(&table->lock);

    upload->references = 1;
    upload->expires = NEVER;
    link_append(&table->uploads, &upload->link);
}

static void set_closing_until(struct upload_table *table, struct upload *upload, uint64_t until)
{
    table->closing += (size_t)(until != 0) - (upload->closing_until != 0);
    upload->closing_until = until;
    pthread_cond_broadcast(&table->closing_changed);
}

static struct upload **chain_of(struct upload_table *table, uint64_t folder, const char *name)
{
    uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), table->seed + folder);

    return &table->chains[hash % ARRAY_SIZE(table->chains)];
}

/* Takes over `name`, which may be NULL. */
static void set_name(struct upload_table *table, struct upload *upload, uint64_t folder, char *name)
{
    struct upload **link;

    if (upload->name) {
        for (link = chain_of(table, upload->folder, upload->name); *link != upload;)
            link = &(*link)->next_named;
        *link = upload->next_named;
    }
    free(upload->name);
    upload->folder = folder;
    upload->name = name;
    if (name) {
        link = chain_of(table, upload->folder, name);
        upload->next_named = *link;
        *link = upload;
    }
}

static void set_subject(struct upload_table *table, struct upload *upload, uint64_t subject)
{
    if (upload->subject)
        link_remove(&upload->reservation);
    upload->subject = subject;
    if (subject)
        link_append(&table->reservations, &upload->reservation);
}

/* Freeing an upload can take long, so those that nothing holds are gathered, and freed unlocked. */
static void free_unused(struct link *unused)
{
    for (struct link *at = unused->next, *next; at != unused; at = next) {
        next = at->next;
        upload_free(CONTAINER_OF(at, struct upload, link));
    }
}

#define UNUSED_LIST(name) CLEANUP(free_unused) struct link name = {&(name), &(name)}

static void gather_if_unused(struct upload_table *table, struct upload *upload, struct link *unused)
{
    if (upload->references || upload->name)
        return;
    set_closing_until(table, upload, 0);
    set_subject(table, upload, 0);
    link_remove(&upload->link);
    link_append(unused, &upload->link);
}

static void drop_name(struct upload_table *table, struct upload *upload, struct link *unused)
{
    set_name(table, upload, upload->folder, NULL);
    gather_if_unused(table, upload, unused);
}

void upload_unref(struct upload *upload)
{
    struct upload_table *table = upload->source.mount->uploads;
    UNUSED_LIST(unused);
    HOLD(&table->lock);

    /* An open that the kernel gave up on must not keep its name busy. */
    if (--upload->references == 0 && upload->state == UPLOAD_OPEN)
        set_name(table, upload, upload->folder, NULL);
    gather_if_unused(table, upload, &unused);
}

static struct upload *named(struct upload_table *table, uid_t user, uint64_t folder,
                            const char *name)
{
    for (struct upload *upload = *chain_of(table, folder, name); upload;
         upload = upload->next_named)
        if (upload->folder == folder && upload->source.user == user &&
            strcmp(upload->name, name) == 0)
            return upload;
    return NULL;
}

struct upload *upload_find(const struct request *request, const struct node *folder,
                           const char *name)
{
    struct upload_table *table = request->mount->uploads;
    HOLD(&table->lock);
    struct upload *upload = named(table, request->user, folder->inode, name);

    if (!upload || upload->expires <= clock_now())
        return NULL;
    upload->references++;
    return upload;
}

struct upload *upload_find_shown(const struct request *request, const struct node *node)
{
    struct upload_table *table = request->mount->uploads;
    HOLD(&table->lock);

    FOR_EACH (struct upload, upload, &table->uploads)
        if (upload->serial == node->serial && upload->inode == node->inode &&
            upload->source.user == request->user) {
            upload->references++;
            return upload;
        }
    return NULL;
}

void upload_table_list(const struct request *request, const struct node *folder,
                       struct listing *listing)
{
    struct upload_table *table = request->mount->uploads;
    uint64_t now = clock_now();
    HOLD(&table->lock);

    FOR_EACH (struct upload, upload, &table->uploads)
        if (upload->folder == folder->inode && upload->source.user == request->user &&
            upload->name && upload->state != UPLOAD_DONE && upload->expires > now)
            listing_add(listing, span_of(upload->name), S_IFREG, upload->inode);
}

bool upload_table_has_names(const struct request *request, uint64_t folder)
{
    struct upload_table *table = request->mount->uploads;
    HOLD(&table->lock);

    FOR_EACH (struct upload, upload, &table->uploads)
        if (upload->folder == folder && upload->source.user == request->user && upload->name)
            return true;
    return false;
}

static int take_name(struct upload_table *table, struct upload *upload, uint64_t folder,
                     const char *name, struct link *unused)
{
    struct upload *earlier = named(table, upload->source.user, folder, name);

    if (earlier == upload)
        return 0;
    if (earlier && earlier->park_time && earlier->state == UPLOAD_OPEN)
        return -EBUSY;

    char *copy = strdup(name);

    if (!copy)
        return -ENOMEM;
    if (earlier)
        drop_name(table, earlier, unused);
    set_name(table, upload, folder, copy);
    return 0;
}

/* Whether opening this name without O_TRUNC promises to keep something. */
static bool has_content(const struct upload *upload)
{
    return upload->expires > clock_now() &&
           (upload->state == UPLOAD_FAILED || (upload->state == UPLOAD_PARKED && upload->size));
}

int upload_take_name(struct upload_table *table, struct upload *upload, struct error *error)
{
    UNUSED_LIST(unused);
    HOLD(&table->lock);
    const struct upload *earlier = named(table, upload->source.user, upload->folder, upload->label);

    if (earlier && has_content(earlier) && !(upload->flags & O_TRUNC))
        return error_set(error, -EPERM,
                         "it has been closed, and cannot be added to: write it through one open "
                         "file, as { a; b; } > FILE does");

    int r = take_name(table, upload, upload->folder, upload->label, &unused);

    if (r == -EBUSY)
        return error_set(error, r, "another writer has it open: choose another name");
    return r < 0 ? error_set(error, r, "out of memory") : 0;
}

int upload_rename(struct upload_table *table, struct upload *upload, const struct node *folder,
                  const char *name)
{
    UNUSED_LIST(unused);
    HOLD(&table->lock);

    /* A name that was dropped since the caller found it must not come back. */
    return upload->name ? take_name(table, upload, folder->inode, name, &unused) : -ENOENT;
}

void upload_drop_name(struct upload_table *table, struct upload *upload)
{
    HOLD(&table->lock);

    set_name(table, upload, upload->folder, NULL);
}

int upload_reserve(struct upload_table *table, struct upload *upload, uint64_t subject,
                   struct error *error)
{
    HOLD(&table->lock);

    for (const struct link *at = table->reservations.next;
         upload->flags & O_EXCL && at != &table->reservations; at = at->next)
        if (CONTAINER_OF(at, struct upload, reservation)->subject == subject)
            return error_set(error, -EEXIST, "another writer is creating it");
    set_subject(table, upload, subject);
    return 0;
}

void upload_set_state(struct upload_table *table, struct upload *upload, enum upload_state state,
                      uint64_t life)
{
    HOLD(&table->lock);

    upload->state = state;
    upload->expires = clock_now() + life;
    set_subject(table, upload, 0);
    set_closing_until(table, upload, 0);
}

void upload_touch(struct upload_table *table, struct upload *upload)
{
    HOLD(&table->lock);

    upload->expires = clock_now() + upload->park_time * SECOND;
}

static void drop_names(struct upload_table *table, uint64_t now,
                       const struct mounted_dictionary *gone)
{
    UNUSED_LIST(unused);
    HOLD(&table->lock);

    for (struct link *at = table->uploads.next, *next; at != &table->uploads; at = next) {
        struct upload *upload = CONTAINER_OF(at, struct upload, link);
        bool expired = upload->expires <= now;

        next = at->next;
        if (upload->name && expired && upload->state == UPLOAD_PARKED && upload->type->commit)
            upload_log(upload, "dropped, since it was not renamed in time (staged_timeout)");
        if (expired || upload->source.mounted == gone)
            drop_name(table, upload, &unused);
    }
}

void upload_table_expire(struct upload_table *table, uint64_t now)
{
    drop_names(table, now, NULL);
}

void upload_table_drop_dictionary(struct upload_table *table,
                                  const struct mounted_dictionary *mounted)
{
    drop_names(table, 0, mounted);
}

void upload_set_closing(struct upload_table *table, struct upload *upload, enum closing closing)
{
    if (closing == CLOSING_NO && !upload->closing_until)
        return;

    uint64_t until = closing == CLOSING_PERHAPS ? clock_now() + RELEASE_DELAY : NEVER;
    HOLD(&table->lock);

    if (closing == CLOSING_PERHAPS)
        upload->closed_at = clock_now();
    set_closing_until(table, upload, closing == CLOSING_NO ? 0 : until);
}

/* Until when to wait: 0 if not at all. Closes that came after `since` are no concern of ours. */
static uint64_t commits_due_until(struct upload_table *table, const struct scope *scope,
                                  uint64_t since)
{
    uint64_t until = 0;

    FOR_EACH (struct upload, upload, &table->uploads) {
        bool concerns = scope->everything || upload->source.mounted == scope->mounted ||
                        (!scope->mounted && upload->folder == NODE_ROOT_ID);

        if (concerns && upload->closing_until && upload->closed_at <= since)
            until = MAX(until, upload->closing_until);
    }
    return until;
}

void upload_table_await_commits(struct upload_table *table, const struct scope *scope)
{
    if (LIKELY(!table->closing))
        return;

    HOLD(&table->lock);
    uint64_t since = clock_now(), until;

    while ((until = commits_due_until(table, scope, since)) > clock_now())
        deadline_wait(&table->closing_changed, &table->lock, MIN(until, clock_now() + SECOND));
}
