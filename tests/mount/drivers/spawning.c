/*
 * spawning DICTIONARY COUNT
 *
 * Writes a key and a bad load so many times, while other threads spawn programs. Each close must
 * give its own outcome. The dictionary's values must be numbers.
 */
#include <stdatomic.h>
#include <unistd.h>

#include "tests/mount/drivers/spawner.h"

#define SPAWNERS 3

static atomic_bool stopping;

static void *keep_spawning(void *random)
{
    while (!stopping)
        spawn_bystander(random);
    return NULL;
}

int main(int argc, char **argv)
{
    struct random randoms[SPAWNERS];
    pthread_t threads[SPAWNERS];
    TEXT(written);
    TEXT(read);

    if (argc != 3)
        errx(2, "usage: spawning DICTIONARY COUNT");
    if (chdir(argv[1]) < 0)
        err(1, "cannot enter %s", argv[1]);
    for (size_t i = 0; i < SPAWNERS; i++) {
        randoms[i] = (struct random){i};
        must(-pthread_create(&threads[i], NULL, keep_spawning, &randoms[i]), "start", "a thread");
    }
    for (uint64_t left = must_parse(argv[2]); left > 0; left--) {
        buffer_clear(&written);
        buffer_printf(&written, "%" PRIu64 "\n", left);
        must_write("keys/k", buffer_span(&written));
        must_read("keys/k", &read);
        if (!span_equal(buffer_span(&read), buffer_span(&written)))
            errx(1, "the write of %" PRIu64 " was not there after its close", left);

        /* Without a newline, only the close can refuse it. */
        must_refuse("load/bad.tsv", SPAN("k\tnot a number"), EBADMSG);
    }
    stopping = true;
    for (size_t i = 0; i < SPAWNERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
