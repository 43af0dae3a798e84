#include "tests/mount/drivers/ledger.h"

#include "tests/mount/drivers/spawner.h"

#define SCHEMA "columns key value\nheader no\ndelimiter tab\n"

/* Writes of one key and half of all lookups go to so few keys that they meet in the caches. */
#define HOT_KEYS 8

#define LOOKUPS_IN_A_ROW 4

/* Stands for the step that wrote a row, where there is no row. */
#define ABSENT UINT64_MAX

struct step {
    const struct change *change;
    uint64_t number;
    uint64_t first, stride; /* the keys that it is about */
};

enum reach {
    REACH_ALL,
    REACH_SOME,
    REACH_ONE,
};

enum effect {
    EFFECT_REPLACE,
    EFFECT_SET,
    EFFECT_DELETE,
    EFFECT_NONE,
};

struct change {
    enum reach reach;
    enum effect effect;
    void (*make)(const struct ledger *ledger, struct step step);
};

/* What a reader was told: for each of some keys, the step that wrote its row. */
struct sighting {
    uint64_t key, writer;
};

static struct step step_of(const struct ledger *ledger, uint64_t number);

/* The step that wrote the row that `key` has after step `number`. */
static uint64_t writer_of(const struct ledger *ledger, uint64_t number, uint64_t key)
{
    for (;; number--) {
        struct step step = step_of(ledger, number);
        enum effect effect = step.change->effect;

        if (effect == EFFECT_REPLACE)
            return scramble(number * ledger->keys + key) % 4 ? number : ABSENT;
        if (effect != EFFECT_NONE && key % step.stride == step.first)
            return effect == EFFECT_SET ? number : ABSENT;
    }
}

/* Odd keys are text and even ones integers, which the engine keeps apart. */
static const char *prefix_of(uint64_t key)
{
    return key % 2 ? "k" : "";
}

static const char *path_of(char *room, const struct ledger *ledger, uint64_t key)
{
    return path_format(room, "%s/keys/%s%" PRIu64, ledger->name, prefix_of(key), key);
}

static void put_key(struct buffer *out, uint64_t key, char after)
{
    buffer_put(out, span_of(prefix_of(key)));
    buffer_put_number(out, key);
    buffer_put_byte(out, after);
}

/* A value names its step, and its tail ties it to its key and varies its length. */
static void put_value(struct buffer *out, uint64_t key, uint64_t writer)
{
    uint64_t tail = scramble(writer * GOLDEN_RATIO + key);

    buffer_put_number(out, writer);
    buffer_put_byte(out, ':');
    buffer_put_number(out, tail >> tail % 64);
    buffer_put_byte(out, '\n');
}

static struct span rows_of(const struct ledger *ledger, struct step step, struct buffer *out)
{
    for (uint64_t key = step.first; key < ledger->keys; key += step.stride) {
        if (writer_of(ledger, step.number, key) == step.number) {
            put_key(out, key, '\t');
            put_value(out, key, step.number);
        }
    }
    return buffer_span(out);
}

static const char *folder_of(struct step step)
{
    return step.change->effect == EFFECT_REPLACE ? "replace" : "load";
}

static void load_directly(const struct ledger *ledger, struct step step)
{
    TEXT(rows);

    must_write(PATH("%s/%s/rows.tsv", ledger->name, folder_of(step)), rows_of(ledger, step, &rows));
}

static void load_staged(const struct ledger *ledger, struct step step)
{
    TEXT(rows);

    must_stage(ledger->name, folder_of(step), rows_of(ledger, step, &rows));
    must_commit(ledger->name, folder_of(step));
}

static void swap(const struct ledger *ledger, struct step step)
{
    const char *next = PATH("%s-next", ledger->name);
    TEXT(rows);

    if (!ledger->swapped) {
        load_directly(ledger, step);
        return;
    }
    must_create(next, SCHEMA);
    must_write(PATH("%s/rows.tsv", next), rows_of(ledger, step, &rows));
    must_rename(next, ledger->name);
}

static void delete_some(const struct ledger *ledger, struct step step)
{
    TEXT(keys);

    for (uint64_t key = step.first; key < ledger->keys; key += step.stride)
        put_key(&keys, key, '\n');
    must_write(PATH("%s/delete/keys.tsv", ledger->name), buffer_span(&keys));
}

static void write_one(const struct ledger *ledger, struct step step)
{
    char path[PATH_MAX];
    TEXT(value);

    put_value(&value, step.first, step.number);
    must_write(path_of(path, ledger, step.first), buffer_span(&value));
}

static void save_one(const struct ledger *ledger, struct step step)
{
    char path[PATH_MAX];
    TEXT(value);

    put_value(&value, step.first, step.number);
    must_save(path_of(path, ledger, step.first), buffer_span(&value));
}

static void remove_one(const struct ledger *ledger, struct step step)
{
    char path[PATH_MAX];

    if (writer_of(ledger, step.number - 1, step.first) != ABSENT)
        must_remove(path_of(path, ledger, step.first));
}

static void load_badly(const struct ledger *ledger, struct step step)
{
    TEXT(rows);

    for (uint64_t key = step.first; key < ledger->keys; key += step.stride) {
        put_key(&rows, key, '\t');
        buffer_put(&rows, SPAN("never committed\n"));
    }
    buffer_put(&rows, SPAN("one\tcell\ttoo many\n"));
    must_refuse(PATH("%s/load/bad.tsv", ledger->name), buffer_span(&rows), EBADMSG);
}

static void be_killed(const struct ledger *ledger, struct step step)
{
    TEXT(rows);

    put_key(&rows, step.first, '\t');
    buffer_put(&rows, SPAN("never committed\n"));
    write_and_be_killed(PATH("%s/replace/killed.tsv", ledger->name), buffer_span(&rows));
}

/* The first is that of step 0. Those that add a run come often, so that runs pile up and merge. */
static const struct change changes[] = {
    {REACH_ALL, EFFECT_REPLACE, load_directly}, {REACH_ALL, EFFECT_REPLACE, load_staged},
    {REACH_ALL, EFFECT_REPLACE, swap},          {REACH_SOME, EFFECT_SET, load_directly},
    {REACH_SOME, EFFECT_SET, load_directly},    {REACH_SOME, EFFECT_SET, load_directly},
    {REACH_SOME, EFFECT_SET, load_staged},      {REACH_SOME, EFFECT_SET, load_staged},
    {REACH_SOME, EFFECT_DELETE, delete_some},   {REACH_SOME, EFFECT_DELETE, delete_some},
    {REACH_SOME, EFFECT_NONE, load_badly},      {REACH_ONE, EFFECT_SET, write_one},
    {REACH_ONE, EFFECT_SET, write_one},         {REACH_ONE, EFFECT_SET, write_one},
    {REACH_ONE, EFFECT_DELETE, remove_one},     {REACH_ONE, EFFECT_DELETE, remove_one},
    {REACH_ONE, EFFECT_SET, save_one},          {REACH_ONE, EFFECT_NONE, be_killed},
};

static struct step step_of(const struct ledger *ledger, uint64_t number)
{
    struct random random = {scramble(ledger->seed + number)};
    const struct change *change = &changes[number ? random_below(&random, ARRAY_SIZE(changes)) : 0];
    uint64_t stride = 1 + random_magnitude(&random, 6);

    if (change->reach == REACH_ALL)
        return (struct step){change, number, 0, 1};
    if (change->reach == REACH_ONE)
        return (struct step){change, number, random_below(&random, HOT_KEYS), ledger->keys};
    return (struct step){change, number, random_below(&random, stride), stride};
}

void ledger_create(const struct ledger *ledger)
{
    must_create(ledger->name, SCHEMA);
    load_directly(ledger, step_of(ledger, 0));
}

void ledger_advance(struct ledger *ledger)
{
    struct step step = step_of(ledger, ++ledger->begun);

    step.change->make(ledger, step);
    ledger->ended = step.number;
}

/* The step that a value names. Ends the driver if no step gives the key that value. */
static uint64_t writer_in(const struct ledger *ledger, uint64_t key, struct span value)
{
    uint64_t writer = value.size ? strtoull(value.data, NULL, 10) : 0;
    TEXT(expected);

    put_value(&expected, key, writer);
    if (!span_equal(value, buffer_span(&expected)))
        errx(1, "%s: key %" PRIu64 " has the value '%.*s'", ledger->name, key, (int)value.size,
             value.data);
    return writer;
}

/* The first step from `oldest` on that explains all the sightings. There must be one. */
static uint64_t explain(const struct ledger *ledger, const char *question, uint64_t oldest,
                        const struct sighting *sightings, size_t count)
{
    uint64_t newest = ledger->begun;
    size_t best = 0;

    for (uint64_t number = oldest; number <= newest; number++) {
        size_t i = 0;

        while (i < count && writer_of(ledger, number, sightings[i].key) == sightings[i].writer)
            i++;
        if (i == count)
            return number;
        best = MAX(best, i);
    }
    errx(1,
         "%s: %s fits none of the steps %" PRIu64 " to %" PRIu64 " (%" PRIu64
         " has ended): key %" PRIu64 " has the row of step %" PRId64 ", where -1 is none",
         ledger->name, question, oldest, newest, ledger->ended, sightings[best].key,
         (int64_t)sightings[best].writer);
}

/* The kernel starts a call again after one swap, but not after a second. One must never show. */
static bool lost_to_two_swaps(const struct ledger *ledger, uint64_t oldest, int r)
{
    unsigned swaps = 0;

    if (r != -ESTALE || !ledger->swapped)
        return false;
    for (uint64_t number = oldest + 1; number <= ledger->begun; number++)
        swaps += step_of(ledger, number).change->make == swap;
    return swaps >= 2;
}

/* False if there is no such file, which only a key may be. */
static bool ledger_read(const struct ledger *ledger, const char *path, struct buffer *content)
{
    for (;;) {
        uint64_t oldest = ledger->ended;
        int r = file_read(path, content);

        if (r == -ENOENT && strstr(path, "/keys/"))
            return false;
        if (!lost_to_two_swaps(ledger, oldest, r)) {
            must(r, "read", path);
            return true;
        }
    }
}

static uint64_t pick_key(const struct ledger *ledger, struct random *random)
{
    return random_below(random, random_below(random, 2) ? HOT_KEYS : ledger->keys);
}

/* Who has seen one row of a load must see its other rows too, even before the load has ended. */
void ledger_check_lookups(const struct ledger *ledger, struct random *random)
{
    uint64_t seen = 0;
    char path[PATH_MAX];
    TEXT(value);

    for (unsigned i = 0; i < LOOKUPS_IN_A_ROW; i++) {
        struct sighting sighting = {pick_key(ledger, random), ABSENT};
        uint64_t ended = ledger->ended;

        if (ledger_read(ledger, path_of(path, ledger, sighting.key), &value))
            sighting.writer = writer_in(ledger, sighting.key, buffer_span(&value));
        seen = explain(ledger, "a lookup", MAX(seen, ended), &sighting, 1);
    }
}

/* A line of an answer or an export. */
static struct sighting sighting_in(const struct ledger *ledger, struct span line)
{
    char *tab;
    uint64_t key = strtoull(line.data + (line.data[0] == 'k'), &tab, 10);

    if (*tab != '\t' || key >= ledger->keys)
        errx(1, "%s: a line reads '%.*s'", ledger->name, (int)line.size, line.data);

    struct span value = span_from(line, (size_t)(tab + 1 - line.data));

    return (struct sighting){key, span_equal(value, SPAN("\n")) ? ABSENT
                                                                : writer_in(ledger, key, value)};
}

void ledger_check_query(const struct ledger *ledger, struct random *random)
{
    const char *path = PATH("%s/query/%" PRIx64, ledger->name, random_next(random));
    size_t count = 1 + random_magnitude(random, 17);
    CLEANUP(freep) struct sighting *sightings = must_allocate(count, sizeof(*sightings));
    TEXT(text);

    for (size_t i = 0; i < count; i++) {
        sightings[i].key = pick_key(ledger, random);
        put_key(&text, sightings[i].key, '\n');
    }

    uint64_t oldest = ledger->ended;
    int r = file_write(path, buffer_span(&text));

    if (r == 0)
        r = file_read(path, &text);

    /* An answer goes with its dictionary. */
    if (r == -ENOENT && ledger->swapped && ledger->begun > oldest)
        return;
    if (lost_to_two_swaps(ledger, oldest, r))
        return;
    must(r, "ask", path);
    if (remove(path) < 0 && !(errno == ENOENT && ledger->swapped) &&
        !lost_to_two_swaps(ledger, oldest, -errno))
        err(1, "cannot remove %s", path);

    struct span rest = buffer_span(&text);

    for (size_t i = 0; i < count; i++) {
        struct sighting sighting = sighting_in(ledger, line_take(&rest));

        if (sighting.key != sightings[i].key)
            errx(1, "%s: line %zu answers another key", path, i + 1);
        sightings[i] = sighting;
    }
    if (rest.size > 0)
        errx(1, "%s has more lines than its question", path);
    explain(ledger, "a query", oldest, sightings, count);
}

void ledger_check_export(const struct ledger *ledger, UNUSED struct random *random)
{
    CLEANUP(freep) struct sighting *sightings = must_allocate(ledger->keys, sizeof(*sightings));
    uint64_t oldest = ledger->ended;
    TEXT(text);

    ledger_read(ledger, PATH("%s/export/rows.tsv", ledger->name), &text);
    for (uint64_t key = 0; key < ledger->keys; key++)
        sightings[key] = (struct sighting){key, ABSENT};
    for (struct span rest = buffer_span(&text); rest.size > 0;) {
        struct sighting sighting = sighting_in(ledger, line_take(&rest));

        if (sighting.writer == ABSENT || sightings[sighting.key].writer != ABSENT)
            errx(1, "%s: an export has a spare row for key %" PRIu64, ledger->name, sighting.key);
        sightings[sighting.key] = sighting;
    }
    explain(ledger, "an export", oldest, sightings, ledger->keys);
}

void ledger_check_rows(const struct ledger *ledger, UNUSED struct random *random)
{
    uint64_t oldest = ledger->ended;
    TEXT(stats);

    ledger_read(ledger, PATH("%s/stats", ledger->name), &stats);

    uint64_t rows = rows_in(buffer_span(&stats)), newest = ledger->begun;

    for (uint64_t number = oldest; number <= newest; number++) {
        uint64_t expected = 0;

        for (uint64_t key = 0; key < ledger->keys; key++)
            expected += writer_of(ledger, number, key) != ABSENT;
        if (rows == expected)
            return;
    }
    errx(1, "%s: none of the steps %" PRIu64 " to %" PRIu64 " has %" PRIu64 " rows", ledger->name,
         oldest, newest, rows);
}
