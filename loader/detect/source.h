/* What is known about a file before its first byte: its name, its use, and the settings. */
#pragma once

#include "dict/base/limit.h"
#include "loader/detect/file_name.h"

enum purpose {
    PURPOSE_LOAD,
    PURPOSE_UPDATE, /* its header may lack any value */
    PURPOSE_DELETE, /* its rows may be keys alone */
    PURPOSE_QUERY,  /* its rows hold keys among any other columns */
    PURPOSE_JOIN,   /* the same, but it is taken for a table whatever its name */
};

/* What follows the file's name in a line of the log that tells of a guess which may be wrong. */
#define WARNING_PREFIX "warning: "

struct source {
    enum purpose purpose;
    const char *file_name;
    struct file_name name;
    const struct schema *schema;
    struct reading reading; /* in force for this file */

    /* Of a load: the dictionary is empty, and no setting names its key. */
    bool key_is_guessed;

    /* Of a question: how the dictionary's loads are written, and the user's columns for the key. */
    struct reading load_reading;
    const char *const *on;
    size_t on_count;
    const struct column *by; /* the indexed column that it asks by, in place of the key; or NULL */

    struct grant *grant;
    size_t row_limit;

    /* Hears lines for the log, one at a time but on any thread. May be NULL. */
    void (*note)(void *context, const char *message);
    void *context;
};

/* The start of a file. Unless the input has paused, its size depends only on the file's bytes. */
struct preview {
    struct span text;
    bool whole;  /* the file ends here */
    bool utmost; /* no larger one is to be had */
    bool paused; /* or none soon: it is utmost if it holds a row */
    size_t used; /* set by detection: what lies before the first row */
};

/* Besides 0 and the negative errnos, of which -EBADMSG is a bad row that could be skipped. */
#define READ_AGAIN 1          /* call again with a larger preview, or in the chunk's turn */
#define READ_BROKEN (-EPROTO) /* bad input that cannot be skipped */

/* A line for the log, after the file's name. */
void source_note(const struct source *source, const char *format, ...) PRINTF(2, 3);
void source_warn(const struct source *source, const char *format, ...) PRINTF(2, 3);

/* Such a line less the file's name. */
const char *source_note_text(const struct source *source, const char *line);

/* Returns READ_BROKEN, with a message that names the limit on a row. */
int source_refuse_long_row(const struct source *source, struct span row, struct error *error);

static inline bool source_is_question(const struct source *source)
{
    return source->purpose == PURPOSE_QUERY || source->purpose == PURPOSE_JOIN;
}

static inline bool source_deletes(const struct source *source)
{
    return source->purpose == PURPOSE_DELETE;
}

/* How many columns the dictionary expects the file to have, or 0 if it may have any. */
static inline size_t source_columns(const struct source *source)
{
    return source_is_question(source) ? 0 : source->schema->column_count;
}

/* Rows that are merged or counted are not overwritten, so they cast no doubt. */
static inline bool source_may_doubt_key(const struct source *source)
{
    return source->key_is_guessed && source->schema->column_count >= 3 && !source->schema->merges;
}
