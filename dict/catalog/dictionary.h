/* A dictionary: an identity that outlives its versions. It is counted by reference. */
#pragma once

#include "dict/catalog/engine.h"
#include "dict/store/manifest.h"

struct dictionary;

/* A consistent copy of what can change, other than the version. */
struct dictionary_facts {
    char name[NAME_MAX + 1];
    struct access access;
    uint64_t loads;
    struct load_figures last_load;
};

/* A dictionary at one moment. It holds references. */
struct dictionary_state {
    struct dictionary *dictionary;
    struct version *version;   /* NULL if it is damaged, or has been dropped */
    struct manifest *manifest; /* NULL if it has been dropped */
    struct dictionary_facts facts;
};

/* Counted since the mount, by whoever does the work. */
struct dictionary_counters {
    _Atomic uint64_t lookups;
    _Atomic uint64_t misses;
    _Atomic uint64_t unparsed_keys; /* misses of queries whose text was no key at all */
    _Atomic uint64_t failed_loads;
    _Atomic uint64_t loading_rows;
};

struct dictionary *dictionary_ref(struct dictionary *dictionary);
void dictionary_unref(struct dictionary *dictionary);
DEFINE_CLEANUP(struct dictionary *, dictionary_unref)

struct engine *dictionary_engine(const struct dictionary *dictionary);
uint64_t dictionary_id(const struct dictionary *dictionary); /* never 0, never reused in a mount */
uint64_t dictionary_seed(const struct dictionary *dictionary);
struct dictionary_counters *dictionary_counters(struct dictionary *dictionary);
struct dictionary_facts dictionary_facts(struct dictionary *dictionary);

struct dictionary_state dictionary_state(struct dictionary *dictionary);
void dictionary_state_free(struct dictionary_state *state);

/* False for a draft, and once it has been dropped or replaced. */
bool dictionary_is_listed(struct dictionary *dictionary);

/*
 * A reference to the current version. Never waits for a writer. Fails with -EIO if the store's
 * copy was found damaged at the start; then the dictionary can only be renamed or dropped. Fails
 * with -ENOENT once it has been dropped: only pins keep rows, and references to it do not.
 */
int dictionary_pin(struct dictionary *dictionary, struct version **result, struct error *error);

/*
 * Fails as a commit that adds `bytes` would for lack of room, in `size` or in the store, or because
 * the store is read-only or the dictionary gone. For refusing a writer while it still listens.
 */
int dictionary_check_room(struct dictionary *dictionary, size_t bytes, struct error *error);
