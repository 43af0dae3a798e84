/* What a store's bucket holds under its prefix. docs/store.md has the bytes. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "dict/base/seed.h"
#include "dict/s3/s3.h"

#define HEAD_KEY ((struct s3_key){"head"})
#define TURN_KEY ((struct s3_key){"turn"})
#define OBJECTS_FOLDER "objects/"
#define LEASES_FOLDER "leases/"

#define ID_TOP_BIT (UINT64_C(1) << 63)
#define ID_SIZE sizeof(uint64_t)

/*
 * An object's content is an image and then its id. That is cut into blocks, each followed by a
 * checksum, so that any range of blocks can be verified as it arrives.
 */
#define OBJECT_BLOCK (64 * KIB)
#define FRAME_SIZE (OBJECT_BLOCK + sizeof(uint64_t))

/* What S3 takes, and a little more. */
#define LARGEST_IMAGE (UINT64_C(6) << 40)

/* An object as others name it. */
struct object_name {
    uint64_t id;
    uint64_t size; /* of its image */
};

static inline uint64_t id_new(void)
{
    return seed_new() | ID_TOP_BIT;
}

static inline struct s3_key key_of(const char *folder, uint64_t id)
{
    struct s3_key key;

    snprintf(key.text, sizeof(key.text), "%s%016" PRIx64, folder, id);
    return key;
}

/* Undoes key_of without a folder. 0 if it is some other name. */
static inline uint64_t id_in(const char *name)
{
    uint64_t id = strtoull(name, NULL, 16);

    return id & ID_TOP_BIT && strcmp(name, key_of("", id).text) == 0 ? id : 0;
}

static inline size_t blocks_in(uint64_t content_size)
{
    return howmany(content_size, OBJECT_BLOCK);
}

static inline size_t block_size(uint64_t content_size, size_t number)
{
    return MIN(content_size - number * OBJECT_BLOCK, OBJECT_BLOCK);
}

/* Where a block's frame starts in the object. After the last, that is the object's size. */
static inline uint64_t frame_offset(uint64_t content_size, size_t number)
{
    return MIN(number * OBJECT_BLOCK, content_size) + number * sizeof(uint64_t);
}

static inline uint64_t block_checksum(uint64_t id, size_t number, struct span block)
{
    return XXH3_64bits_withSeed(block.data, block.size, id + number);
}

/* A document is any bytes followed by their checksum: all but the images of dictionaries. */
static inline void document_seal(struct buffer *document, uint64_t seed)
{
    char checksum[sizeof(uint64_t)];

    store64(checksum, XXH3_64bits_withSeed(document->data, document->size, seed));
    buffer_put(document, (struct span){checksum, sizeof(checksum)});
}

/* Takes the checksum off, if it is right. */
static inline bool document_unseal(struct span *document, uint64_t seed)
{
    if (document->size < sizeof(uint64_t))
        return false;
    document->size -= sizeof(uint64_t);
    return load64(document->data + document->size) ==
           XXH3_64bits_withSeed(document->data, document->size, seed);
}

/* Appends an array of numbers, or of structs that have nothing but such numbers. */
static inline void words_put(struct buffer *out, const void *words, size_t size)
{
    char *room = buffer_extend(out, size);

    for (size_t i = 0; room && i < size / sizeof(uint64_t); i++)
        store64(room + i * sizeof(uint64_t), ((const uint64_t *)words)[i]);
}

/* Undoes words_put. Fails if there are too few bytes, or `words` is NULL for lack of memory. */
static inline bool words_take(struct span *in, void *words, size_t size)
{
    if (!words || size > in->size)
        return false;
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)words)[i] = load64(in->data + i * sizeof(uint64_t));
    *in = span_from(*in, size);
    return true;
}
