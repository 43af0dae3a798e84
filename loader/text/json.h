/*
 * Reads JSON as RFC 8259 has it, one row at a time. Strings are decoded, and every other value
 * keeps its spelling. Bytes that are not UTF-8 pass, as they do in any other text.
 *
 * A function that takes a `text` takes what it has read off it. After -EBADMSG it starts at the
 * fault.
 */
#pragma once

#include "dict/base/arena.h"

#define JSON_TOO_DEEP "JSON is nested deeper than the limit of 64"

struct json_member {
    struct span name;
    struct span text; /* a string, decoded; any other value as spelled; NULL data for null */
    bool bare;        /* not a string */
};

/* The members of one object after another. Set `list.grant` and zero the rest. */
struct json_object {
    const struct json_member *members; /* in the order written */
    size_t count;
    struct buffer list;
};

void json_object_free(struct json_object *object);

/*
 * Takes an object, a member (`"name": value`) or a value. What they give borrows from the text and
 * from `scratch`. A nested value that was written over several lines is put on one.
 */
int json_take_object(struct span *text, struct json_object *object, struct arena *scratch,
                     struct error *error);
int json_take_member(struct span *text, struct json_member *member, struct arena *scratch,
                     struct error *error);
int json_take_value(struct span *text, struct json_member *value, struct arena *scratch,
                    struct error *error);

/*
 * The same, if the object or value is valid and on one line. Else false, with the text as it was.
 */
bool json_take_value_in_line(struct span *text, struct json_member *value, struct arena *scratch);
bool json_take_line(struct span *text, struct json_object *object, struct arena *scratch);

/* Takes a member's name and its colon. */
int json_take_name(struct span *text, struct span *name, struct arena *scratch,
                   struct error *error);

/* Takes uXXXX, or a surrogate pair of such escapes. False if that is no character. */
bool json_take_unicode(struct span *text, uint32_t *code);

/* Whether `name` is the first step of a path such as user.id. If so, takes it and its dot. */
bool json_path_step(struct span *path, struct span name);

/*
 * Finds a value within an object's members by its path. Returns 1, 0 if there is none, or -ENOMEM.
 */
int json_find_nested(const struct json_object *object, struct span path, struct json_member *found,
                     struct arena *scratch);

/*
 * Valid JSON without the spaces around its tokens, if it has a line break. NULL data for -ENOMEM.
 */
struct span json_on_one_line(struct span text, struct arena *scratch);

/*
 * The offset of the first comma or closing bracket that is outside every string and every bracket
 * opened in the text; or, with `one_value`, just past the first such bracket to close, if that
 * comes first. Without `one_value` it also stops at a bracket that opens too deep. The text's size
 * if there is none. Checks nothing else.
 */
size_t json_extent(struct span text, bool one_value);
