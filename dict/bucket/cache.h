/*
 * The local copies of a bucket's objects: for each a sparse file, in which any block may be
 * present. Blocks are evicted, the least recently used first, unless their file is *held* or they
 * are pinned.
 *
 * Readers keep pointers into a file's mapping for as long as they like. So a block is readable
 * there only while it is present: touching any other faults, and the mapping's supplier fetches it.
 *
 * Every function is thread-safe. None of them uses the network.
 */
#pragma once

#include "dict/base/link.h"
#include "dict/bucket/layout.h"
#include "dict/store/folder.h"
#include "dict/store/mapping.h"

struct cache {
    struct folder folder;
    uint64_t size;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct link files;
    struct link by_use; /* the blocks that may be evicted, the oldest first */
    uint64_t evictable; /* their bytes */
    uint64_t reserved;  /* for held files and pinned blocks, present or not */
    size_t edges;       /* between open and closed blocks */
    unsigned transfers; /* that will leave blocks evictable */

    _Atomic uint64_t used;
    _Atomic uint64_t hits, misses, evicted;
};

struct cache_file {
    struct cache *cache; /* NULL until it is attached or created */
    uint64_t id;
    uint64_t size; /* of the object's content; so far, while it is written */
    struct mapping mapping;
    bool is_inherited; /* it has blocks from an earlier mount, which nothing has verified */

    /* Under the cache's lock. */
    struct link link;     /* zeroed once it is detached */
    struct buffer blocks; /* by number: a struct block *, or NULL */
    size_t present, coming;
    size_t pinned_from;
    size_t edges;
    uint64_t reserved;
    bool is_mapped, is_held;
    bool is_lent;          /* an earlier mount shared it, and a program still has it mapped */
    _Atomic bool is_whole; /* held, all present and all open */
};

/* Some blocks of a file. */
struct stretch {
    struct cache_file *file;
    size_t first, end;
    bool has_arrived;
};

/* Makes and locks the folder. For a `size` of 0 see bucket_options. Close it even if this fails. */
int cache_open(struct cache *cache, const char *path, uint64_t size, struct error *error);
void cache_close(struct cache *cache);

/* Removes the files that nobody has attached. */
int cache_sweep(struct cache *cache, struct error *error);

/* Evicts what passes the size, which an earlier mount may have set higher. Hold files first. */
void cache_trim(struct cache *cache);

/* Evicts half of what it may, for a disk that has filled up before the cache did. */
void cache_shed(struct cache *cache);

/* What held files leave, for paging and for uploads. */
static inline uint64_t cache_headroom(uint64_t size)
{
    return MAX(size / 16, 8 * MIB);
}

/* A small file beside the objects. Saving is atomic but not durable, and a failure removes it. */
void cache_save_head(const struct cache *cache, struct span bytes);
int cache_load_head(const struct cache *cache, struct buffer *bytes);

/* Takes up the file of an object in the bucket, with the blocks that it has, if there is one. */
int cache_attach(struct cache *cache, struct cache_file *file, uint64_t id, uint64_t size,
                 struct error *error);

/* Ends the use of a file, whose mapping turns blank. It may be called again. */
void cache_detach(struct cache_file *file, bool keeps_file);

/* Returns a descriptor. */
int cache_open_file(const struct cache_file *file, int flags, struct error *error);
int cache_error(const struct cache_file *file, int code, const char *verb, struct error *error);

int cache_map(struct cache_file *file, mapping_supplier *supply, struct error *error);

/*
 * Makes the wanted blocks that are present readable, and adds stretches of the others to `claims`,
 * with room made for them. If there are any, fill them in and call cache_settle. The wanted
 * stretches must not overlap.
 */
int cache_claim(struct cache *cache, const struct buffer *wanted, struct buffer *claims,
                struct error *error);
void cache_settle(struct cache *cache, const struct buffer *wanted, const struct buffer *claims);

/* Makes room for a new object to grow. Its blocks stay until they have been sent. */
int cache_extend(struct cache_file *file, uint64_t size, struct error *error);
void cache_begin_sending(struct cache *cache);
void cache_end_sending(struct stretch sent);

/* From this block on, none is evicted. */
void cache_pin(struct cache_file *file, size_t first);

/* By how many bytes the cache is too full to hold a file, and still page the others. */
uint64_t cache_shortfall(struct cache_file *file);

/* Holds it if there is no shortfall. */
bool cache_hold(struct cache_file *file);

bool cache_is_held(struct cache_file *file);
bool cache_is_complete(struct cache_file *file); /* all of it is present */

/* Makes a held file whole, if all of it is present. */
bool cache_make_whole(struct cache_file *file);

/* A descriptor of a whole file, whose bytes will never go; or -ESTALE. */
int cache_share(struct cache_file *file, struct error *error);

/* Ends the holding of a file. It starts again empty, since others may have mapped it. */
int cache_let_go(struct cache_file *file, struct error *error);

/* The bytes of all mapped files that are not whole. */
uint64_t cache_paged_bytes(struct cache *cache);
