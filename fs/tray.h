/*
 * The tray holds every upload, and the names of those that have one: open loads, staged files,
 * answers, and finished loads for a moment. A name belongs to its user and no other can see it, so
 * nobody can read, commit or stand in the way of another's file.
 */
#pragma once

#include "fs/upload.h"

struct listing;

struct tray {
    pthread_mutex_t lock;
    pthread_cond_t settled;
    struct link uploads;
    struct upload *chains[1024]; /* those with a name, by its hash: thousands may linger */
    uint64_t seed;
    _Atomic size_t closing;
};

void tray_init(struct tray *tray);

/* Gives a new upload its first reference. */
void tray_add(struct tray *tray, struct upload *upload);
void tray_unref(struct upload *upload);
DEFINE_CLEANUP(struct upload *, tray_unref)

/* A reference to one of the caller's uploads, or NULL. */
struct upload *tray_find(const struct request *request, const struct node *folder,
                         const char *name);
struct upload *tray_find_inode(const struct request *request, uint64_t inode);

/* Lists the caller's names, but not those that only linger. */
void tray_list(const struct request *request, const struct node *folder, struct listing *listing);

/* Names an upload by its label. An earlier one of that name goes, unless it is staged and open. */
int tray_name(struct tray *tray, struct upload *upload, struct error *error);
int tray_rename(struct tray *tray, struct upload *upload, const char *name);
void tray_unname(struct tray *tray, struct upload *upload);

/* Sets the state that an upload has come to, and for how many nanoseconds its name stays. */
void tray_end(struct tray *tray, struct upload *upload, enum upload_state state, uint64_t life);

/* Starts a parked upload's time over. */
void tray_touch(struct tray *tray, struct upload *upload);

/* Drops the names that have expired by `now`. */
void tray_expire(struct tray *tray, uint64_t now);

/* Drops the names in a dictionary that is gone. An upload that comes later fails to pin it. */
void tray_bury(struct tray *tray, const struct annex *annex);

/*
 * Where a last close cannot be told, the commit has to wait for the RELEASE, which races with the
 * writer's next command. So after such a close, requests wait for the outcome.
 */
enum closing {
    CLOSING_NO,
    CLOSING_PERHAPS, /* if no RELEASE comes soon, that close was not the last */
    CLOSING_NOW,
};

void tray_set_closing(struct tray *tray, struct upload *upload, enum closing closing);

/* Which uploads a request waits for. */
struct scope {
    const struct annex *annex; /* NULL for those that make a new dictionary */
    bool everything;
};

void tray_settle(struct tray *tray, const struct scope *scope);
