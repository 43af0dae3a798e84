/* From a new image into the cache, and from there to the bucket. */
#pragma once

#include "dict/bucket/object.h"

/* These three are a large image's `start`, `write` and the first half of `seal`. */
int object_upload_start(struct object *object, struct error *error);
int object_upload_write(struct object *object, struct span bytes, uint64_t offset,
                        struct error *error);
int object_upload_finish(struct object *object, struct error *error);

/* What has reached the bucket is left to the collector. Does nothing unless it is being written. */
void object_upload_abandon(struct object *object);

/* Gives a sealed tiny image its id and its file, unless it has them. */
int upload_name_tiny(struct image *image, struct error *error);

/* Sends, side by side, those of a list of named images that are not in the bucket yet. */
int upload_tiny(struct objects *objects, const struct buffer *images, struct error *error);

/* Seals a document, and makes a named image of it. */
int upload_document(struct objects *objects, struct buffer *document, uint64_t seed,
                    struct image **result, struct error *error);
