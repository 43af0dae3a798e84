/* A manifest as bytes, for a store to keep. docs/store.md has the fields. */
#pragma once

#include "dict/base/bits.h"
#include "dict/store/manifest.h"

/* How a store names the images that are too large to go in a record. */
struct image_names {
    /* An image's id, or 0 if its bytes go in the record. */
    uint64_t (*id_of)(const struct image *image);

    /* The image of an id, without touching its bytes. */
    int (*adopt)(struct image_factory *factory, uint64_t id, size_t size, struct image **result,
                 struct error *error);
    struct image_factory *factory;
};

/* Appends all but the id, leaving out what `previous`, which may be NULL, already holds. */
void manifest_write(const struct manifest *manifest, const struct manifest *previous,
                    const struct image_names *names, struct buffer *out);

struct manifest_reading {
    struct unpacker *in;
    uint64_t format; /* 1, or 2 as manifest_write gives it */
    uint64_t id;
    const struct manifest *previous; /* or NULL */
    const struct image_names *names;
};

/* Undoes manifest_write. Fails with -EBADMSG (no message) or -ENOMEM. */
int manifest_read(const struct manifest_reading *reading, struct manifest **result,
                  struct error *error);

/* Roughly what manifest_write appends without a previous one. */
uint64_t manifest_weight(const struct manifest *manifest, const struct image_names *names);
