/* Loads and reads a dictionary through dict/ alone: no text to parse, and no FUSE. */
#include <unistd.h>

#include "dict/build/record.h"
#include "dict/catalog/catalog.h"
#include "dict/catalog/commit.h"
#include "dict/shard/address.h"
#include "tests/bench/tools/tool.h"

#define USAGE                                                                    \
    "usage: shards [OPTION...] ROWS LOOKUPS\n"                                   \
    "  -t THREADS  for the load; lookups always take one\n"                      \
    "  -m BYTES    work_mem\n"                                                   \
    "  -f BITS     cut the load into 2^BITS partitions\n"                        \
    "  -s KEYS     sum the rows over this many keys\n"                           \
    "  -c          use the dictionary's seed to give every key one address\n"    \
    "  -i          do a round for each line of stdin that says hits or misses\n" \
    "  -r ROUNDS   of lookups"

#define LOAD_BLOCK 8192
#define LOOKUP_BLOCK SEARCH_KEYS

struct trial {
    struct engine_options options;
    uint64_t rows, lookups, rounds;
    uint64_t summed_keys;
    bool collide, interactive;
    uint64_t seed;
};

static struct error error;

static void check(int status)
{
    if (status < 0)
        errx(1, "%s", error.message);
}

static struct cell trial_key(const struct trial *trial, uint64_t row)
{
    struct spread spread = {.seed = trial->seed, .region.depth = ADDRESS_BITS};

    if (!trial->collide)
        return cell_number(sample_key(row));

    /* An odd multiplier keeps the remainders distinct. */
    uint64_t remainder = row * GOLDEN_RATIO & UINT64_MAX >> (ADDRESS_BITS - 1);

    return cell_number(number_at(&spread, (struct place){.remainder = remainder}));
}

static void add_rows(const struct trial *trial, const struct schema *schema, struct batch *batch)
{
    CLEANUP(buffer_free) struct buffer records = {0};

    for (uint64_t row = 0; row < trial->rows;) {
        for (uint64_t end = MIN(row + LOAD_BLOCK, trial->rows); row < end; row++) {
            uint64_t key_row = trial->summed_keys ? sample_below(row, trial->summed_keys) : row;
            struct cell value = cell_number(sample_value(row));

            record_append(&records, trial_key(trial, key_row), 0, 0, &value, 1);
        }
        if (buffer_status(&records) < 0)
            errx(1, "no memory");
        check(batch_add(batch, schema, buffer_span(&records), &error));
        buffer_clear(&records);
    }
}

static void measure_load(const struct trial *trial, struct dictionary *dictionary)
{
    struct span settings = trial->summed_keys ? SPAN("columns k v\ntype v uint64\nmerge v sum\n")
                                              : SPAN("columns k v\n");
    CLEANUP(version_unrefp) struct version *empty = NULL;
    struct grant grant = GRANT(&dictionary_engine(dictionary)->work);
    struct batch *batch;

    check(commit_schema(dictionary, settings, false, &error));
    check(dictionary_pin(dictionary, &empty, &error));

    struct commit commit = {dictionary, .schema = empty->schema, .started = clock_now()};

    check(commit_new_batch(dictionary, CHANGE_ADD, ORIGIN_FILE, &grant, &batch, &error));
    add_rows(trial, empty->schema, batch);
    commit.batch = batch;
    check(commit_publish(&commit, &error));
    batch_free(batch);
    grant_return_share(&grant);
    tool_print_rate("load", trial->rows, commit.started);
}

static void measure_lookups(const struct trial *trial, const struct version *version,
                            const char *name, uint64_t hit_percent)
{
    CLEANUP(freep) struct cell *keys = tool_array(trial->lookups, sizeof(*keys));
    struct hit hits[LOOKUP_BLOCK];
    struct cell values[LOOKUP_BLOCK];

    for (size_t i = 0; i < trial->lookups; i++)
        keys[i] = trial_key(trial, sample_lookup(i, trial->rows, hit_percent));
    for (uint64_t round = 0; round < trial->rounds; round++) {
        uint64_t started = clock_now(), sum = 0;

        for (size_t done = 0; done < trial->lookups; done += LOOKUP_BLOCK) {
            size_t count = MIN(LOOKUP_BLOCK, trial->lookups - done);

            check(version_find(version, keys + done, count, hits, &error));
            hits_values(hits, count, 0, values, 1, NULL);
            for (size_t i = 0; i < count; i++)
                sum += hits[i].shard ? values[i].number : 0;
        }
        tool_print_rate(name, trial->lookups, started);
        printf("%s_sum %" PRIu64 "\n", name, sum);
    }
}

static void measure(struct trial *trial, struct catalog *catalog)
{
    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = NULL;
    CLEANUP(version_unrefp) struct version *version = NULL;

    check(catalog_create(catalog, "trial", (struct access){0}, &dictionary, &error));
    trial->seed = dictionary_seed(dictionary);
    measure_load(trial, dictionary);
    check(dictionary_pin(dictionary, &version, &error));
    tool_print_size(version_sizes(version).bytes, version->rows);
    printf("rows %" PRIu64 "\n", version->rows);
    if (trial->interactive) {
        for (char kind[8]; fflush(stdout) == 0 && scanf("%7s", kind) == 1;)
            measure_lookups(trial, version, kind, strcmp(kind, "hits") == 0 ? 100 : 0);
    } else if (trial->lookups) {
        measure_lookups(trial, version, "hits", 100);
        measure_lookups(trial, version, "misses", 0);
    }
}

static struct trial trial_parse(int argc, char **argv)
{
    struct trial trial = {
        .options = {.size = SIZE_MAX / 2,
                    .work_mem = 3072 * MIB,
                    .max_load_factor = 0.9,
                    .threads = 1},
        .rounds = 1,
    };

    for (int option; (option = getopt(argc, argv, "t:m:f:s:cir:")) != -1;) {
        if (option == 't')
            trial.options.threads = (unsigned)tool_number(optarg);
        else if (option == 'm')
            trial.options.work_mem = tool_number(optarg);
        else if (option == 'f')
            trial.options.fan_out_bits = (unsigned)tool_number(optarg);
        else if (option == 's')
            trial.summed_keys = tool_number(optarg);
        else if (option == 'c')
            trial.collide = true;
        else if (option == 'i')
            trial.interactive = true;
        else if (option == 'r')
            trial.rounds = tool_number(optarg);
        else
            errx(2, USAGE);
    }
    if (argc - optind != 2)
        errx(2, USAGE);
    trial.rows = tool_number(argv[optind]);
    trial.lookups = tool_number(argv[optind + 1]);
    return trial;
}

int main(int argc, char **argv)
{
    struct trial trial = trial_parse(argc, argv);
    struct catalog *catalog;

    check(catalog_open(&trial.options, &catalog, &error));
    measure(&trial, catalog);
    catalog_close(catalog);
    return 0;
}
