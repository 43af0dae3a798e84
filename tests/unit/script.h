/*
 * Scripts of changes to a catalog, for the tests of the store. A digest stands for everything that
 * a catalog serves, and the same script played without a store says what each digest should be.
 */
#pragma once

#include <inttypes.h>
#include <xxhash.h>

#include "dict/catalog/history.h"
#include "dict/store/folder_store.h"
#include "dict/store/image_file.h"
#include "loader/snapshot/snapshot.h"
#include "tests/unit/check.h"
#include "tests/unit/fixture.h"

struct step {
    int (*play)(struct fixture *fixture, struct dictionary *dictionary, const struct step *step);
    const char *name;
    const char *text;             /* a new name, or settings */
    unsigned first, count, width; /* keys, and how many characters each value has */
    enum change change;
};

/* Adds the ids of the files that a version names to a set of `count`, and returns its new size. */
static inline size_t gather_files(const struct manifest_version *version, uint64_t *ids,
                                  size_t count)
{
    for (size_t i = 0; i < version->image_count; i++) {
        size_t at = 0;

        ids[count] = image_file_id(version->images[i].image);
        while (ids[at] != ids[count])
            at++;
        count += at == count && ids[count];
    }
    return count;
}

static inline void assert_no_orphans(const struct fixture *fixture)
{
    size_t count, named = 0;
    uint64_t ids[256];

    fixture_settle(fixture);

    struct manifest *const *manifests =
        folder_store_manifests(catalog_engine(fixture->catalog)->store, &count);

    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < manifests[i]->count; j++)
            named = gather_files(manifests[i]->versions[j], ids, named);
    assert_int_equal(fixture_files(fixture, false), named + 1); /* and the journal */
}

static inline int load_text(struct dictionary *dictionary, enum change change,
                            const char *file_name, struct span text, struct error *error)
{
    struct load_options options = {.change = change, .file_name = file_name};
    CLEANUP(load_freep) struct load *load = NULL;
    int r = load_new(dictionary, &options, &load, error);

    if (r == 0)
        r = load_write(load, text, error);
    return r < 0 ? r : load_commit(load, error);
}

/* Every third key is text, and no two steps give a key the same value. */
static inline int play_load(struct fixture *fixture, struct dictionary *dictionary,
                            const struct step *step)
{
    CLEANUP(buffer_free) struct buffer text = {.data = NULL};
    struct random random = {scramble(step->first + ((uint64_t)step->width << 32)) + step->count};

    buffer_reserve(&text, (size_t)step->count * (step->width + 16));
    for (unsigned key = step->first; key < step->first + step->count && !text.failed; key++) {
        buffer_put(&text, key % 3 || step->text ? SPAN("") : SPAN("k"));
        buffer_put_number(&text, key);
        buffer_put(&text, step->width ? SPAN("\t") : SPAN(""));
        for (uint64_t i = 0, bits = 0; i < step->width; i++, bits >>= 4) {
            bits = i % 16 ? bits : random_next(&random);
            buffer_put_byte(&text, (char)('a' + bits % 16));
        }
        buffer_put_byte(&text, '\n');
    }
    if (text.failed)
        return error_memory(&fixture->error);
    return load_text(dictionary, step->change, "a.noheader.tsv", buffer_span(&text),
                     &fixture->error);
}

static inline int play_schema(struct fixture *fixture, struct dictionary *dictionary,
                              const struct step *step)
{
    return commit_schema(dictionary, span_of(step->text), true, &fixture->error);
}

static inline int play_rename(struct fixture *fixture, struct dictionary *dictionary,
                              const struct step *step)
{
    return catalog_rename(fixture->catalog, dictionary, step->text, true, &fixture->error);
}

static inline int play_chown(struct fixture *fixture, struct dictionary *dictionary,
                             const struct step *step)
{
    return catalog_set_access(fixture->catalog, dictionary, (struct access){step->first, 7, 0750},
                              &fixture->error);
}

static inline int play_drop(struct fixture *fixture, struct dictionary *dictionary,
                            UNUSED const struct step *step)
{
    return catalog_drop(fixture->catalog, dictionary, &fixture->error);
}

static inline int play_roll_back(struct fixture *fixture, struct dictionary *dictionary,
                                 UNUSED const struct step *step)
{
    struct restored restored;

    return history_restore(dictionary, KEPT_PREVIOUS, &restored, &fixture->error);
}

// clang-format off
#define ADD(name, first, count, width) {play_load, name, NULL, first, count, width, CHANGE_ADD}
#define ADD_NUMBERS(name, first, count, width) {play_load, name, "", first, count, width, CHANGE_ADD}
#define REPLACE(name, first, count, width) {play_load, name, NULL, first, count, width, CHANGE_REPLACE}
#define DELETE(name, first, count) {play_load, name, NULL, first, count, 0, CHANGE_DELETE}
#define SCHEMA(of, settings) {.play = play_schema, .name = (of), .text = (settings)}
#define RENAME(from, to) {.play = play_rename, .name = (from), .text = (to)}
#define CHOWN(of, owner) {.play = play_chown, .name = (of), .first = (owner)}
#define ROLL_BACK(which) {.play = play_roll_back, .name = (which)}
#define DROP(which) {.play = play_drop, .name = (which)}
// clang-format on

/* A step on a name that is free makes the dictionary, in the same commit. */
static inline int fixture_play(struct fixture *fixture, const struct step *step)
{
    CLEANUP(dictionary_unrefp)
    struct dictionary *dictionary = catalog_find(fixture->catalog, step->name);
    int r = dictionary ? 0
                       : catalog_draft(fixture->catalog, step->name, (struct access){1, 2, 0700},
                                       &dictionary, &fixture->error);

    return r < 0 ? r : step->play(fixture, dictionary, step);
}

/* Plays steps that must work, with the merges that follow each. */
static inline void fixture_play_all(struct fixture *fixture, const struct step *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_done(fixture_play(fixture, &steps[i]), fixture->error);
        fixture_settle(fixture);
    }
}

static inline uint64_t digest_cell(uint64_t digest, struct cell cell)
{
    if (cell_has_bytes(cell))
        return XXH3_64bits_withSeed(cell.data, cell.size, digest + cell.kind);
    return scramble(scramble(digest + cell.kind) + cell.number);
}

/* Lists the rows and looks each up again. Their order does not count. */
static inline int digest_rows(const struct version *version, uint64_t *digest, struct error *error)
{
    ARENA_ON_STACK(scratch, NULL);
    struct version_cursor cursor = {.version = version};
    struct cell key;
    struct hit hit;
    int r;

    *digest = version->rows;
    while ((r = version_next(&cursor, &key, &hit, 1, &scratch, error)) > 0) {
        uint64_t row = digest_cell(0, key);
        struct probe probe = {.key = key};
        struct hit unused;

        r = version_find(version, &key, 1, &hit, error);
        if (r == 0)
            r = version_lookup(version, &probe, 1, &unused, error); /* uses a range index */
        if (r < 0)
            return r;
        for (size_t slot = 0; hit.shard && slot < version->schema->value_count; slot++)
            row = digest_cell(row, hit_value(&hit, slot, &scratch));
        *digest += hit.shard ? row + hit_mark(&hit) : 0;
    }
    return r < 0 ? r : version_check(version, error);
}

/* Of the rows and the schema. */
static inline int digest_version(struct dictionary *dictionary, uint64_t *digest,
                                 struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(buffer_free) struct buffer schema = {.data = NULL};
    int r = dictionary_pin(dictionary, &version, error);

    *digest = 0;
    if (r == 0)
        r = digest_rows(version, digest, error);
    if (r < 0)
        return r;
    schema_format(version->schema, &schema);
    *digest = XXH3_64bits_withSeed(schema.data, schema.size, *digest);
    return 0;
}

/* Adds the rows of the versions that are kept, in their order. */
static inline int digest_kept(const struct dictionary_state *state, uint64_t *digest,
                              struct error *error)
{
    for (size_t i = 1; state->manifest && i < state->manifest->count; i++) {
        CLEANUP(version_unrefp) struct version *version = NULL;
        uint64_t rows = 0;
        int r =
            history_pin(state->dictionary, state->manifest->versions[i]->number, &version, error)
                ?: digest_rows(version, &rows, error);

        if (r < 0)
            return r;
        *digest = scramble(*digest) + rows;
    }
    return 0;
}

static inline int digest_catalog(struct catalog *catalog, uint64_t *digest, struct error *error)
{
    CLEANUP(dictionary_list_free) struct dictionary_list list = {0};
    int r = catalog_list(catalog, &list);

    *digest = 0;
    for (size_t i = 0; r == 0 && i < list.count; i++) {
        struct dictionary_facts facts = list.states[i].facts;
        uint64_t fields[] = {0,
                             facts.loads,
                             facts.last_load.rows,
                             facts.access.owner,
                             facts.access.group,
                             facts.access.mode,
                             XXH3_64bits(facts.name, strlen(facts.name))};

        r = digest_version(list.states[i].dictionary, &fields[0], error)
                ?: digest_kept(&list.states[i], &fields[0], error);
        *digest = XXH3_64bits_withSeed(fields, sizeof(fields), *digest);
    }
    return r;
}

static inline uint64_t fixture_digest(struct fixture *fixture)
{
    uint64_t digest;

    assert_done(digest_catalog(fixture->catalog, &digest, &fixture->error), fixture->error);
    return digest;
}

/* Sets expected[n], for n from 0 to `count`, to the digest after n steps. */
static inline void script_expect(const struct step *steps, size_t count, uint64_t *expected)
{
    struct fixture fixture;

    fixture_init(&fixture);
    fixture.options.store = NULL;
    assert_done(fixture_reopen(&fixture), fixture.error);
    for (size_t i = 0; i <= count; i++) {
        expected[i] = fixture_digest(&fixture);
        fixture_play_all(&fixture, steps + i, i < count);
    }
    fixture_free(&fixture);
}

static inline int take_snapshot(struct dictionary *dictionary, struct buffer *file,
                                struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct snapshot_writer *writer = NULL;
    int r = dictionary_pin(dictionary, &version, error);

    if (r == 0)
        r = snapshot_writer_new(version, &writer, error);
    if (r == 0)
        r = snapshot_writer_read(writer, 0, snapshot_writer_size(writer), file, error);
    snapshot_writer_free(writer);
    return r;
}

static inline int fixture_set_up(void **state)
{
    static struct fixture fixture;

    fixture_init(&fixture);
    *state = &fixture;
    return 0;
}

static inline int fixture_tear_down(void **state)
{
    fixture_free(*state);
    return 0;
}

/* A test whose state is a fresh fixture. */
#define WITH_STORE(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

/* Opens the fixture's catalog afresh, and plays the steps that follow. */
#define PLAY(fixture, ...)                                      \
    do {                                                        \
        const struct step steps_[] = {__VA_ARGS__};             \
        assert_done(fixture_reopen(fixture), (fixture)->error); \
        fixture_play_all(fixture, steps_, ARRAY_SIZE(steps_));  \
    } while (0)
