/* What a schema's settings say about how files are written. */
#pragma once

#include "dict/schema/schema.h"

enum choice {
    CHOICE_AUTO,
    CHOICE_NO,
    CHOICE_YES,
};

enum delimiter_kind {
    DELIMITER_AUTO,
    DELIMITER_NONE,
    DELIMITER_BLANKS,
    DELIMITER_BYTE,
};

/* All zeros is the default of every setting. */
struct reading {
    enum choice header;
    enum choice quotes;
    enum delimiter_kind delimiter_kind;
    char delimiter;
    bool escapes;
    bool trim;
    bool skip_bad_rows;
    uint64_t skip;
    const char *comment;  /* or NULL */
    const char *encoding; /* or NULL */
};

/* Borrows from the schema. Fails with -EBADMSG for a statement that reading_check would refuse. */
int reading_init(struct reading *reading, const struct schema *schema, struct error *error);

/* Checks these settings in a text that a user has written to `schema`, before it is applied. */
int reading_check(struct span text, struct error *error);

/* Takes a delimiter as the `delimiter` setting spells it. */
int reading_set_delimiter(struct reading *reading, struct span word, struct error *error);

/* Whether the dictionary's TSV has backslash escapes, in what is read and in what is shown. */
bool reading_has_escapes(const struct schema *schema);
