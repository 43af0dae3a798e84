/* dictctl join: the options of a join, from the command line. */
#include "fs/client/stream.h"

static const char *key_columns[LIMIT_COLUMNS + 1];
static struct join_options options = {.purpose = PURPOSE_JOIN, .on = key_columns};

static enum status join_run(char *const *operands, int count)
{
    return stream_answer(operands[0], count > 1 ? operands[1] : "-", options, NULL);
}

static enum status set_delimiter(const char *value)
{
    struct reading reading = {0};
    struct error unused;

    if (reading_set_delimiter(&reading, span_of(strcmp(value, " ") ? value : "space"), &unused) < 0)
        return complain(STATUS_MISUSED, "a delimiter is one character, tab, space or none, not %s",
                        excerpt(span_of(value)).text);
    options.delimiter_kind = reading.delimiter_kind;
    options.delimiter = reading.delimiter;
    return STATUS_DONE;
}

static enum status set_output_delimiter(const char *value)
{
    struct reading reading = {0};
    struct error unused;

    if (reading_set_delimiter(&reading, span_of(strcmp(value, "space") ? value : " "), &unused) <
            0 ||
        reading.delimiter_kind != DELIMITER_BYTE)
        return complain(STATUS_MISUSED,
                        "an output delimiter is one character, tab or space, not %s",
                        excerpt(span_of(value)).text);
    options.output_delimiter = reading.delimiter;
    return STATUS_DONE;
}

static enum status join_set(int option, const char *value)
{
    switch (option) {
    case 'd':
        return set_delimiter(value);
    case 'D':
        return set_output_delimiter(value);
    case 'o':
        if (options.on_count < ARRAY_SIZE(key_columns))
            key_columns[options.on_count++] = value;
        break;
    case 'b':
        options.by = value;
        break;
    case 'v':
        options.values = value;
        break;
    case 'p':
        options.prefix = value;
        break;
    case 'f':
        options.fallback = value;
        break;
    case 'i':
        options.only_hits = true;
        break;
    case 'm':
        options.only_misses = true;
        break;
    default:
        options.header = option == 'H' ? CHOICE_YES : CHOICE_NO;
    }
    return STATUS_DONE;
}

static const struct option join_options[] = {
    {"on", required_argument, NULL, 'o'},
    {"delimiter", required_argument, NULL, 'd'},
    {"header", no_argument, NULL, 'H'},
    {"no-header", no_argument, NULL, 'N'},
    {"by", required_argument, NULL, 'b'},
    {"values", required_argument, NULL, 'v'},
    {"prefix", required_argument, NULL, 'p'},
    {"hits", no_argument, NULL, 'i'},
    {"misses", no_argument, NULL, 'm'},
    {"default", required_argument, NULL, 'f'},
    {"output-delimiter", required_argument, NULL, 'D'},

    /* Short forms that scripts may use, and that later options would have made ambiguous. */
    {"o", required_argument, NULL, 'o'},
    {"d", required_argument, NULL, 'd'},
    {"de", required_argument, NULL, 'd'},
    COMMON_OPTIONS,
};

const struct command command_join = {
    .name = "join",
    .arguments = "DIR [--on COLUMN] [OPTION...] [FILE]",
    .summary = "Append a dictionary's values to each row of a file or a stream.",
    .help =
        "  --on COLUMN           the key's column, by name or by number from 1, or its JSON "
        "field,\n"
        "                        such as http.ip. Repeat it for a key of several columns.\n"
        "                        Default: by the key's name, else the first\n"
        "  --by A                look up the indexed column A, and give a line for each match\n"
        "  --delimiter X         a character, tab, space (any run of blanks) or none. Default:\n"
        "                        the tab, comma, semicolon or bar that splits the rows\n"
        "  --header              the first row is a header. Default: if it names the key's column\n"
        "  --no-header           the first row is data\n"
        "  --values A,B          append only these columns, in this order\n"
        "  --prefix TEXT         put TEXT before their names, in a header or an object\n"
        "  --default TEXT        what a miss gets for each. Default: the schema's, else nothing\n"
        "  --hits                keep only the rows that hit\n"
        "  --misses              keep only the rows that missed, and append nothing\n"
        "  --output-delimiter X  write all cells with this character, tab or space between them\n\n"
        "DIR may be a snapshot. FILE is delimited text or JSON, and may be compressed. Without\n"
        "FILE it reads the standard input, and answers whenever that pauses.\n",
    .options = join_options,
    .least_operands = 1,
    .most_operands = 2,
    .set = join_set,
    .run = join_run,
};
