#include "loader/detect/source.h"

#include <stdarg.h>
#include <stdio.h>

static PRINTF(3, 0) void say(const struct source *source, const char *prefix, const char *format,
                             va_list arguments)
{
    struct error note;

    if (!source->note)
        return;
    vsnprintf(note.message, sizeof(note.message), format, arguments);
    error_prefix(&note, 0, "%.*s: %s", NAME_MAX, source->file_name, prefix);
    source->note(source->context, note.message);
}

void source_note(const struct source *source, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(source, "", format, arguments);
    va_end(arguments);
}

void source_warn(const struct source *source, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(source, WARNING_PREFIX, format, arguments);
    va_end(arguments);
}

const char *source_note_text(const struct source *source, const char *line)
{
    return line + strnlen(source->file_name, NAME_MAX) + strlen(": ");
}

int source_refuse_long_row(const struct source *source, struct span row, struct error *error)
{
    return error_set(error, READ_BROKEN,
                     "the row %s is longer than the limit of %zu KiB (16 MiB, or a sixteenth of "
                     "work_mem)%s",
                     excerpt(row).text, source->row_limit / KIB,
                     memchr(row.data, '"', row.size) ? "; perhaps a quote never closes" : "");
}
