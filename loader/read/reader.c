#include "loader/read/reader.h"

#include "loader/read/text_sink.h"

int reader_set_name(struct reader *reader, struct span name, struct error *error)
{
    char *copy = strndup(name.data, name.size);

    if (!copy)
        return error_memory(error);
    free((char *)reader->source.file_name);
    reader->source.file_name = copy;
    reader->source.name = file_name_parse(copy);
    return 0;
}

int reader_write(struct reader *reader, struct span bytes, struct error *error)
{
    sink_chooser *first = reader->handler->open_snapshot ? bundle_choose : decompress_choose;
    const struct budget *budget = reader->source.grant->budget;

    if (bytes.size > 0 && budget_is_overdrawn(budget))
        return error_memory(error);

    int r = reader->sink ? 0 : sink_peek(reader, first, &reader->sink, error);

    if (r == 0)
        r = sink_write(reader->sink, bytes, error);
    if (r < 0 || !reader->text)
        return r;
    if (budget_is_tight(budget))
        return text_sink_trim(reader->text, error);
    return budget_is_crowded(budget) ? reader_flush(reader, error) : 0;
}

int reader_flush(struct reader *reader, struct error *error)
{
    return reader->text ? text_sink_flush(reader->text, false, error) : 0;
}

int reader_pause(struct reader *reader, struct error *error)
{
    return reader->text ? text_sink_flush(reader->text, true, error) : 0;
}

bool reader_knows_format(const struct reader *reader)
{
    return reader->text && text_sink_knows_format(reader->text);
}

int reader_end(struct reader *reader, struct error *error)
{
    int r = reader_write(reader, SPAN(""), error);

    if (r == 0)
        r = sink_end(reader->sink, error);
    if (r == 0)
        sink_free(TAKE(reader->sink));
    return r;
}

int reader_first_failure(struct reader *reader, int code, struct error *error)
{
    struct error earlier;
    int r = reader_flush(reader, &earlier);

    if (r < 0)
        *error = earlier;
    return r < 0 ? r : code;
}

void reader_close(struct reader *reader)
{
    sink_free(TAKE(reader->sink));
    free((char *)TAKE(reader->source.file_name));
}
