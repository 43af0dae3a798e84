/* Reads the members of one JSON object. */
#pragma once

#include "dict/base/arena.h"

#define JSON_TOO_DEEP "JSON is nested deeper than the limit of 64"

struct json_member {
    struct span name;
    struct span text; /* a string, decoded; any other value as spelled; NULL data for null */
    bool bare;        /* not a string */
};

/* Set it up with json_object_init. It can read any number of objects, one after another. */
struct json_object {
    const struct json_member *members; /* in the order written */
    size_t count;
    struct buffer list;
    struct arena scratch;
};

static inline struct json_object json_object_init(struct grant *grant)
{
    return (struct json_object){.list.grant = grant, .scratch.grant = grant};
}

void json_object_free(struct json_object *object);

/*
 * Takes the object that starts `text` off it. The members borrow from the text and from `object`,
 * until the next call. A nested value that was written over several lines is put on one. Fails with
 * -EBADMSG, and then `text` starts at the fault.
 */
int json_object_read(struct json_object *object, struct span *text, struct error *error);

/*
 * The offset of the first comma or closing bracket that is outside every string and every bracket
 * opened in the text; or, with `one_value`, just past the first such bracket to close, if that
 * comes first. Without `one_value` it also stops at a bracket that opens too deep. The text's size
 * if there is none. Checks nothing else.
 */
size_t json_extent(struct span text, bool one_value);

/* The offset of the quote that closes the string opened at `at`, or the text's size. */
size_t json_string_end(struct span text, size_t at);
