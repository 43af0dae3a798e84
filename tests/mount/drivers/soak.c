/*
 * soak MOUNT SEED SECONDS
 *
 * Lets a large crowd loose on a mount, while dictionaries come, move and go under open files. It
 * leaves the mount as it found it.
 */
#include <fcntl.h>
#include <unistd.h>

#include "tests/mount/drivers/crowd.h"

#define LOADERS 4
#define RACERS 6
#define READERS 36 /* of whom 32 look keys up */

static int must_open(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0644);

    if (fd < 0)
        err(1, "cannot open %s", path);
    return fd;
}

/* An export outlives its dictionary. An open load, a staged file and an answer go with it. */
static void come_and_go(struct random *random)
{
    uint64_t count = 1 + random_magnitude(random, 14);
    TEXT(rows);
    TEXT(before);
    TEXT(after);

    for (uint64_t key = 0; key < count; key++)
        buffer_printf(&rows, "%" PRIu64 "\t%" PRIu64 "\n", key, random_next(random));
    must_write("passing.tsv", buffer_span(&rows));
    must_read("passing/export/rows.tsv", &before);
    must_stage("passing", "load", buffer_span(&rows));
    must_write("passing/query/left", buffer_span(&rows));

    int export = must_open("passing/export/rows.tsv", O_RDONLY);
    int load = must_open("passing/load/late.tsv", O_WRONLY | O_CREAT);

    if (write(load, rows.data, rows.size) < 0)
        err(1, "cannot write to a load");
    must_rename("passing", "leaving");
    if (must_count("leaving") != count)
        errx(1, "a renamed dictionary has other rows");
    must_remove("leaving");
    if (close(load) == 0)
        errx(1, "a load into a dropped dictionary succeeded");
    must(file_drain(export, &after), "read", "the export of a dropped dictionary");
    close(export);
    if (before.size != rows.size || !span_equal(buffer_span(&before), buffer_span(&after)))
        errx(1, "the export of a dropped dictionary has other rows");
}

struct racer {
    pthread_t thread;
    char value[2];
    int outcome;
};

static void *race(void *argument)
{
    struct racer *racer = argument;

    racer->outcome = file_claim("locks/keys/lock", (struct span){racer->value, 2});
    return NULL;
}

/* Exactly one of those who create a key with O_EXCL wins, and the row is the winner's. */
static void race_for_lock(void)
{
    struct racer racers[RACERS];
    unsigned winners = 0;
    TEXT(value);

    for (size_t i = 0; i < RACERS; i++) {
        racers[i] = (struct racer){.value = {(char)('a' + i), '\n'}};
        must(-pthread_create(&racers[i].thread, NULL, race, &racers[i]), "start", "a thread");
    }
    for (size_t i = 0; i < RACERS; i++)
        pthread_join(racers[i].thread, NULL);
    must_read("locks/keys/lock", &value);
    for (size_t i = 0; i < RACERS; i++) {
        if (racers[i].outcome != (value.data[0] == racers[i].value[0] ? 0 : -EEXIST))
            errx(1, "racer %zu got '%s', and %c won", i, strerror(-racers[i].outcome),
                 value.data[0]);
        winners += racers[i].outcome == 0;
    }
    if (winners != 1)
        errx(1, "a lock had %u winners", winners);
    must_remove("locks/keys/lock");
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: soak MOUNT SEED SECONDS");
    if (chdir(argv[1]) < 0)
        err(1, "cannot enter %s", argv[1]);

    struct random random = {must_parse(argv[2])};
    struct crowd *crowd = crowd_new(random_next(&random), LOADERS, READERS);
    uint64_t end = seconds_ahead(must_parse(argv[3])), drops = 0;

    must_create("locks", "columns key holder\n");
    crowd_start(crowd);
    do {
        come_and_go(&random);
        race_for_lock();
        drops++;
    } while (clock_now() < end);
    crowd_stop(crowd);
    must_remove("locks");
    fprintf(stderr, "drops %" PRIu64 " ", drops);
    crowd_finish(crowd);
    return 0;
}
