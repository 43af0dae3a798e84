/*
 * What a build learns about text: that all comes back, how small it gets, and when it learns anew.
 */
#include <inttypes.h>
#include <malloc.h>

#include "dict/coding/codebook.h"
#include "tests/unit/records.h"
#include "tests/unit/script.h"

#define ROWS 20000
#define SETTINGS "columns key value\n"

/* Appends the text with this number. No two are equal. */
typedef void speller(uint64_t n, struct buffer *out);

static void a_digest(uint64_t n, struct buffer *out)
{
    buffer_printf(out, "%016" PRIX64 "%016" PRIX64 "%08X", scramble(n + 1), scramble(~n),
                  (unsigned)scramble(3 * n));
}

static void a_uuid(uint64_t n, struct buffer *out)
{
    uint64_t high = scramble(n + 1), low = scramble(~n);

    buffer_printf(out, "%08x-%04x-4%03x-a%03x-%012" PRIx64, (unsigned)(high >> 32),
                  (unsigned)(high >> 16 & 0xffff), (unsigned)(high & 0xfff), (unsigned)(low >> 52),
                  low >> 4 & bits_mask(48));
}

static void an_accession(uint64_t n, struct buffer *out)
{
    buffer_printf(out, "%cP_%09" PRIu64 ".%d", "NXY"[scramble(n) % 3], 7 * n, 1 + (n % 5 == 0));
}

static void a_time(uint64_t n, struct buffer *out)
{
    buffer_printf(out, "2024-05-%02d %02d:%02d:%02d", (int)(1 + n % 28), (int)(n / 28 % 24),
                  (int)(n / 672 % 60), (int)(scramble(n) % 60));
}

static void a_signed_number(uint64_t n, struct buffer *out)
{
    buffer_printf(out, "%" PRId64, 13 * ((int64_t)n - ROWS / 2));
}

static void a_price(uint64_t n, struct buffer *out)
{
    buffer_printf(out, "%" PRIu64 ".%02" PRIu64, 3 * n / 100, 3 * n % 100);
}

static void an_address(uint64_t n, struct buffer *out)
{
    buffer_printf(out, "%d.%d.%d.%d", (int)(scramble(n) % 224), (int)(n >> 8 & 0xff),
                  (int)(scramble(~n) % 256), (int)(n & 0xff));
}

static void a_path(uint64_t n, struct buffer *out)
{
    static const char *const names[] = {"share", "include", "python3",  "documentation",
                                        "icons", "locale",  "examples", "x86_64-linux-gnu"};

    buffer_put(out, SPAN("usr"));
    for (n += 64; n > 0; n /= ARRAY_SIZE(names))
        buffer_printf(out, "/%s", names[n % ARRAY_SIZE(names)]);
}

struct text_kind {
    speller *spell;
    double most_share; /* of its size as text that a column may take */
};

static const struct text_kind kinds[] = {
    {a_digest, 0.56},       {a_uuid, 0.5},   {an_accession, 0.35}, {a_time, 0.25},
    {a_signed_number, 0.7}, {a_price, 0.65}, {an_address, 0.5},    {a_path, 0.3},
};

static struct random random_numbers;

static struct cell cell_kept(const struct buffer *text, struct arena *arena)
{
    const char *copy = arena_copy(arena, buffer_span(text));

    fixture_require(copy);
    return cell_of_text((struct span){copy, text->size});
}

static struct cell cell_spelled(speller *spell, uint64_t n, struct arena *arena)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    spell(n, &text);
    return cell_kept(&text, arena);
}

/* A text that is one small step from fitting what was learned. */
static struct cell near_miss(speller *spell, uint64_t n, struct arena *arena)
{
    static const char *const odd[] = {"",     "-0",  "0",        "00",
                                      "-",    "+1",  "1e3",      " ",
                                      "\xff", "n/a", "\xc3\x28", "18446744073709551616"};
    CLEANUP(buffer_free) struct buffer text = {0};
    uint64_t way = random_below(&random_numbers, 7);

    if (way == 0)
        buffer_put(&text, span_of(odd[random_below(&random_numbers, ARRAY_SIZE(odd))]));
    else
        buffer_put(&text, way == 1 ? SPAN("0") : SPAN(""));
    if (way > 0)
        spell(n, &text);

    size_t at = random_below(&random_numbers, MAX(text.size, 1));

    if (way == 2)
        text.data[at] ^= 'a' ^ 'A';
    else if (way == 3)
        text.data[at] = (char)random_next(&random_numbers);
    else if (way == 4)
        text.size = at;
    else if (way == 5)
        buffer_put(&text, (struct span){"0\0", 1 + n % 2});
    else if (way == 6)
        text.data[at] = '9';
    return cell_kept(&text, arena);
}

struct sample {
    size_t count;
    struct cell *keys, *values;
    struct arena texts;
};

static void sample_free(struct sample *sample)
{
    free(sample->keys);
    free(sample->values);
    arena_free(&sample->texts);
}

/* One cell in `odds` is a near miss; none if that is 0. A value follows from its key alone. */
static struct sample sample_of(speller *spell, uint64_t first, size_t count, uint64_t odds)
{
    struct sample sample = {count, .keys = calloc(count, sizeof(struct cell)),
                            .values = calloc(count, sizeof(struct cell))};

    for (size_t i = 0; i < count; i++) {
        bool odd = odds && random_below(&random_numbers, odds) == 0;

        sample.keys[i] = (odd ? near_miss : cell_spelled)(spell, first + i, &sample.texts);
        sample.values[i] = sample.keys[i];
    }
    return sample;
}

static int load_sample(struct fixture *fixture, enum change change, const struct sample *sample)
{
    CLEANUP(buffer_free) struct buffer records = {0};
    struct load_figures figures;

    for (size_t i = 0; i < sample->count; i++)
        record_append(&records, sample->keys[i], 0, 0, &sample->values[i], 1);
    return fixture_load_records(fixture, change, buffer_span(&records), &figures, &fixture->error);
}

static void expect_sample(const struct fixture *fixture, const struct sample *sample)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    ARENA_ON_STACK(scratch, NULL);

    for (size_t i = 0; i < sample->count; i++) {
        struct hit hit = find_key(version, sample->keys[i]);

        assert_non_null(hit.shard);
        assert_true(cell_equal(hit_key(&hit, &scratch), sample->keys[i]));
        assert_true(cell_equal(hit_value(&hit, 0, &scratch), sample->values[i]));
        arena_clear(&scratch);
    }
}

/* The id of the newest run's codebook, or 0. */
static uint32_t newest_codebook(const struct fixture *fixture)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    struct image *image = run_attachment(version->runs[0], ATTACHMENT_CODEBOOK);

    return image ? (uint32_t)load64(image->data + CODEBOOK_AT_CHECKSUM) | 1 : 0;
}

static uint64_t bytes_of(const struct fixture *fixture)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);

    return version_sizes(version).bytes;
}

static void add_rows(struct fixture *fixture, speller *spell, uint64_t first, size_t count)
{
    CLEANUP(sample_free) struct sample sample = sample_of(spell, first, count, 0);

    assert_done(load_sample(fixture, CHANGE_ADD, &sample), fixture->error);
    expect_sample(fixture, &sample);
}

static uint64_t text_size(speller *spell, size_t count)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    for (size_t n = 0; n < count; n++)
        spell(n, &text);
    return text.size;
}

static void every_kind_of_text_shrinks_as_key_and_as_value(UNUSED void **state)
{
    struct fixture fixture = fixture_open(64 * MIB, 2, SETTINGS);

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        fixture_restart(&fixture, SETTINGS);
        add_rows(&fixture, kinds[i].spell, 0, ROWS);

        double share = (double)bytes_of(&fixture) / 2 / (double)text_size(kinds[i].spell, ROWS);

        if (share > kinds[i].most_share)
            fail_msg("kind %zu takes %.2f of its text", i, share);
    }
    fixture_free(&fixture);
}

/* Absent near misses must not be taken for the keys that they are near. */
static void expect_no_false_hits(const struct fixture *fixture, speller *spell)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    CLEANUP(sample_free) struct sample asked = sample_of(spell, 0, ROWS / 4, 1);
    ARENA_ON_STACK(scratch, NULL);

    for (size_t i = 0; i < asked.count; i++) {
        struct hit hit = find_key(version, asked.keys[i]);

        assert_true(!hit.shard || cell_equal(hit_value(&hit, 0, &scratch), asked.keys[i]));
        arena_clear(&scratch);
    }
}

static void near_misses_come_back_byte_for_byte(UNUSED void **state)
{
    static const uint64_t odds[] = {ROWS / 2, 100, 3};
    struct fixture fixture = fixture_open(16 * MIB, 2, SETTINGS);

    for (size_t i = 0; i < ARRAY_SIZE(kinds) * ARRAY_SIZE(odds); i++) {
        speller *spell = kinds[i / ARRAY_SIZE(odds)].spell;
        CLEANUP(sample_free)
        struct sample sample = sample_of(spell, 0, ROWS, odds[i % ARRAY_SIZE(odds)]);
        CLEANUP(sample_free) struct sample later = sample_of(spell, ROWS, ROWS / 10, 10);

        assert_done(load_sample(&fixture, CHANGE_REPLACE, &sample), fixture.error);
        assert_done(load_sample(&fixture, CHANGE_ADD, &later), fixture.error);
        expect_sample(&fixture, &sample);
        expect_sample(&fixture, &later);
        expect_no_false_hits(&fixture, spell);
    }
    assert_in_range(catalog_engine(fixture.catalog)->work.peak, 1, 16 * MIB);
    fixture_free(&fixture);
}

static void an_append_reuses_the_codebook_and_one_key_needs_none(UNUSED void **state)
{
    struct fixture fixture = fixture_open(64 * MIB, 1, SETTINGS);

    add_rows(&fixture, a_uuid, 0, ROWS);

    uint32_t learned = newest_codebook(&fixture);

    assert_int_not_equal(learned, 0);
    add_rows(&fixture, a_uuid, ROWS, ROWS / 20);
    assert_int_equal(newest_codebook(&fixture), learned);
    add_rows(&fixture, a_uuid, 2 * (uint64_t)ROWS, 1);
    assert_int_equal(newest_codebook(&fixture), 0);
    fixture_free(&fixture);
}

/* The appends are too small to learn from, so only their compaction can. */
static void compaction_learns_anew_when_the_rows_have_drifted(UNUSED void **state)
{
    struct fixture fixture = fixture_open(64 * MIB, 1, SETTINGS);

    add_rows(&fixture, an_accession, 0, ROWS / 10);
    for (uint64_t first = 0; first < ROWS; first += 100)
        add_rows(&fixture, a_digest, first, 100);
    fixture_settle(&fixture);
    assert_in_range(bytes_of(&fixture), 1, 2 * text_size(a_digest, ROWS) * 7 / 10);
    fixture_free(&fixture);
}

static void a_table_loads_that_fits_only_when_it_is_coded(UNUSED void **state)
{
    struct fixture fixture = fixture_in_memory(16 * MIB, 2);

    fixture.options.size = text_size(a_path, 5 * (size_t)ROWS) * 2 / 3;
    assert_done(fixture_reopen(&fixture), fixture.error);
    fixture_restart(&fixture, SETTINGS);
    add_rows(&fixture, a_path, 0, 5 * (size_t)ROWS);
    fixture_free(&fixture);
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

/* A small work_mem makes many small shards, and each has every column. */
static void open_shards_take_no_heap_for_their_columns(void **state)
{
    struct fixture *fixture = *state;
    CLEANUP(buffer_free) struct buffer text = {0};

    for (uint64_t cell = 0; cell < 2000 * UINT64_C(1000); cell++) {
        buffer_put_number(&text, cell % 1000 ? scramble(cell) % 10 : cell);
        buffer_put_byte(&text, cell % 1000 == 999 ? '\n' : '\t');
    }
    fixture->options.work_mem = 16 * MIB;
    assert_done(fixture_reopen(fixture), fixture->error);
    fixture_restart(fixture, "");
    assert_done(fixture_load(fixture, CHANGE_ADD, "a.tsv", buffer_span(&text)), fixture->error);
    assert_done(fixture_reopen(fixture), fixture->error);

    size_t before = heap_in_use();

    fixture_digest(fixture);
    assert_in_range(heap_in_use(), 0, before + 256 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_text_shrinks_as_key_and_as_value),
        cmocka_unit_test(near_misses_come_back_byte_for_byte),
        cmocka_unit_test(an_append_reuses_the_codebook_and_one_key_needs_none),
        cmocka_unit_test(compaction_learns_anew_when_the_rows_have_drifted),
        cmocka_unit_test(a_table_loads_that_fits_only_when_it_is_coded),
        WITH_STORE(open_shards_take_no_heap_for_their_columns),
    };

    random_numbers = random_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
