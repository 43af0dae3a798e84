/*
 * A run is an immutable set of rows with distinct keys, some perhaps marked deleted, cut into
 * shards by their keys' addresses. Each shard has a region of its own depth, so a run needs no row
 * count in advance, and a crowded region is just cut finer. It is counted by reference.
 */
#pragma once

#include "dict/image/image.h"
#include "dict/shard/shard.h"

/* These values are stored. */
enum attachment_kind {
    ATTACHMENT_RANGES = 1,   /* the index of its ranges */
    ATTACHMENT_CODEBOOK = 2, /* what its shards need to be decoded */
    ATTACHMENT_SORTED = 3,   /* its rows in the order of a column; one for each such column */
    ATTACHMENT_LENGTHS = 4,  /* the lengths of its domains or prefixes */
    ATTACHMENT_KINDS_END,
};

/* A further image that belongs with a run. Runs may share one. */
struct attachment {
    uint32_t kind;
    struct image *image;
};

struct run;

/*
 * Reads the list of shards in a sealed image, but none of them. Takes its own references. Fails
 * with -EIO for damage, and with -EPROTO for a kind of attachment that is newer than this program.
 */
int run_open(struct image *image, uint64_t seed, const struct attachment *attachments,
             size_t attachment_count, struct run **result, struct error *error);

/* Another run with the same rows, and one more attachment. */
int run_attach(const struct run *run, struct attachment attachment, struct run **result,
               struct error *error);

struct run *run_ref(struct run *run);
void run_unref(struct run *run);
DEFINE_CLEANUP(struct run *, run_unref)

struct image *run_image(const struct run *run);
uint64_t run_seed(const struct run *run);
uint64_t run_serial(const struct run *run); /* never reused in a process */

/* Returns how many there are. */
size_t run_attachments(const struct run *run, const struct attachment **attachments);

/* The image of its first attachment of a kind, or NULL. */
struct image *run_attachment(const struct run *run, enum attachment_kind kind);

/* image_check of all its images. */
int run_check(const struct run *run, struct error *error);

struct run_figures {
    uint64_t rows;  /* deleted ones included */
    uint64_t bytes; /* without the attachments */
    uint64_t key_bytes;
    uint64_t value_bytes;
    uint64_t dead_bytes; /* roughly what its rows overwrite or delete in older runs */
};

struct run_figures run_figures(const struct run *run);

/* What a run's list says of a shard. */
struct shard_entry {
    struct span bytes;
    uint64_t checksum;
    struct region region;
    uint32_t rows;
};

size_t run_shard_count(const struct run *run);

/* Does not touch the shard's own bytes. */
struct shard_entry run_entry(const struct run *run, size_t index);

/* A shard, verified on its first use; -EIO if it is damaged. It lasts as long as the run. */
int run_shard(struct run *run, size_t index, const struct shard **shard, struct error *error);

/* The same, for a caller that will read it through: what has left memory comes back in one read. */
int run_whole_shard(struct run *run, size_t index, const struct shard **shard, struct error *error);

/* For a caller that takes the shards in order: those of a paged run then come several at a time. */
int run_fetch_ahead(const struct run *run, size_t index, struct error *error);

/* Visits the shards that overlap a region. */
struct overlap {
    const struct run *run;
    struct region region;
    size_t next;
};

struct overlap run_overlap(const struct run *run, struct region region);

/* Gives the next one's index, or returns false. */
bool overlap_next(struct overlap *overlap, size_t *index);

/* Whether a compaction is reading the run. Set it under the dictionary's writer lock. */
bool run_is_claimed(const struct run *run);
void run_set_claimed(struct run *run, bool claimed);

/* How many keys to find at a time: SEARCH_KEYS, or as many as a paged run has room for shards. */
size_t runs_batch_keys(struct run *const *runs, size_t run_count);

/*
 * For each key, its row in the first of the runs that has one, even a row marked deleted. A key
 * that is CELL_NULL is in none.
 */
int runs_find(struct run *const *runs, size_t run_count, const struct cell *keys, size_t count,
              struct hit *hits, struct error *error);
