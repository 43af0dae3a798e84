/*
 * dictctl join: each batch of rows is one query. Only the keys travel, and as CSV, since in that
 * format any key and any value comes through exactly. A batch ends when the input pauses.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/client/client.h"
#include "fs/client/layout.h"
#include "loader/write/render.h"

#define FLUSH_SIZE (256 * KIB)

/* A row that waits for its answer. */
struct waiting {
    struct span text; /* empty for a blank line, which asks nothing */
    size_t lacking;   /* cells, against the header */
};

struct join {
    const char *dictionary_path, *input_name;
    const struct scratch *scratch;
    const struct schema *schema;
    struct layout layout;
    bool laid_out;

    struct feed input;
    struct span cells[LIMIT_COLUMNS + 1]; /* of an input row or an answer, which may have a count */
    struct buffer waiting, keys, out;
    struct error error;
};

static struct layout_options options;

static void join_free(struct join *join)
{
    schema_unrefp(&join->schema);
    feed_free(&join->input);
    buffer_free(&join->waiting);
    buffer_free(&join->keys);
    buffer_free(&join->out);
}

static enum status fail(const struct join *join, const char *where)
{
    return complain(STATUS_FAILED, "%s: %s", where, join->error.message);
}

static enum status flush(struct join *join)
{
    if (join->out.failed || client_write(STDOUT_FILENO, buffer_span(&join->out)) < 0)
        return complain_errno(STATUS_FAILED, "standard output");
    buffer_clear(&join->out);
    return STATUS_DONE;
}

static void put_value(struct join *join, struct span value)
{
    const struct dialect *dialect = &join->input.dialect;
    const struct notation *notation = render_tsv_notation(join->schema);

    if (dialect->quotes)
        notation = memchr(value.data, dialect->delimiter, value.size) ? &notation_csv_quoted
                                                                      : &notation_csv;
    buffer_put_byte(&join->out, dialect->delimiter);
    notation_put_text(notation, value, &join->out);
}

static void put_header(struct join *join, struct span header)
{
    buffer_put(&join->out, header);
    for (size_t i = 0; i < MAX(join->schema->value_count, 1); i++)
        put_value(join,
                  span_of(join->schema->value_count ? join->schema->values[i]->name : "found"));
    buffer_put_byte(&join->out, '\n');
}

/* Learns the layout from the first row that is not blank, and answers a header. */
static enum status lay_out(struct join *join)
{
    struct feed *input = &join->input;
    struct delimited_row row = {.cells = join->cells, .capacity = ARRAY_SIZE(join->cells)};
    struct span from_row;

    do {
        from_row = input->rows;
        if (from_row.size == 0)
            return STATUS_DONE;
        if (feed_take(input, &row, &join->error) < 0)
            return fail(join, join->input_name);
        if (row.text.size == 0)
            buffer_put_byte(&join->out, '\n');
    } while (row.text.size == 0);

    row.count = MIN(row.count, LIMIT_COLUMNS);
    for (size_t i = 0; i < row.count; i++)
        row.cells[i].data = row.cells[i].data ? row.cells[i].data : "";
    if (layout_find(&join->layout, &options, join->schema, &row) != STATUS_DONE)
        return STATUS_MISUSED;
    join->laid_out = true;
    if (join->layout.header_width)
        put_header(join, row.text);
    else
        input->rows = from_row;
    return STATUS_DONE;
}

/* The quotes keep an empty key from being a blank line, and any key from looking like a BOM. */
static void put_key(struct join *join, const struct delimited_row *row)
{
    for (size_t part = 0, width = probe_width(join->schema); part < width; part++) {
        size_t place = join->layout.places[part];
        struct span text = place < row->count ? row->cells[place] : SPAN("");
        bool quoted = text.size == 0 || join->keys.size == 0;

        notation_put_text(quoted ? &notation_csv_quoted : &notation_csv, text, &join->keys);
        buffer_put_byte(&join->keys, part + 1 < width ? ',' : '\n');
    }
}

/* Takes all the batch's rows, and lists their keys. */
static int gather(struct join *join)
{
    struct feed *input = &join->input;
    struct delimited_row row = {.cells = join->cells, .capacity = ARRAY_SIZE(join->cells)};
    size_t width = input->dialect.kind == DELIMITER_BYTE ? join->layout.header_width : 0;

    buffer_clear(&join->waiting);
    buffer_clear(&join->keys);
    while (input->rows.size > 0) {
        int r = feed_take(input, &row, &join->error);

        if (r < 0)
            return r;
        if (width && row.count > width) {
            error_set(&join->error, -EBADMSG, "%s has %zu cells, but the header has %zu",
                      excerpt(row.text).text, row.count, width);
            return feed_blame(input, row.text.data, -EBADMSG, &join->error);
        }

        struct waiting waiting = {row.text, width ? width - row.count : 0};

        buffer_put(&join->waiting, (struct span){(const char *)&waiting, sizeof(waiting)});
        if (row.text.size > 0)
            put_key(join, &row);
    }
    if (join->waiting.failed || join->keys.failed)
        return error_set(&join->error, -ENOMEM, "%s", strerror(ENOMEM));
    return 0;
}

/* Writes the keys, and opens their answers. */
static int ask(const struct join *join)
{
    int fd = scratch_create(join->scratch);

    if (fd < 0)
        return -1;
    if (client_write(fd, buffer_span(&join->keys)) < 0) {
        closep(&fd);
        return -1;
    }
    if (close(fd) < 0)
        return -1;
    return openat(join->scratch->dictionary, join->scratch->path, O_RDONLY | O_CLOEXEC);
}

static int put_answer(struct join *join, const struct waiting *waiting, struct feed *answers)
{
    size_t first = probe_width(join->schema), width = first + MAX(join->schema->value_count, 1);
    struct delimited_row answer = {join->cells, ARRAY_SIZE(join->cells), .count = width};
    int r = answers->rows.size ? 0 : feed_fill(answers, &join->error);

    if (r == 0 && answers->rows.size == 0)
        r = error_set(&join->error, -EIO, "an answer was cut short");
    if (r == 0)
        r = feed_take(answers, &answer, &join->error);
    if (r == 0 && answer.count != width)
        r = error_set(&join->error, -EBUSY, "its columns have changed");
    if (r < 0)
        return r;

    buffer_put(&join->out, waiting->text);
    for (size_t i = 0; i < waiting->lacking; i++)
        buffer_put_byte(&join->out, join->input.dialect.delimiter);
    for (size_t i = first; i < width; i++)
        put_value(join, answer.cells[i]);
    return 0;
}

static enum status answer_batch(struct join *join)
{
    const struct waiting *rows = (const struct waiting *)join->waiting.data;
    CLEANUP(closep) int fd = join->keys.size ? ask(join) : -1;
    CLEANUP(feed_free)
    struct feed answers = {.fd = fd, .dialect = {DELIMITER_BYTE, ',', .quotes = true}};

    if (fd < 0 && join->keys.size)
        return scratch_complain(join->scratch, join->dictionary_path);
    for (size_t i = 0; i < join->waiting.size / sizeof(*rows); i++) {
        if (rows[i].text.size > 0 && put_answer(join, &rows[i], &answers) < 0)
            return fail(join, join->dictionary_path);
        buffer_put_byte(&join->out, '\n');
        if (join->out.size >= FLUSH_SIZE && flush(join) != STATUS_DONE)
            return STATUS_FAILED;
    }
    return flush(join);
}

/* The rows before a bad one are still answered, wherever the batches happen to end. */
static enum status join_batch(struct join *join)
{
    enum status status = join->laid_out ? STATUS_DONE : lay_out(join);

    if (status != STATUS_DONE)
        return status;

    int r = gather(join);

    status = r == -ENOMEM ? STATUS_DONE : answer_batch(join);
    scratch_remove(join->scratch);
    return status == STATUS_DONE && r < 0 ? fail(join, join->input_name) : status;
}

/* Only the first whole line can show the dialect, under which rows may then end elsewhere. */
static int open_input(struct join *join)
{
    struct feed *input = &join->input;

    input->dialect = (struct dialect){.kind = DELIMITER_NONE};

    int r = feed_fill(input, &join->error);

    if (span_starts_with(input->rows, UTF8_BOM))
        input->rows = span_from(input->rows, UTF8_BOM.size);
    input->dialect = layout_dialect(&options, join->schema, join->input_name, input->rows);
    return r < 0 ? r : feed_fill(input, &join->error);
}

static enum status read_schema(struct join *join, int dictionary)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    if (client_read(dictionary, "schema", &text) < 0)
        return complain_errno(STATUS_FAILED, join->dictionary_path);
    if (schema_parse(buffer_span(&text), &join->schema, &join->error) < 0)
        return fail(join, join->dictionary_path);
    if (probe_width(join->schema) == 0)
        return complain(STATUS_FAILED, "%s has no columns yet; load it first",
                        join->dictionary_path);
    return STATUS_DONE;
}

static enum status join_run(char *const *operands, int count)
{
    const char *path = count > 1 ? operands[1] : "-";
    CLEANUP(closep) int dictionary = client_open_dictionary(operands[0]);
    CLEANUP(closep) int fd = dictionary < 0 ? -1 : client_open_input(path);
    CLEANUP(join_free)
    struct join join = {
        .dictionary_path = operands[0],
        .input_name = strcmp(path, "-") == 0 ? "standard input" : path,
        .input.fd = fd,
    };
    enum status status = fd < 0 ? STATUS_MISUSED : read_schema(&join, dictionary);

    if (status != STATUS_DONE)
        return status;
    join.scratch = scratch_name(dictionary, "query", "noheader.csv");
    for (int r = open_input(&join); r == 0; r = feed_fill(&join.input, &join.error))
        if (join.input.rows.size == 0 || (status = join_batch(&join)) != STATUS_DONE)
            return status;
    return fail(&join, join.input_name);
}

static enum status join_set(int option, const char *value)
{
    if (option == 'd')
        return layout_set_delimiter(&options, value);
    if (option != 'o')
        options.header = option == 'H' ? CHOICE_YES : CHOICE_NO;
    else if (options.on_count < ARRAY_SIZE(options.on))
        options.on[options.on_count++] = value;
    return STATUS_DONE;
}

static const struct option join_options[] = {
    {"on", required_argument, NULL, 'o'},
    {"delimiter", required_argument, NULL, 'd'},
    {"header", no_argument, NULL, 'H'},
    {"no-header", no_argument, NULL, 'N'},
    COMMON_OPTIONS,
};

const struct command command_join = {
    .name = "join",
    .arguments = "DIR [--on COLUMN] [--delimiter X] [--header | --no-header] [FILE]",
    .summary = "Append a dictionary's values to each row of a file or a stream.",
    .help = "  --on COLUMN     the key's column, by name or by number from 1; repeat it for a key\n"
            "                  of several columns. Default: by the key's name, else the first\n"
            "  --delimiter X   a character, tab, space (any run of blanks) or none. Default: the\n"
            "                  tab, comma, semicolon or bar that splits the first row\n"
            "  --header        the first row is a header. Default: if it names the key's column\n"
            "  --no-header     the first row is data\n\n"
            "Without FILE it reads the standard input, and answers whenever that pauses.\n",
    .options = join_options,
    .least_operands = 1,
    .most_operands = 2,
    .set = join_set,
    .run = join_run,
};
