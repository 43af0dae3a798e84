/* How the input of a join is written, and where its rows have their keys. */
#pragma once

#include "dict/base/limit.h"
#include "fs/client/command.h"
#include "fs/client/feed.h"

/* What the user has said. */
struct layout_options {
    const char *on[LIMIT_COLUMNS];
    size_t on_count;
    enum choice header;
    enum delimiter_kind delimiter_kind;
    char delimiter;
};

struct layout {
    size_t places[LIMIT_COLUMNS]; /* for each text of a probe, its cell */
    size_t header_width;          /* 0 without a header */
};

/* Takes the value of --delimiter, or complains. */
enum status layout_set_delimiter(struct layout_options *options, const char *value);

/* The dialect that the options give, or else the one that the first row of `text` shows. */
struct dialect layout_dialect(const struct layout_options *options, const struct schema *schema,
                              const char *file_name, struct span text);

/* Finds the key's cells, and whether the first row is a header, or complains. */
enum status layout_find(struct layout *layout, const struct layout_options *options,
                        const struct schema *schema, const struct delimited_row *first);
