#include "fs/tree/figures.h"

#include <inttypes.h>
#include <unistd.h>

#include "fs/base/machine.h"
#include "fs/fuse/mount.h"

const struct figure dictionary_figures[DICTIONARY_FIGURES] = {
    [FIGURE_ROWS] = {"rows", "rows", "Rows in the dictionary.", 0},
    [FIGURE_BYTES] = {"bytes", "bytes", "All that the dictionary holds.", 0},
    [FIGURE_BYTES_PER_ROW] = {"bytes_per_row", .decimals = 2},
    [FIGURE_KEY_BYTES] = {"key_bytes", "key_bytes", "What its keys take.", 0},
    [FIGURE_VALUE_BYTES] = {"value_bytes", "value_bytes", "What its values take.", 0},
    [FIGURE_INDEX_BYTES] = {"index_bytes", "index_bytes", "What it takes to find them.", 0},
    [FIGURE_LOAD_FACTOR] = {"load_factor", "load_factor", "The share of stored rows that are live.",
                            3},
    [FIGURE_VERSION] = {"version", "version", "Grows with each change.", 0},
    [FIGURE_LOOKUPS] = {"lookups", "lookups_total", "Keys looked up since the mount.", 0},
    [FIGURE_MISSES] = {"misses", "misses_total", "Lookups that found no row.", 0},
    [FIGURE_UNPARSED_KEYS] = {"unparsed_keys", "unparsed_keys_total",
                              "Misses of queries whose text could be no key.", 0},
    [FIGURE_LOADS] = {"loads", "loads_total", "Loads that have committed.", 0},
    [FIGURE_FAILED_LOADS] = {"failed_loads", "failed_loads_total",
                             "Loads that have failed since the mount.", 0},
    [FIGURE_LOADING_ROWS] = {"loading_rows", "loading_rows", "Rows read by loads under way.", 0},
    [FIGURE_LAST_LOAD_TIME] = {"last_load_time", "last_load_time_seconds",
                               "Unix time of the last load.", 0},
    [FIGURE_LAST_LOAD_ROWS] = {"last_load_rows", "last_load_rows", "Rows that it read.", 0},
    [FIGURE_LAST_LOAD_DUPLICATES] = {"last_load_duplicates", "last_load_duplicates",
                                     "Rows that repeated a key.", 0},
    [FIGURE_LAST_LOAD_SKIPPED] = {"last_load_skipped", "last_load_skipped",
                                  "Bad rows that it skipped.", 0},
    [FIGURE_LAST_LOAD_SECONDS] = {"last_load_seconds", "last_load_seconds", "How long it took.", 6},
    [FIGURE_LAST_LOAD_SPILLED_BYTES] = {"last_load_spilled_bytes", "last_load_spilled_bytes",
                                        "What it spilled.", 0},
    [FIGURE_DAMAGED] = {"damaged", "damaged", "1 if the store's copy could not be opened.", 0},
    [FIGURE_ID] = {.name = "id"},
    [FIGURE_KEPT_VERSIONS] = {"kept_versions", "kept_versions", "Earlier versions that are kept.",
                              0},
    [FIGURE_KEPT_BYTES] = {"kept_bytes", "kept_bytes", "What only those versions hold.", 0},
};

const struct figure mount_figures[MOUNT_FIGURES] = {
    [FIGURE_PID] = {.name = "pid"},
    [FIGURE_DICTIONARIES] = {"dictionaries", "dictionaries", "Dictionaries in the mount.", 0},
    [FIGURE_ALL_ROWS] = {.name = "rows"},
    [FIGURE_ALL_BYTES] = {.name = "bytes"},
    [FIGURE_SIZE] = {"size", "size_bytes", "The cap on all dictionaries.", 0},
    [FIGURE_WORK_BYTES] = {"work_bytes", "work_bytes", "Working memory in use.", 0},
    [FIGURE_WORK_PEAK_BYTES] = {"work_peak_bytes", "work_peak_bytes",
                                "The most that has been in use.", 0},
    [FIGURE_WORK_MEM] = {"work_mem", "work_mem_bytes", "The cap on working memory.", 0},
    [FIGURE_RSS_BYTES] = {"rss_bytes", "rss_bytes", "The daemon's resident memory.", 0},
    [FIGURE_THREADS] = {"threads", "threads", "Workers for loads and queries.", 0},
    [FIGURE_NODE_BYTES] = {"node_bytes", "node_bytes",
                           "Memory for the names that the kernel has cached.", 0},
};

const struct figure bucket_figures[BUCKET_FIGURES] = {
    [FIGURE_SYNCED_TIME] = {"synced_time", "synced_time_seconds",
                            "Unix time up to which every host's commits have been fetched.", 0},
    [FIGURE_BUCKET_REQUESTS] = {"bucket_requests", "bucket_requests_total",
                                "Requests to the bucket since the mount.", 0},
    [FIGURE_BUCKET_RETRIES] = {"bucket_retries", "bucket_retries_total",
                               "Those that repeated one that failed.", 0},
    [FIGURE_BUCKET_READ_BYTES] = {"bucket_read_bytes", "bucket_read_bytes_total",
                                  "What they received.", 0},
    [FIGURE_BUCKET_WRITTEN_BYTES] = {"bucket_written_bytes", "bucket_written_bytes_total",
                                     "What they sent.", 0},
    [FIGURE_CACHE_SIZE] = {"cache_size", "cache_size_bytes", "The cap on the cache.", 0},
    [FIGURE_CACHE_BYTES] = {"cache_bytes", "cache_bytes", "What the cache holds.", 0},
    [FIGURE_CACHE_PAGED_BYTES] = {"cache_paged_bytes", "cache_paged_bytes",
                                  "The size of the runs that are fetched by the shard.", 0},
    [FIGURE_CACHE_HITS] = {"cache_hits", "cache_hits_total",
                           "Reads of such runs that the cache could serve.", 0},
    [FIGURE_CACHE_MISSES] = {"cache_misses", "cache_misses_total", "Reads that needed the bucket.",
                             0},
    [FIGURE_CACHE_EVICTED_BYTES] = {"cache_evicted_bytes", "cache_evicted_bytes_total",
                                    "What has left the cache to make room.", 0},
};

const struct figure user_figures[USER_FIGURES] = {
    [FIGURE_USER_WRITERS] = {"your_writers", "user_writers",
                             "Files that the user has open for writing.", 0},
    [FIGURE_USER_NAMES] = {"your_names", "user_names", "The user's staged files and answers.", 0},
    [FIGURE_USER_BYTES] = {"your_bytes", "user_bytes",
                           "What the user's files hold in memory and spill files.", 0},
};

static uint64_t unit_of(const struct figure *figure)
{
    uint64_t unit = 1;

    for (unsigned i = 0; i < figure->decimals; i++)
        unit *= 10;
    return unit;
}

static void set_ratio(uint64_t *values, enum dictionary_figure figure, uint64_t over,
                      uint64_t under)
{
    uint128_t scaled = (uint128_t)over * unit_of(&dictionary_figures[figure]);

    values[figure] = under ? (uint64_t)((scaled + under / 2) / under) : 0;
}

static void figures_of_version(const struct version *version, uint64_t *values)
{
    struct version_sizes sizes = version_sizes(version);

    values[FIGURE_ROWS] = version->rows;
    values[FIGURE_BYTES] = sizes.bytes;
    values[FIGURE_KEY_BYTES] = sizes.key_bytes;
    values[FIGURE_VALUE_BYTES] = sizes.value_bytes;
    values[FIGURE_INDEX_BYTES] = sizes.index_bytes;
    values[FIGURE_VERSION] = version->number;
    set_ratio(values, FIGURE_BYTES_PER_ROW, sizes.bytes, version->rows);
    set_ratio(values, FIGURE_LOAD_FACTOR, version->rows, sizes.stored_rows);
}

void figures_of_dictionary(const struct dictionary_state *state,
                           uint64_t values[DICTIONARY_FIGURES])
{
    const struct dictionary_counters *counters = dictionary_counters(state->dictionary);
    const struct dictionary_facts *facts = &state->facts;

    memset(values, 0, DICTIONARY_FIGURES * sizeof(*values));
    if (state->version)
        figures_of_version(state->version, values);
    else
        values[FIGURE_DAMAGED] = 1;
    if (state->manifest) {
        int64_t kept_bytes = manifest_kept_bytes(state->manifest);

        values[FIGURE_KEPT_VERSIONS] = state->manifest->count - 1;
        values[FIGURE_KEPT_BYTES] = (uint64_t)MAX(kept_bytes, 0);
    }

    /* Short enough to be exact in awk. */
    values[FIGURE_ID] = scramble(dictionary_seed(state->dictionary)) >> 24;
    values[FIGURE_MISSES] = counters->misses;
    values[FIGURE_UNPARSED_KEYS] = counters->unparsed_keys;
    values[FIGURE_LOOKUPS] = counters->lookups;
    values[FIGURE_LOADS] = facts->loads;
    values[FIGURE_FAILED_LOADS] = counters->failed_loads;
    values[FIGURE_LOADING_ROWS] = counters->loading_rows;
    values[FIGURE_LAST_LOAD_TIME] = facts->last_load.time;
    values[FIGURE_LAST_LOAD_ROWS] = facts->last_load.rows;
    values[FIGURE_LAST_LOAD_DUPLICATES] = facts->last_load.duplicates;
    values[FIGURE_LAST_LOAD_SKIPPED] = facts->last_load.skipped;
    values[FIGURE_LAST_LOAD_SPILLED_BYTES] = facts->last_load.spilled_bytes;
    set_ratio(values, FIGURE_LAST_LOAD_SECONDS, facts->last_load.nanoseconds, SECOND);
}

void figures_of_mount(struct mount *mount, const struct dictionary_list *readable,
                      uint64_t values[MOUNT_FIGURES])
{
    values[FIGURE_ALL_ROWS] = values[FIGURE_ALL_BYTES] = 0;
    for (size_t i = 0; i < readable->count; i++) {
        uint64_t of_dictionary[DICTIONARY_FIGURES];

        figures_of_dictionary(&readable->states[i], of_dictionary);
        values[FIGURE_ALL_ROWS] += of_dictionary[FIGURE_ROWS];
        values[FIGURE_ALL_BYTES] += of_dictionary[FIGURE_BYTES] + of_dictionary[FIGURE_KEPT_BYTES];
    }
    values[FIGURE_PID] = (uint64_t)getpid();
    values[FIGURE_DICTIONARIES] = readable->count;
    values[FIGURE_SIZE] = mount->options->size;
    values[FIGURE_WORK_BYTES] = mount->engine->work.used;
    values[FIGURE_WORK_PEAK_BYTES] = mount->engine->work.peak;
    values[FIGURE_WORK_MEM] = mount->options->work_mem;
    values[FIGURE_RSS_BYTES] = machine_resident_bytes();
    values[FIGURE_THREADS] = mount->options->threads;
    values[FIGURE_NODE_BYTES] = mount->nodes.bytes;
}

size_t figures_of_bucket(struct mount *mount, uint64_t values[BUCKET_FIGURES])
{
    struct store *store = mount->engine->store;

    if (!store->ops->traffic)
        return 0;

    struct store_traffic traffic = store->ops->traffic(store);

    values[FIGURE_SYNCED_TIME] = traffic.synced_time / SECOND;
    values[FIGURE_BUCKET_REQUESTS] = traffic.requests;
    values[FIGURE_BUCKET_RETRIES] = traffic.retries;
    values[FIGURE_BUCKET_READ_BYTES] = traffic.read_bytes;
    values[FIGURE_BUCKET_WRITTEN_BYTES] = traffic.written_bytes;
    values[FIGURE_CACHE_SIZE] = traffic.cache_size;
    values[FIGURE_CACHE_BYTES] = traffic.cache_bytes;
    values[FIGURE_CACHE_PAGED_BYTES] = traffic.paged_bytes;
    values[FIGURE_CACHE_HITS] = traffic.cache_hits;
    values[FIGURE_CACHE_MISSES] = traffic.cache_misses;
    values[FIGURE_CACHE_EVICTED_BYTES] = traffic.cache_evicted_bytes;
    return BUCKET_FIGURES;
}

void figures_of_user(const struct usage *usage, uint64_t values[USER_FIGURES])
{
    values[FIGURE_USER_WRITERS] = usage->held[QUOTA_WRITERS];
    values[FIGURE_USER_NAMES] = usage->held[QUOTA_NAMES];
    values[FIGURE_USER_BYTES] = usage->held[QUOTA_BYTES] + usage->held[QUOTA_TEXT];
}

void figure_put(const struct figure *figure, uint64_t value, struct buffer *out)
{
    uint64_t unit = unit_of(figure);

    buffer_put_byte(out, ' ');
    buffer_put_number(out, value / unit);
    if (figure->decimals)
        buffer_printf(out, ".%0*" PRIu64, (int)figure->decimals, value % unit);
    buffer_put_byte(out, '\n');
}
