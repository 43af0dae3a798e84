/*
 * Any bytes as a query. The first byte picks the dictionary and the format. Whatever they are,
 * .hits and .misses together have the lines of the whole answer.
 */
#include "loader/query/query.h"
#include "loader/text/scan.h"
#include "tests/unit/fixture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The lines of the answer, or a negative errno. */
static int64_t count_answers(struct fixture *fixture, const char *filter, const char *extension,
                             struct span question)
{
    CLEANUP(query_freep) struct query *query = NULL;
    CLEANUP(buffer_free) struct buffer name = {0};
    CLEANUP(buffer_free) struct buffer answer = {0};

    buffer_printf(&name, "q%s%s", filter, extension);

    int r = query_new(fixture->dictionary, NULL, fixture_string(&name), (struct query_log){0},
                      &query, &fixture->error);

    if (r == 0)
        r = query_write(query, question, &fixture->error);
    if (r == 0)
        r = query_end(query, &fixture->error);
    if (r == 0)
        r = query_read(query, 0, SIZE_MAX, &answer, &fixture->error);
    return r < 0 ? r : (int64_t)scan_count_lines(buffer_span(&answer));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const extensions[] = {"", ".csv", ".noheader.csv", ".jsonl"};
    static const char *const settings[] = {
        "columns k from v",
        "columns k from v\nvalues\nescapes yes",
        "columns k from v\nkey k from\ndefault v none",
        "columns k from v\nkey k\nrange from\ntype from ip",
    };

    if (size == 0)
        return 0;

    const char *extension = extensions[data[0] / ARRAY_SIZE(settings) % ARRAY_SIZE(extensions)];
    struct fixture fixture = fixture_open(16 * MIB, 1, settings[data[0] % ARRAY_SIZE(settings)]);
    struct span question = {(const char *)data + 1, size - 1};

    fixture_require(fixture_load(&fixture, CHANGE_ADD, "a.csv", SPAN("a,1,x\n7,2,y\n")) == 0);

    int64_t all = count_answers(&fixture, "", extension, question);
    int64_t hits = count_answers(&fixture, ".hits", extension, question);
    int64_t misses = count_answers(&fixture, ".misses", extension, question);

    if (all < 0)
        fixture_require(all == -EBADMSG && hits == all && misses == all);
    else if (!*extension || strcmp(extension, ".csv") == 0)
        fixture_require(hits + misses >= all); /* both may have a header */
    else
        fixture_require(hits + misses == all);
    fixture_free(&fixture);
    return 0;
}
