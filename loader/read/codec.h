/* A codec undoes one kind of compression. Each is a small file, and an entry in decompress.c. */
#pragma once

#include <errno.h>

#include "dict/base/budget.h"

/* What a codec's state starts with. */
struct decoding {
    struct grant *grant;
    size_t charged;
    bool between_members; /* the input so far is whole; set by `step` */
    const char *lacking;  /* or, even so, what must still follow; else NULL */
};

struct codec {
    const char *name;
    size_t size; /* of its state, which starts zeroed */
    bool (*claims)(struct span head);

    /* Readies it for the first member or a later one. Fails only with -ENOMEM. */
    int (*start)(struct decoding *decoding);

    /*
     * Takes some bytes off `input` and fills `output`. `*size` is the room, and then what it used.
     */
    int (*step)(struct decoding *decoding, struct span *input, char *output, size_t *size,
                struct error *error);

    void (*release)(struct decoding *decoding); /* must accept a state that never started */
};

extern const struct codec codec_gzip, codec_zstd, codec_xz, codec_bzip2;

/* Brings the charge up to the memory that the codec now holds. */
static inline int decoding_charge(struct decoding *decoding, size_t size)
{
    if (size > decoding->charged && !grant_charge(decoding->grant, size - decoding->charged))
        return -ENOMEM;
    decoding->charged = MAX(decoding->charged, size);
    return 0;
}

/* The largest window: what `zstd -19` and plain `xz` need, or more if it is little of work_mem. */
static inline size_t decoding_window(const struct decoding *decoding)
{
    return CLAMP(decoding->grant->budget->limit / 4, 8 * MIB, 2048 * MIB);
}
