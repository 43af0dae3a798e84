/* Rows are found and rendered by a program that links the read path alone: see meson.build. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/snapshot/snapshot_view.h"
#include "loader/write/render.h"
#include "tests/unit/check.h"

static struct version *open_golden(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct version *version;
    struct error error;
    struct stat status;

    assert_return_code(fstat(file, &status), errno);

    struct span bytes = {mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0),
                         (size_t)status.st_size};

    assert_ptr_not_equal(bytes.data, MAP_FAILED);
    assert_done(snapshot_copy(bytes, &version, &error), error);
    munmap((void *)bytes.data, bytes.size);
    close(file);
    return version;
}

static void assert_answer(const struct version *version, struct span key, struct span expected)
{
    CLEANUP(buffer_free) struct buffer answer = {.data = NULL};
    ARENA_ON_STACK(scratch, NULL);
    struct error error;
    struct probe probe;
    struct hit hit;

    assert_int_equal(probe_parse(version->schema, &key, &scratch, &probe), 0);
    assert_done(version_lookup(version, &probe, 1, &hit, &error), error);
    if (hit.shard)
        render_json(version->schema, &hit, &answer);
    assert_same_text(buffer_span(&answer), expected);
}

static void keys_are_looked_up_in_runs(UNUSED void **state)
{
    CLEANUP(version_unrefp)
    struct version *version = open_golden(GOLDEN "/snapshots-1/countries.dict");

    assert_int_equal(version->rows, 3);
    assert_answer(version, SPAN("FR"), SPAN("{\"code\":\"FR\",\"name\":\"France\"}\n"));
    assert_answer(version, SPAN("49"), SPAN("{\"code\":\"49\",\"name\":\"Prefix\"}\n"));
    assert_answer(version, SPAN("DE"), SPAN("{\"code\":\"DE\",\"name\":\"Deutschland\"}\n"));
    assert_answer(version, SPAN("YU"), SPAN(""));
    assert_answer(version, SPAN("XX"), SPAN(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keys_are_looked_up_in_runs)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
