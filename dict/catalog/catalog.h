/*
 * The dictionaries of a mount, by name. Every function is thread-safe, every change is atomic and,
 * with a store, durable on return. Finding and listing never wait for a disk.
 */
#pragma once

#include "dict/catalog/dictionary.h"

struct catalog;

/* Starts the engine, threads included, and recovers the store if there is one. */
int catalog_open(const struct engine_options *options, struct catalog **result,
                 struct error *error);

/* Every reference into the catalog must be gone. Asserts that both budgets are back to zero. */
void catalog_close(struct catalog *catalog);

struct engine *catalog_engine(struct catalog *catalog);

/* Adopts what other hosts have committed to the store, all at once. A change does so as needed. */
int catalog_refresh(struct catalog *catalog, struct error *error);

/* Refreshes at every `poll` from now on, if other hosts share the store. */
int catalog_follow(struct catalog *catalog);

/* Ends that, and fails whatever waits for the store's network, now or later. */
void catalog_stop_following(struct catalog *catalog);

/* A reference, or NULL. */
struct dictionary *catalog_find(struct catalog *catalog, const char *name);

/* Dictionaries at one moment, sorted by name. */
struct dictionary_list {
    struct dictionary_state *states;
    size_t count;
};

int catalog_list(struct catalog *catalog, struct dictionary_list *list);
void dictionary_list_free(struct dictionary_list *list);

/*
 * An empty dictionary that takes its name only with its first commit. Until then it
 * can be renamed, to a name that is free, and its access can be set.
 */
int catalog_draft(struct catalog *catalog, const char *name, struct access access,
                  struct dictionary **result, struct error *error);

/* A draft, published at once. */
int catalog_create(struct catalog *catalog, const char *name, struct access access,
                   struct dictionary **result, struct error *error);

int catalog_drop(struct catalog *catalog, struct dictionary *dictionary, struct error *error);

/* If the name is taken, drops its holder in the same step with `replace`, else -EEXIST. */
int catalog_rename(struct catalog *catalog, struct dictionary *dictionary, const char *name,
                   bool replace, struct error *error);

/* As for chown, a field of -1 stays as it is: another host may be changing that one. */
#define ACCESS_UNCHANGED ((struct access){(uid_t)-1, (gid_t)-1, (mode_t)-1})

int catalog_set_access(struct catalog *catalog, struct dictionary *dictionary, struct access access,
                       struct error *error);
