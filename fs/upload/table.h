/*
 * The upload table holds every upload, and the names of those that have one: open loads, staged
 * files, answers, and finished loads for a moment. A name belongs to its user and no other can see
 * it, so nobody can read, commit or stand in the way of another's file.
 */
#pragma once

#include "fs/upload/upload.h"

struct listing;

struct upload_table {
    pthread_mutex_t lock;
    pthread_cond_t closing_changed;
    struct link uploads;
    struct link reservations;    /* apart, since finished uploads linger by the thousand */
    struct upload *chains[1024]; /* those with a name, by its hash: thousands may linger */
    uint64_t seed;
    _Atomic size_t closing;
    struct pending_closes closes;
};

void upload_table_init(struct upload_table *table);

/* Gives a new upload its first reference. */
void upload_table_add(struct upload_table *table, struct upload *upload);
void upload_unref(struct upload *upload);
DEFINE_CLEANUP(struct upload *, upload_unref)

/* A reference to one of the caller's uploads, or NULL. */
struct upload *upload_find(const struct request *request, const struct node *folder,
                           const char *name);
struct upload *upload_find_shown(const struct request *request, const struct node *node);

/* Lists the caller's names, but not those that only linger. */
void upload_table_list(const struct request *request, const struct node *folder,
                       struct listing *listing);

/* Whether the caller has any name in the folder with this inode. */
bool upload_table_has_names(const struct request *request, uint64_t folder);

/* Names an upload by its label. An earlier one of that name goes, unless it is staged and open. */
int upload_take_name(struct upload_table *table, struct upload *upload, struct error *error);
int upload_rename(struct upload_table *table, struct upload *upload, const struct node *folder,
                  const char *name);
void upload_drop_name(struct upload_table *table, struct upload *upload);

/*
 * Records what an upload will create, as a hash that is not 0, for as long as it is open. If it was
 * opened with O_EXCL, fails with -EEXIST while any user has another open for the same.
 */
int upload_reserve(struct upload_table *table, struct upload *upload, uint64_t subject,
                   struct error *error);

/* Sets the state that an upload has come to, and for how many nanoseconds its name stays. */
void upload_set_state(struct upload_table *table, struct upload *upload, enum upload_state state,
                      uint64_t life);

/* Starts a parked upload's time over. */
void upload_touch(struct upload_table *table, struct upload *upload);

/* Drops the names that have expired by `now`. */
void upload_table_expire(struct upload_table *table, uint64_t now);

/* Drops the names in a dictionary that is gone. An upload that comes later fails to pin it. */
void upload_table_drop_dictionary(struct upload_table *table,
                                  const struct mounted_dictionary *mounted);

/*
 * Where a last close cannot be told, the commit has to wait for the RELEASE, which races with the
 * writer's next command. So after such a close, requests wait for the outcome.
 */
enum closing {
    CLOSING_NO,
    CLOSING_PERHAPS, /* if no RELEASE comes soon, that close was not the last */
    CLOSING_NOW,
};

void upload_set_closing(struct upload_table *table, struct upload *upload, enum closing closing);

/* Which uploads a request waits for. */
struct scope {
    const struct mounted_dictionary *mounted; /* NULL for those that make a new dictionary */
    bool everything;
};

void upload_table_await_commits(struct upload_table *table, const struct scope *scope);
