/*
 * readers MOUNT SEED SECONDS store|memory: threads of several processes read through the library,
 * while the first process changes the dictionary step by step.
 *
 * The state after each step is recorded before the step is taken. What a call returns must be true
 * of one state, no older than the last step that had returned and no newer than the last begun.
 *
 * To have the daemon stopped or started, it prints kill, unmount or restart, and waits for a line.
 */
#include <dictfs.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/mount/drivers/driver.h"

#define PROCESSES 2
#define THREADS 2
#define MOST_STEPS 100000

/*
 * Keys change in groups. A single group has one key, for writes by path. A bulk group has enough
 * for its runs to be mapped rather than copied.
 */
#define SINGLE_GROUPS 12
#define GROUPS 16
#define BULK_KEYS 3000

#define TEXT_SIZE 64

struct state {
    int failure;             /* that every call gives, or 0 */
    uint32_t stamps[GROUPS]; /* the step that last wrote each group, or 0 if it is absent */
};

static struct shared {
    _Atomic uint32_t begun, done; /* steps */
    _Atomic uint64_t checks;
    _Atomic bool over;
    struct state states[MOST_STEPS];
} * shared;

static const char *mount, *folder;
static dictfs *dictionary;

static uint32_t keys_in(uint32_t group)
{
    return group < SINGLE_GROUPS ? 1 : BULK_KEYS;
}

static const char *key_text(char text[TEXT_SIZE], uint32_t group, uint32_t member)
{
    snprintf(text, TEXT_SIZE, "%u-%u", group, member);
    return text;
}

static const char *value_text(char text[TEXT_SIZE], uint32_t stamp, const char *key)
{
    uint64_t noise = stamp;

    for (const char *at = key; *at; at++)
        noise = scramble(noise + (uint8_t)*at);
    snprintf(text, TEXT_SIZE, "%u-%016" PRIx64 "%016" PRIx64, stamp, noise, scramble(noise));
    return text;
}

/*
 * The readers.
 */

/* What one call has shown. */
struct sighting {
    struct state state;
    bool seen[GROUPS];
    bool counted;
    uint64_t rows;
};

static void see(struct sighting *sighting, const char *key, dictfs_row *row)
{
    uint32_t group = (uint32_t)strtoul(key, NULL, 10), stamp = 0;
    const char *value;
    char right[TEXT_SIZE];

    if (dictfs_found(row)) {
        if (dictfs_value(row, &value, NULL) < 0)
            errx(1, "%s: %s", key, dictfs_error());
        stamp = (uint32_t)strtoul(value, NULL, 10);
        if (strcmp(value, value_text(right, stamp, key)) != 0)
            errx(1, "wrong: %s has %s", key, value);
    }
    if (sighting->seen[group] && sighting->state.stamps[group] != stamp)
        errx(1, "torn: %s is of step %u, and others of its group of step %u", key, stamp,
             sighting->state.stamps[group]);
    sighting->seen[group] = true;
    sighting->state.stamps[group] = stamp;
}

static int get_from(dictfs *handle, struct random *random, struct sighting *sighting,
                    dictfs_row **row)
{
    uint32_t group = (uint32_t)random_below(random, GROUPS);
    char key[TEXT_SIZE];

    key_text(key, group, (uint32_t)random_below(random, keys_in(group)));

    int r = dictfs_get(handle, key, strlen(key), row);

    if (r >= 0)
        see(sighting, key, *row);
    return r;
}

static int get_one(struct random *random, struct sighting *sighting, dictfs_row **row)
{
    return get_from(dictionary, random, sighting, row);
}

static int get_many(struct random *random, struct sighting *sighting, dictfs_row **row)
{
    char texts[2 * GROUPS][TEXT_SIZE];
    const char *keys[2 * GROUPS];

    for (uint32_t i = 0; i < 2 * GROUPS; i++)
        keys[i] = key_text(texts[i], i / 2, (uint32_t)random_below(random, keys_in(i / 2)));

    int r = dictfs_get_many(dictionary, keys, NULL, 1, ARRAY_SIZE(keys), row);

    for (size_t i = 0; r >= 0 && i < ARRAY_SIZE(keys); i++) {
        if (dictfs_next(*row) != 1)
            errx(1, "a batch has too few results");
        see(sighting, keys[i], *row);
    }
    return r;
}

/* Pauses between lookups, so that the pinned version is outdated meanwhile. */
static int get_pinned(struct random *random, struct sighting *sighting, dictfs_row **row)
{
    dictfs *pinned;
    int r = dictfs_pin(dictionary, &pinned);

    if (r < 0)
        return r;
    for (int i = 0; i < GROUPS; i++) {
        usleep(100);
        if (get_from(pinned, random, sighting, row) < 0)
            errx(1, "a pinned lookup failed: %s", dictfs_error());
    }
    sighting->counted = dictfs_count(pinned, &sighting->rows) == 0;
    dictfs_close(pinned);
    return 0;
}

static int scan(UNUSED struct random *random, struct sighting *sighting, dictfs_row **row)
{
    int r = dictfs_scan(dictionary, row);
    const char *key;

    if (r < 0)
        return r;
    for (; (r = dictfs_next(*row)) > 0 && (r = dictfs_text(*row, 0, &key, NULL)) > 0;
         sighting->rows++)
        see(sighting, key, *row);
    if (r < 0)
        errx(1, "a scan failed: %s", dictfs_error());
    sighting->counted = true;
    return 0;
}

static bool is_true_of(const struct sighting *sighting, const struct state *state)
{
    uint64_t rows = 0;

    for (uint32_t group = 0; group < GROUPS; group++) {
        if (sighting->seen[group] && sighting->state.stamps[group] != state->stamps[group])
            return false;
        rows += state->stamps[group] ? keys_in(group) : 0;
    }
    return sighting->state.failure == state->failure &&
           (!sighting->counted || sighting->rows == rows);
}

static void judge(const struct sighting *sighting, uint32_t first, uint32_t last)
{
    for (uint32_t step = first; step <= last; step++)
        if (is_true_of(sighting, &shared->states[step]))
            return;
    for (uint32_t group = 0; group < GROUPS; group++)
        if (sighting->seen[group])
            warnx("group %u is of step %u; it was of %u, then %u", group,
                  sighting->state.stamps[group], shared->states[first].stamps[group],
                  shared->states[last].stamps[group]);
    errx(1, "this (%s) is true of no state from %u (%s) to %u (%s)",
         sighting->state.failure ? dictfs_error() : "success", first,
         strerror(-shared->states[first].failure), last, strerror(-shared->states[last].failure));
}

static void *read_on(void *context)
{
    dictfs_row *row = NULL;

    for (struct random *random = context; !shared->over; shared->checks++) {
        struct sighting sighting = {0};
        uint64_t choice = random_below(random, 1000);
        uint32_t first = shared->done;
        int r = (choice < 1     ? scan
                 : choice < 10  ? get_pinned
                 : choice < 300 ? get_many
                                : get_one)(random, &sighting, &row);

        sighting.state.failure = MIN(r, 0);
        judge(&sighting, first, shared->begun);

        /* The daemon and the writer need the same few cores. */
        if (choice % 8 == 0)
            usleep(50);
    }
    dictfs_row_free(row);
    return NULL;
}

/* The child reads through its parent's handle. */
static pid_t start_readers(uint64_t seed)
{
    pthread_t threads[THREADS];
    struct random randoms[THREADS];
    pid_t child = fork();

    if (child < 0)
        err(1, "fork");
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t i = 0; i < THREADS; i++) {
        randoms[i].state = scramble(seed + i);
        must(-pthread_create(&threads[i], NULL, read_on, &randoms[i]), "start", "a thread");
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    dictfs_close(dictionary);
    exit(0);
}

/*
 * The writer.
 */

static struct random dice;
static bool has_store;

/* Returns the next state, which is the current one until it is changed. */
static struct state *plan_step(void)
{
    shared->states[shared->done + 1] = shared->states[shared->done];
    return &shared->states[shared->done + 1];
}

static void begin_step(void)
{
    shared->begun++;
}

/* Often waits for some checks, since only those between two steps are sure to notice staleness. */
static void end_step(void)
{
    uint64_t enough = shared->checks + (random_below(&dice, 2) ? 20 : 0);
    uint64_t deadline = seconds_ahead(20);

    shared->done++;
    while (shared->checks < enough) {
        if (waitpid(-1, NULL, WNOHANG) != 0 || clock_now() > deadline)
            errx(1, "a reader has failed or hangs, at step %u", shared->done);
        usleep(50);
    }
}

/* Writes a file of the groups in `chosen`: their rows as of `state`, or only their keys. */
static void write_groups(const char *path, uint64_t chosen, const struct state *state)
{
    char key[TEXT_SIZE], value[TEXT_SIZE];
    CLEANUP(freep) char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    for (uint32_t group = 0; group < GROUPS; group++) {
        for (uint32_t i = 0; chosen >> group & 1 && i < keys_in(group); i++) {
            fputs(key_text(key, group, i), out);
            if (state)
                fprintf(out, "\t%s", value_text(value, state->stamps[group], key));
            fputc('\n', out);
        }
    }
    fclose(out);
    must_write(path, (struct span){text, size});
}

/* Gives some groups this stamp, and returns which. */
static uint64_t stamp_some(struct state *state, uint32_t stamp)
{
    uint64_t chosen = random_next(&dice);

    chosen = (chosen & chosen >> GROUPS) | 1 << random_below(&dice, GROUPS);
    for (uint32_t group = 0; group < GROUPS; group++)
        if (chosen >> group & 1)
            state->stamps[group] = stamp;
    return chosen;
}

static void change_key(void)
{
    struct state *state = plan_step();
    uint32_t group = (uint32_t)random_below(&dice, SINGLE_GROUPS);
    char key[TEXT_SIZE], value[TEXT_SIZE];
    const char *path = PATH("%s/keys/%s", folder, key_text(key, group, 0));
    bool removes = state->stamps[group] && random_below(&dice, 4) == 0;

    state->stamps[group] = removes ? 0 : shared->done + 1;
    begin_step();
    if (removes)
        must_remove(path);
    else
        must_write(path, span_of(value_text(value, state->stamps[group], key)));
    end_step();
}

static void load_or_delete(void)
{
    struct state *state = plan_step();
    bool deletes = random_below(&dice, 4) == 0;
    uint64_t chosen = stamp_some(state, deletes ? 0 : shared->done + 1);

    begin_step();
    write_groups(PATH("%s/%s/rows.noheader.tsv", folder, deletes ? "delete" : "load"), chosen,
                 deletes ? NULL : state);
    end_step();
}

/* Plans a state of only new rows, and returns their groups. */
static uint64_t plan_afresh(struct state **state)
{
    *state = plan_step();
    **state = (struct state){0};
    return stamp_some(*state, shared->done + 1);
}

static void replace(void)
{
    struct state *state;
    uint64_t chosen = plan_afresh(&state);

    begin_step();
    write_groups(PATH("%s/replace/rows.noheader.tsv", folder), chosen, state);
    end_step();
}

static void rename_onto(void)
{
    const char *next = PATH("%s/next", mount);
    struct state *state;
    uint64_t chosen = plan_afresh(&state);

    must_create(next, "columns key value\n");
    write_groups(PATH("%s/load/rows.noheader.tsv", next), chosen, state);
    begin_step();
    must_rename(next, folder);
    end_step();
}

static void drop(void)
{
    const char *aside = PATH("%s/aside", mount);
    bool renames = random_below(&dice, 2);

    plan_step()->failure = -ENOENT;
    begin_step();
    if (renames)
        must_rename(folder, aside);
    else
        must_remove(folder);
    end_step();
    if (renames)
        must_remove(aside);
    rename_onto();
}

static void ask(const char *deed, int failure)
{
    plan_step()->failure = failure;
    begin_step();
    if (puts(deed) < 0 || fflush(stdout) != 0 || getchar() != '\n')
        errx(1, "nobody would %s the daemon", deed);
    end_step();
}

static void restart(void)
{
    ask(random_below(&dice, 3) ? "kill" : "unmount", -ENOTCONN);
    ask("restart", has_store ? 0 : -ENOENT);
    if (!has_store)
        rename_onto();
}

/* Whatever the reader was doing, commits go on and the others see them. */
static void change_past_stopped_reader(pid_t reader)
{
    kill(reader, SIGSTOP);
    load_or_delete();
    change_key();
    kill(reader, SIGCONT);
}

/* The rare steps come at fixed turns, so that even the shortest run has them all. */
static void take_turn(uint64_t turn, pid_t reader)
{
    if (turn % 40 == 39)
        restart();
    else if (turn % 20 == 9)
        drop();
    else if (turn % 20 == 4)
        rename_onto();
    else if (turn % 20 == 14)
        replace();
    else if (turn % 20 == 17)
        change_past_stopped_reader(reader);
    else if (random_below(&dice, 4) == 0)
        load_or_delete();
    else
        change_key();
}

int main(int argc, char **argv)
{
    pid_t readers[PROCESSES];

    if (argc != 5)
        errx(2, "usage: readers MOUNT SEED SECONDS store|memory");
    mount = argv[1];
    folder = PATH("%s/d", mount);
    dice.state = must_parse(argv[2]);
    has_store = strcmp(argv[4], "store") == 0;
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        err(1, "mmap");
    must_create(folder, "columns key value\n");
    if (dictfs_open(folder, &dictionary) < 0)
        errx(1, "%s", dictfs_error());
    for (size_t i = 0; i < PROCESSES; i++)
        readers[i] = start_readers(random_next(&dice));

    uint64_t deadline = seconds_ahead(must_parse(argv[3]));

    for (uint64_t turn = 0; turn < 40 || (clock_now() < deadline && shared->done + 4 < MOST_STEPS);
         turn++)
        take_turn(turn, readers[0]);
    shared->over = true;
    for (int status, left = PROCESSES; left > 0; left--)
        if (wait(&status) < 0 || status != 0)
            errx(1, "a reader has failed");
    dictfs_close(dictionary);
    warnx("%u steps, %" PRIu64 " checks", shared->done, shared->checks);
    return 0;
}
