/* A snapshot gives back its version, and any change to its bytes is refused. */
#include "loader/snapshot/snapshot.h"
#include "loader/snapshot/snapshot_view.h"
#include "tests/unit/script.h"

/* Makes "a", in runs that overwrite and delete each other's rows, and takes its snapshot. */
static uint64_t prepare(struct fixture *fixture, struct buffer *file)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    uint64_t digest;

    fixture->options.store = NULL;
    PLAY(fixture, ADD("a", 0, 150, 12), DELETE("a", 3, 2), ADD("a", 4, 2, 3));

    CLEANUP(dictionary_unrefp) struct dictionary *a = catalog_find(fixture->catalog, "a");

    assert_done(dictionary_pin(a, &version, &fixture->error), fixture->error);
    assert_true(version->run_count > 1);
    assert_done(take_snapshot(a, file, &fixture->error), fixture->error);
    assert_done(digest_version(a, &digest, &fixture->error), fixture->error);
    return digest;
}

/* Reads a snapshot, given in two writes, into a new dictionary, which is then dropped. */
static int restore(struct fixture *fixture, struct span file, size_t cut, uint64_t *digest)
{
    CLEANUP(dictionary_unrefp) struct dictionary *copy = NULL;
    CLEANUP(grant_return_share) struct grant grant = GRANT(&catalog_engine(fixture->catalog)->work);
    CLEANUP(batch_freep) struct batch *batch = NULL;
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    struct error *error = &fixture->error;
    struct snapshot_reader *reader;

    assert_done(catalog_draft(fixture->catalog, "copy", (struct access){0}, &copy, error), *error);
    assert_done(commit_new_batch(copy, CHANGE_ADD, ORIGIN_SNAPSHOT, &grant, &batch, error), *error);
    assert_done(snapshot_reader_new(batch, &grant, &reader, error), *error);

    int64_t r = snapshot_reader_write(reader, (struct span){file.data, cut}, error);

    if (r >= 0)
        r = snapshot_reader_write(reader, span_from(file, cut), error);
    if (r >= 0)
        r = snapshot_reader_end(reader, &schema, error);
    snapshot_reader_free(reader);
    if (r < 0)
        return (int)r;
    assert_done(commit_publish(&(struct commit){copy, batch, .schema = schema}, error), *error);
    assert_done(digest_version(copy, digest, error), *error);
    return catalog_drop(fixture->catalog, copy, error);
}

static void assert_refused(struct fixture *fixture, struct span file, const char *cause)
{
    uint64_t digest;

    assert_int_equal(restore(fixture, file, 0, &digest), -EBADMSG);
    if (!strstr(fixture->error.message, cause))
        fail_msg("expected '%s' in '%s'", cause, fixture->error.message);
}

static void it_restores_the_same_wherever_writes_cut_it(void **state)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL};
    struct fixture *fixture = *state;
    uint64_t expected = prepare(fixture, &file), digest = 0;

    for (size_t cut = 0; cut <= file.size; cut++) {
        assert_done(restore(fixture, buffer_span(&file), cut, &digest), fixture->error);
        assert_int_equal(digest, expected);
    }
}

static void it_reads_the_same_from_any_offset(void **state)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL}, part = {.data = NULL};
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct random random = random_start();
    struct fixture *fixture = *state;
    struct snapshot_writer *writer;

    prepare(fixture, &file);

    CLEANUP(dictionary_unrefp) struct dictionary *a = catalog_find(fixture->catalog, "a");

    assert_done(dictionary_pin(a, &version, &fixture->error), fixture->error);
    assert_done(snapshot_writer_new(version, &writer, &fixture->error), fixture->error);
    for (unsigned i = 0; i < 5000; i++) {
        size_t offset = random_below(&random, file.size + 9), size = random_below(&random, 999);
        struct span rest = span_from(buffer_span(&file), MIN(offset, file.size));

        buffer_clear(&part);
        assert_done(snapshot_writer_read(writer, offset, size, &part, &fixture->error),
                    fixture->error);
        assert_true(span_equal(buffer_span(&part), (struct span){rest.data, MIN(rest.size, size)}));
    }
    snapshot_writer_free(writer);
}

static void a_flipped_bit_a_cut_or_an_added_byte_is_refused(void **state)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL};
    struct fixture *fixture = *state;

    prepare(fixture, &file);
    for (size_t at = 0; at < file.size; at++) {
        uint8_t *byte = (uint8_t *)&file.data[at], bit = (uint8_t)(1U << at % 8);

        assert_refused(fixture, (struct span){file.data, at}, "cut short");
        *byte ^= bit;
        assert_refused(fixture, buffer_span(&file), "damaged");
        *byte ^= bit;
    }
    buffer_put_byte(&file, '\n');
    assert_refused(fixture, buffer_span(&file), "more bytes follow");
}

static size_t header_size(struct span file)
{
    return load64(file.data + SNAPSHOT_AT_HEADER_SIZE);
}

/* Opens a snapshot where it lies, and reads every row's key. Returns their number. */
static int64_t count_in_place(struct span file, struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = NULL;
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(arena_free) struct arena scratch = {.grant = NULL};
    struct cell key;
    struct hit hit;
    int64_t rows = 0;

    assert_done(image_view(file, "the snapshot", &image, error), *error);

    int r = snapshot_view(image, &version, error);
    struct version_cursor cursor = {.version = version};

    while (r >= 0 && (r = version_next(&cursor, &key, &hit, 1, &scratch, error)) > 0)
        rows++;
    if (r < 0)
        return r;
    assert_int_equal(rows, version->rows);
    return rows;
}

/* Whether a byte is one that reading in place has no use for: padding, or a final checksum. */
static bool lies_between_images(const struct snapshot_header *header, size_t at)
{
    for (size_t i = 0; i < header->entry_count; i++)
        if (at - header->entries[i].offset < header->entries[i].size)
            return false;
    return at >= header->size;
}

static void it_is_read_in_place_unless_it_is_damaged(void **state)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL};
    CLEANUP(snapshot_header_free) struct snapshot_header header = {.schema = NULL};
    struct fixture *fixture = *state;
    struct error *error = &fixture->error;

    prepare(fixture, &file);
    assert_done(snapshot_header_start(&header, file.data, error), *error);
    assert_done(snapshot_header_finish(&header, file.data, error), *error);
    assert_int_equal(count_in_place(buffer_span(&file), error), 149);
    for (size_t at = 0; at < file.size; at++) {
        uint8_t *byte = (uint8_t *)&file.data[at], bit = (uint8_t)(1U << at % 8);

        assert_int_equal(count_in_place((struct span){file.data, at}, error), -EBADMSG);
        *byte ^= bit;

        int64_t rows = count_in_place(buffer_span(&file), error);

        assert_true(lies_between_images(&header, at) ? rows == 149 : rows < 0);
        *byte ^= bit;
    }
}

static void shards_of_format_1_out_of_order_are_refused(void **state)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL}, turned = {.data = NULL};
    FILE *golden = fopen(GOLDEN "/snapshots-1/layers.dict", "re");
    struct fixture *fixture = *state;
    uint64_t digest;

    assert_non_null(golden);
    file.size = fread(buffer_reserve(&file, MIB), 1, MIB, golden);
    assert_int_equal(fclose(golden), 0);
    fixture->options.store = NULL;
    assert_done(fixture_reopen(fixture), fixture->error);
    assert_done(restore(fixture, buffer_span(&file), 0, &digest), fixture->error);

    struct span shards = span_from(buffer_span(&file), header_size(buffer_span(&file)));
    size_t first = shard_stated_size(shards.data);

    buffer_put(&turned, (struct span){buffer_span(&file).data, file.size - shards.size});
    buffer_put(&turned, span_from(shards, first));
    buffer_put(&turned, (struct span){shards.data, first});
    assert_refused(fixture, buffer_span(&turned), "not the ones that its header lists");
}

static void assert_refused_under(struct fixture *fixture, struct span file, const char *settings,
                                 const char *cause)
{
    CLEANUP(buffer_free) struct buffer forged = {.data = NULL};
    size_t list = load64(file.data + SNAPSHOT_AT_ENTRIES) * SNAPSHOT_ENTRY_SIZE;
    struct span images = span_from(file, snapshot_align(header_size(file)));

    buffer_put(&forged, (struct span){file.data, SNAPSHOT_AT_SCHEMA});
    buffer_put(&forged, span_of(settings));
    buffer_put(&forged, (struct span){file.data + header_size(file) - list, list});
    store64(forged.data + SNAPSHOT_AT_HEADER_SIZE, forged.size);
    store64(forged.data + SNAPSHOT_AT_FILE_SIZE, snapshot_align(forged.size) + images.size);
    store64(forged.data + SNAPSHOT_AT_CHECKSUM, snapshot_header_checksum(buffer_span(&forged)));
    while (forged.size % SNAPSHOT_ALIGNMENT != 0)
        buffer_put_byte(&forged, 0);
    buffer_put(&forged, images);
    assert_refused(fixture, buffer_span(&forged), cause);
}

static void rows_that_do_not_fit_the_schema_are_refused_despite_good_checksums(void **state)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL};
    struct fixture *fixture = *state;

    prepare(fixture, &file);
    assert_refused_under(fixture, buffer_span(&file), "columns k v\ntype k uint64\n", "a key does");
    assert_refused_under(fixture, buffer_span(&file), "columns k l v\nkey k l\n", "a key does");
    assert_refused_under(fixture, buffer_span(&file), "columns k v\ntype v uuid\n", "a value does");
    assert_refused_under(fixture, buffer_span(&file), "", "no columns");
    assert_refused_under(fixture, buffer_span(&file), "colums k v\n", "the snapshot's schema");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(it_restores_the_same_wherever_writes_cut_it),
        WITH_STORE(it_reads_the_same_from_any_offset),
        WITH_STORE(a_flipped_bit_a_cut_or_an_added_byte_is_refused),
        WITH_STORE(it_is_read_in_place_unless_it_is_damaged),
        WITH_STORE(shards_of_format_1_out_of_order_are_refused),
        WITH_STORE(rows_that_do_not_fit_the_schema_are_refused_despite_good_checksums),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
