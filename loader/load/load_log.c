#include "loader/load/load_log.h"

#include <inttypes.h>
#include <xxhash.h>

static void hold(struct load_log *log, const char *message)
{
    if (log->held_file != log->reader->files)
        buffer_clear(&log->held);
    log->held_file = log->reader->files;
    buffer_put(&log->held, (struct span){message, strlen(message) + 1});
}

/* Returns false if there is no room for it, or it has been told of an earlier file. */
static bool remember_warning(struct load_log *log, const char *text)
{
    const uint64_t hash = XXH3_64bits(text, strlen(text));

    for (size_t i = 0; i < log->told_count; i++)
        if (log->told[i] == hash)
            return false;
    if (log->told_count == LOAD_LOG_MOST_WARNINGS)
        return false;
    log->told[log->told_count++] = hash;
    return true;
}

void load_log_note(void *context, const char *message)
{
    struct load_log *log = context;
    const struct reader *reader = log->reader;
    const char *text = source_note_text(&reader->source, message);
    const bool warns = span_starts_with(span_of(text), SPAN(WARNING_PREFIX));

    if (reader->files == 0 || log->ended ||
        (warns && (remember_warning(log, text) || reader->files == 1)))
        log->note(log->context, message);
    else if (warns)
        log->untold++;
    else
        hold(log, message);
}

void load_log_end(struct load_log *log, bool failed)
{
    const struct reader *reader = log->reader;
    const bool matters = log->held_file == reader->files && (failed || reader->files == 1);

    if (log->ended)
        return;
    log->ended = true;
    for (size_t at = 0; matters && !log->held.failed && at < log->held.size;) {
        log->note(log->context, log->held.data + at);
        at += strlen(log->held.data + at) + 1;
    }
    if (log->untold > 0 && !failed)
        source_warn(&reader->source, "%" PRIu64 " more warning%s not shown", log->untold,
                    log->untold == 1 ? " is" : "s are");
}

void load_log_free(struct load_log *log)
{
    buffer_free(&log->held);
}
