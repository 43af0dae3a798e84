/* Tells what uncompressed bytes are: a snapshot, a kind of file that holds no table, or text. */
#include "loader/read/sink.h"
#include "loader/snapshot/snapshot.h"
#include "loader/text/scan.h"

struct snapshot_sink {
    struct sink sink;
    struct snapshot_reader *reader;
};

static int snapshot_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct snapshot_reader *reader = CONTAINER_OF(sink, struct snapshot_sink, sink)->reader;
    int64_t rows = snapshot_reader_write(reader, bytes, error);

    if (rows < 0)
        return (int)rows;
    intake_count(sink->intake, (uint64_t)rows);
    return 0;
}

static int snapshot_end(struct sink *sink, struct error *error)
{
    struct snapshot_reader *reader = CONTAINER_OF(sink, struct snapshot_sink, sink)->reader;
    const struct schema *schema;
    int r = snapshot_reader_end(reader, &schema, error);

    if (r < 0)
        return r;
    schema_unref(sink->intake->schema);
    sink->intake->schema = schema;
    return 0;
}

static void snapshot_release(struct sink *sink)
{
    struct snapshot_reader *reader = CONTAINER_OF(sink, struct snapshot_sink, sink)->reader;

    if (reader)
        snapshot_reader_free(reader);
}

static int snapshot_start(struct intake *intake, struct sink **place, struct error *error)
{
    static const struct sink_operations operations = {sizeof(struct snapshot_sink), snapshot_write,
                                                      snapshot_end, snapshot_release};
    struct snapshot_sink *sink = sink_new(intake, &operations, place);
    int r = sink ? intake_batch(intake, ORIGIN_SNAPSHOT, error) : error_memory(error);

    return r < 0 || !sink
               ? r
               : snapshot_reader_new(intake->batch, &intake->grant, &sink->reader, error);
}

static const char *foreign_kind(struct span head)
{
    const struct {
        struct span magic;
        const char *kind;
    } kinds[] = {
        {SPAN("PK\3\4"), "a workbook or zip archive; save it as CSV, or unzip it"},
        {SPAN("\xd0\xcf\x11\xe0"), "an Excel workbook; save it as CSV"},
        {SPAN("\x1f\x8b"), "compressed twice; decompress it once"},
        {SPAN("\x28\xb5\x2f\xfd"), "compressed twice; decompress it once"},
        {SPAN("\3757zXZ"), "compressed with xz; pipe it through xzcat"},
        {SPAN("BZh91AY&SY"), "compressed with bzip2; pipe it through bzcat"},
        {SPAN("\4\"M\x18"), "compressed with lz4; pipe it through lz4cat"},
        {SPAN("7z\xbc\xaf"), "a 7-Zip archive; unpack it"},
        {SPAN("PAR1\x15"), "a binary Parquet file; export it as CSV"},
        {SPAN("SQLite format 3\0"), "a binary SQLite database; export it with sqlite3 -csv"},
        {SPAN("%PDF-"), "a binary PDF document"},
        {SPAN("<?xml "), "XML; convert it to CSV or JSON"},
        {SPAN("<!DOCTYPE html"), "a web page, perhaps from a download that failed"},
        {SPAN("<!doctype html"), "a web page, perhaps from a download that failed"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (span_starts_with(head, kinds[i].magic))
            return kinds[i].kind;
    return NULL;
}

int content_choose(struct intake *intake, struct span *head, struct sink **place,
                   struct error *error)
{
    const char *kind = foreign_kind(*head);

    if (span_starts_with(*head, SPAN(SNAPSHOT_MAGIC)))
        return snapshot_start(intake, place, error);
    if (kind)
        return error_set(error, -EBADMSG, "this is not a table of text: it is %s", kind);
    if (intake->name.extension == EXTENSION_SNAPSHOT && head->size > 0)
        return error_set(error, -EBADMSG,
                         "this is not a snapshot, or its start is damaged; if it is text, name it "
                         ".txt");
    return encoding_choose(intake, head, place, error);
}
