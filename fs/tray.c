#include "fs/tray.h"

#include <fcntl.h>
#include <xxhash.h>

#include "dict/base/deadline.h"
#include "dict/base/seed.h"
#include "fs/listing.h"
#include "fs/mount.h"

/* The RELEASE is queued before close() returns, so this need only cover a busy scheduler. */
#define RELEASE_DELAY (250 * MILLISECOND)

#define NEVER (UINT64_MAX - 1)

void tray_init(struct tray *tray)
{
    *tray = (struct tray){.lock = PTHREAD_MUTEX_INITIALIZER, .seed = seed_new()};
    deadline_init(&tray->settled);
    link_init(&tray->uploads);
}

void tray_add(struct tray *tray, struct upload *upload)
{
    HOLD(&tray->lock);

    upload->references = 1;
    upload->expires = NEVER;
    link_append(&tray->uploads, &upload->link);
}

static void set_closing_until(struct tray *tray, struct upload *upload, uint64_t until)
{
    tray->closing += (size_t)(until != 0) - (upload->closing_until != 0);
    upload->closing_until = until;
    pthread_cond_broadcast(&tray->settled);
}

static struct upload **chain_of(struct tray *tray, uint64_t folder, const char *name)
{
    uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), tray->seed + folder);

    return &tray->chains[hash % ARRAY_SIZE(tray->chains)];
}

/* Takes over `name`, which may be NULL. */
static void set_name(struct tray *tray, struct upload *upload, char *name)
{
    struct upload **link;

    if (upload->name) {
        for (link = chain_of(tray, upload->folder, upload->name); *link != upload;)
            link = &(*link)->next_named;
        *link = upload->next_named;
    }
    free(upload->name);
    upload->name = name;
    if (name) {
        link = chain_of(tray, upload->folder, name);
        upload->next_named = *link;
        *link = upload;
    }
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

static void gather_if_unused(struct tray *tray, struct upload *upload, struct link *unused)
{
    if (upload->references || upload->name)
        return;
    set_closing_until(tray, upload, 0);
    link_remove(&upload->link);
    link_append(unused, &upload->link);
}

static void drop_name(struct tray *tray, struct upload *upload, struct link *unused)
{
    set_name(tray, upload, NULL);
    gather_if_unused(tray, upload, unused);
}

void tray_unref(struct upload *upload)
{
    struct tray *tray = &upload->actor.mount->tray;
    UNUSED_LIST(unused);
    HOLD(&tray->lock);

    /* An open that the kernel gave up on must not keep its name busy. */
    if (--upload->references == 0 && upload->state == UPLOAD_OPEN)
        set_name(tray, upload, NULL);
    gather_if_unused(tray, upload, &unused);
}

static struct upload *named(struct tray *tray, uid_t user, uint64_t folder, const char *name)
{
    for (struct upload *upload = *chain_of(tray, folder, name); upload; upload = upload->next_named)
        if (upload->folder == folder && upload->actor.user == user &&
            strcmp(upload->name, name) == 0)
            return upload;
    return NULL;
}

struct upload *tray_find(const struct request *request, const struct node *folder, const char *name)
{
    struct tray *tray = &request->mount->tray;
    HOLD(&tray->lock);
    struct upload *upload = named(tray, request->user, folder->inode, name);

    if (!upload || upload->expires <= clock_now())
        return NULL;
    upload->references++;
    return upload;
}

struct upload *tray_find_inode(const struct request *request, uint64_t inode)
{
    struct tray *tray = &request->mount->tray;
    HOLD(&tray->lock);

    FOR_EACH (struct upload, upload, &tray->uploads)
        if (upload->inode == inode && upload->actor.user == request->user) {
            upload->references++;
            return upload;
        }
    return NULL;
}

void tray_list(const struct request *request, const struct node *folder, struct listing *listing)
{
    struct tray *tray = &request->mount->tray;
    uint64_t now = clock_now();
    HOLD(&tray->lock);

    FOR_EACH (struct upload, upload, &tray->uploads)
        if (upload->folder == folder->inode && upload->actor.user == request->user &&
            upload->name && upload->state != UPLOAD_DONE && upload->expires > now)
            listing_add(listing, span_of(upload->name), false, upload->inode);
}

static int take_name(struct tray *tray, struct upload *upload, const char *name,
                     struct link *unused)
{
    struct upload *earlier = named(tray, upload->actor.user, upload->folder, name);

    if (earlier == upload)
        return 0;
    if (earlier && earlier->park_time && earlier->state == UPLOAD_OPEN)
        return -EBUSY;

    char *copy = strdup(name);

    if (!copy)
        return -ENOMEM;
    if (earlier)
        drop_name(tray, earlier, unused);
    set_name(tray, upload, copy);
    return 0;
}

/* Whether opening this name without O_TRUNC promises to keep something. */
static bool has_content(const struct upload *upload)
{
    return upload->expires > clock_now() &&
           (upload->state == UPLOAD_FAILED || (upload->state == UPLOAD_PARKED && upload->size));
}

int tray_name(struct tray *tray, struct upload *upload, struct error *error)
{
    UNUSED_LIST(unused);
    HOLD(&tray->lock);
    const struct upload *earlier = named(tray, upload->actor.user, upload->folder, upload->label);

    if (earlier && has_content(earlier) && !(upload->flags & O_TRUNC))
        return error_set(error, -EPERM,
                         "it has been closed, and cannot be added to: write it through one open "
                         "file, as { a; b; } > FILE does");

    int r = take_name(tray, upload, upload->label, &unused);

    if (r == -EBUSY)
        return error_set(error, r, "another writer has it open: choose another name");
    return r < 0 ? error_set(error, r, "out of memory") : 0;
}

int tray_rename(struct tray *tray, struct upload *upload, const char *name)
{
    UNUSED_LIST(unused);
    HOLD(&tray->lock);

    /* A name that was dropped since the caller found it must not come back. */
    return upload->name ? take_name(tray, upload, name, &unused) : -ENOENT;
}

void tray_unname(struct tray *tray, struct upload *upload)
{
    HOLD(&tray->lock);

    set_name(tray, upload, NULL);
}

void tray_end(struct tray *tray, struct upload *upload, enum upload_state state, uint64_t life)
{
    HOLD(&tray->lock);

    upload->state = state;
    upload->expires = clock_now() + life;
    set_closing_until(tray, upload, 0);
}

void tray_touch(struct tray *tray, struct upload *upload)
{
    HOLD(&tray->lock);

    upload->expires = clock_now() + upload->park_time * SECOND;
}

static void drop_names(struct tray *tray, uint64_t now, const struct annex *gone)
{
    UNUSED_LIST(unused);
    HOLD(&tray->lock);

    for (struct link *at = tray->uploads.next, *next; at != &tray->uploads; at = next) {
        struct upload *upload = CONTAINER_OF(at, struct upload, link);
        bool expired = upload->expires <= now;

        next = at->next;
        if (upload->name && expired && upload->state == UPLOAD_PARKED && upload->type->commit)
            upload_log(upload, "dropped, since it was not renamed in time (staged_timeout)");
        if (expired || upload->actor.annex == gone)
            drop_name(tray, upload, &unused);
    }
}

void tray_expire(struct tray *tray, uint64_t now)
{
    drop_names(tray, now, NULL);
}

void tray_bury(struct tray *tray, const struct annex *annex)
{
    drop_names(tray, 0, annex);
}

void tray_set_closing(struct tray *tray, struct upload *upload, enum closing closing)
{
    if (closing == CLOSING_NO && !upload->closing_until)
        return;

    uint64_t until = closing == CLOSING_PERHAPS ? clock_now() + RELEASE_DELAY : NEVER;
    HOLD(&tray->lock);

    if (closing == CLOSING_PERHAPS)
        upload->closed_at = clock_now();
    set_closing_until(tray, upload, closing == CLOSING_NO ? 0 : until);
}

/* Until when to wait: 0 if not at all. Closes that came after `since` are no concern of ours. */
static uint64_t unsettled_until(struct tray *tray, const struct scope *scope, uint64_t since)
{
    uint64_t until = 0;

    FOR_EACH (struct upload, upload, &tray->uploads) {
        bool concerns = scope->everything || upload->actor.annex == scope->annex ||
                        (!scope->annex && upload->folder == NODE_ROOT_ID);

        if (concerns && upload->closing_until && upload->closed_at <= since)
            until = MAX(until, upload->closing_until);
    }
    return until;
}

void tray_settle(struct tray *tray, const struct scope *scope)
{
    if (LIKELY(!tray->closing))
        return;

    HOLD(&tray->lock);
    uint64_t since = clock_now(), until;

    while ((until = unsettled_until(tray, scope, since)) > clock_now())
        deadline_wait(&tray->settled, &tray->lock, MIN(until, clock_now() + SECOND));
}
