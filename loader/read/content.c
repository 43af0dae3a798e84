/* Tells what uncompressed bytes are: a snapshot, a kind of file that holds no table, or text. */
#include "loader/detect/snapshot_magic.h"
#include "loader/read/sink.h"
#include "loader/text/scan.h"

static const char *foreign_kind(struct span head)
{
    const struct {
        struct span magic;
        const char *kind;
    } kinds[] = {
        {SPAN("PK\3\4"), "a workbook or zip archive; convert it with `xlsx2csv FILE.xlsx "
                         "FILE.csv`, or give an archive to `dictctl load`"},
        {SPAN("\xd0\xcf\x11\xe0"),
         "an Excel workbook; convert it with `ssconvert FILE.xls FILE.csv`, or save it as CSV"},
        {SPAN("\x1f\x8b"), "compressed twice; decompress it once"},
        {SPAN("\x28\xb5\x2f\xfd"), "compressed twice; decompress it once"},
        {SPAN("\3757zXZ"), "compressed twice; decompress it once"},
        {SPAN("BZh91AY&SY"), "compressed twice; decompress it once"},
        {SPAN("\4\"M\x18"), "compressed with lz4; pipe it through lz4cat"},
        {SPAN("7z\xbc\xaf"), "a 7-Zip archive; unpack it"},
        {SPAN("PAR1\x15"), "a binary Parquet file; convert it with `duckdb -c \"COPY (FROM "
                           "'FILE.parquet') TO 'FILE.csv'\"`"},
        {SPAN("SQLite format 3\0"), "a binary SQLite database; export it with sqlite3 -csv"},
        {SPAN(SNAPSHOT_MAGIC), "a snapshot; ask with its export/rows.csv"},
        {SPAN("%PDF-"), "a binary PDF document"},
        {SPAN("<?xml "), "XML; convert it to CSV or JSON"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (span_starts_with(head, kinds[i].magic))
            return kinds[i].kind;
    return NULL;
}

int content_choose(struct reader *reader, struct span *head, struct sink **place,
                   struct error *error)
{
    const char *kind = foreign_kind(*head);

    if (span_starts_with(*head, SPAN(SNAPSHOT_MAGIC)) && reader->handler->open_snapshot)
        return reader->handler->open_snapshot(reader, place, error);
    if (kind)
        return error_set(error, -EBADMSG, "this is not a table of text: it is %s", kind);
    if (reader->source.name.extension == EXTENSION_SNAPSHOT && head->size > 0 &&
        reader->handler->open_snapshot)
        return error_set(error, -EBADMSG,
                         "this is not a snapshot, or its start is damaged; if it is text, name it "
                         ".txt");
    return encoding_choose(reader, head, place, error);
}
