/* calls SCENE FOLDER: checks what dictfs.h promises, in a dictionary that it makes at FOLDER. */
#include <dictfs.h>
#include <dirent.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/mount/drivers/driver.h"

#define CHECK(condition) check(condition, #condition, __LINE__)

static const char *folder;
static dictfs *dictionary;
static dictfs_row *row;

static void check(bool holds, const char *condition, int line)
{
    if (!holds)
        errx(1, "line %d: not so: %s (the latest failure: %s)", line, condition, dictfs_error());
}

static void load(const char *rows)
{
    must_write(PATH("%s/load/rows.noheader.tsv", folder), span_of(rows));
}

static void create(const char *schema, const char *rows)
{
    must_create(folder, schema);
    load(rows);
    CHECK(dictfs_open(folder, &dictionary) == 0);
}

/* Rows from 0 up, each with the value `v` and some digits. They are too many to be copied. */
static void create_large(void)
{
    CLEANUP(freep) char *rows = NULL;
    size_t size;
    FILE *out = open_memstream(&rows, &size);

    for (uint64_t i = 0; i < 20000; i++)
        fprintf(out, "%" PRIu64 "\tv%" PRIu64 "\n", i, scramble(i));
    fclose(out);
    create("columns key value\n", rows);
}

static int get(const char *key)
{
    return dictfs_get(dictionary, key, strlen(key), &row);
}

static bool value_is(dictfs_row *of, const char *expected)
{
    const char *text;
    size_t size;

    return dictfs_value(of, &text, &size) == 0 && size == strlen(expected) &&
           strcmp(text, expected) == 0;
}

static bool failed_with(int r, int code, const char *words)
{
    return r == -code && strstr(dictfs_error(), words);
}

static void cells(void)
{
    const char *name, *text;
    int64_t integer;
    uint64_t natural;
    double real;

    create("columns id name low high price ratio plain\n"
           "type low int64\ntype high uint64\ntype price decimal:2\ntype ratio float64\n",
           "a\tAda\t-9223372036854775808\t18446744073709551615\t1.5\t0.1\t42\nb\t\t\t\t\t\t\n");
    CHECK(get("a") == 1);
    CHECK(dictfs_columns(row) == 7 && dictfs_key_columns(row) == 1);
    CHECK(dictfs_column(row, "price") == 4 && strcmp(dictfs_column_name(row, 4), "price") == 0);
    CHECK(!dictfs_column_name(row, 7) && !dictfs_column_name(row, -1));
    CHECK(failed_with(dictfs_column(row, "cost"), ENOENT, "no column \"cost\""));
    CHECK(dictfs_text(row, 1, &name, NULL) == 1);
    CHECK(value_is(row, "Ada\t-9223372036854775808\t18446744073709551615\t1.50\t0.1\t42"));
    CHECK(dictfs_text(row, 0, &text, NULL) == 1 && strcmp(text, "a") == 0);
    CHECK(strcmp(name, "Ada") == 0);

    CHECK(dictfs_type(row, 1) == DICTFS_TEXT && dictfs_type(row, 6) == DICTFS_TEXT);
    CHECK(dictfs_type(row, 2) == DICTFS_INTEGER && dictfs_type(row, 3) == DICTFS_INTEGER);
    CHECK(dictfs_type(row, 4) == DICTFS_DECIMAL && dictfs_type(row, 5) == DICTFS_FLOAT);
    CHECK(dictfs_int64(row, 2, &integer) == 1 && integer == INT64_MIN);
    CHECK(dictfs_uint64(row, 3, &natural) == 1 && natural == UINT64_MAX);
    CHECK(dictfs_int64(row, 6, &integer) == 1 && integer == 42);
    CHECK(dictfs_double(row, 4, &real) == 1 && real == 1.5);
    CHECK(dictfs_double(row, 5, &real) == 1 && real == 0.1);
    CHECK(failed_with(dictfs_uint64(row, 2, &natural), EDOM, "\"low\""));
    CHECK(failed_with(dictfs_int64(row, 3, &integer), EDOM, "\"high\""));
    CHECK(failed_with(dictfs_int64(row, 4, &integer), EDOM, "\"1.50\""));
    CHECK(failed_with(dictfs_double(row, 1, &real), EDOM, "\"Ada\""));
    CHECK(failed_with(dictfs_text(row, 7, &text, NULL), EINVAL, "no column 7"));
    CHECK(failed_with(dictfs_type(row, -1), EINVAL, "no column -1"));

    CHECK(get("b") == 1);
    CHECK(dictfs_type(row, 2) == DICTFS_NULL && dictfs_type(row, 1) == DICTFS_TEXT);
    CHECK(dictfs_text(row, 2, &text, NULL) == 0 && *text == '\0');
    CHECK(dictfs_int64(row, 2, &integer) == 0 && integer == 0);
    CHECK(dictfs_double(row, 6, &real) == 0 && real == 0);

    CHECK(get("c") == 0 && !dictfs_found(row) && dictfs_columns(row) == 7);
    CHECK(failed_with(dictfs_value(row, &text, NULL), EINVAL, "no row"));
    CHECK(dictfs_next(row) == 0);
}

static void batches(void)
{
    const char *parts[] = {"US", "CA", "US", "XX", "a\tb", "c"};

    create("columns country state name\nkey country state\nescapes yes\n",
           "US\tCA\tCalifornia\na\\tb\tc\ttabbed\n");
    CHECK(get("US\tCA") == 1 && value_is(row, "California"));
    CHECK(failed_with(get("US"), EINVAL, "has 2 parts, not 1"));
    CHECK(dictfs_get_many(dictionary, parts, NULL, 2, 3, &row) == 0 && !dictfs_found(row));
    CHECK(dictfs_next(row) == 1 && value_is(row, "California"));
    CHECK(dictfs_next(row) == 1 && !dictfs_found(row));
    CHECK(dictfs_next(row) == 1 && value_is(row, "tabbed"));
    CHECK(dictfs_next(row) == 0 && dictfs_next(row) == 0);
    CHECK(dictfs_get_many(dictionary, NULL, NULL, 2, 0, &row) == 0 && dictfs_next(row) == 0);
    CHECK(failed_with(dictfs_get_many(dictionary, parts, NULL, 3, 2, &row), EINVAL, "not 3"));
    CHECK(dictfs_next(row) == 0);
}

static size_t entries_in(const char *path)
{
    DIR *listing = opendir(path);
    size_t count = 0;

    CHECK(listing != NULL);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static bool maps_rows(void)
{
    TEXT(maps);

    must_read("/proc/self/maps", &maps);
    return memmem(maps.data, maps.size, "dictfs image", strlen("dictfs image")) ||
           memmem(maps.data, maps.size, ".image", strlen(".image"));
}

static void lifetimes(void)
{
    size_t descriptors = entries_in("/proc/self/fd"), threads = entries_in("/proc/self/task");
    dictfs_row *old = NULL;
    dictfs *pinned = NULL;
    uint64_t rows;

    create_large();
    CHECK(dictfs_get(dictionary, "0", 1, &old) == 1 && dictfs_pin(dictionary, &pinned) == 0);
    must_write(PATH("%s/replace/rows.noheader.tsv", folder), SPAN("0\tnew\n"));
    CHECK(get("0") == 1 && value_is(row, "new"));
    CHECK(dictfs_count(dictionary, &rows) == 0 && rows == 1);
    must_remove(folder);
    CHECK(failed_with(get("0"), ENOENT, "dropped or renamed") && !dictfs_found(row));
    CHECK(dictfs_count(pinned, &rows) == 0 && rows == 20000);
    dictfs_close(pinned);
    dictfs_close(TAKE(dictionary));
    CHECK(value_is(old, "v0") && maps_rows());
    CHECK(entries_in("/proc/self/fd") == descriptors && entries_in("/proc/self/task") == threads);
    dictfs_row_free(old);
    CHECK(!maps_rows());
}

static void await_success(pid_t child)
{
    int status;

    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static bool finds_all(void)
{
    for (uint64_t i = 0; i < 20000; i++) {
        char key[32], value[32];

        snprintf(key, sizeof(key), "%" PRIu64, i);
        snprintf(value, sizeof(value), "v%" PRIu64, scramble(i));
        if (get(key) != 1 || !value_is(row, value))
            return false;
    }
    return get("none") == 0;
}

/* In seccomp's strict mode, any call but read, write and exit kills the process. */
static void silence(void)
{
    create_large();

    pid_t child = fork();

    if (child == 0) {
        CHECK(finds_all() && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
        syscall(SYS_exit, !finds_all());
    }
    await_success(child);
}

static void *pin_on(void *over)
{
    for (dictfs *pinned = NULL; !*(_Atomic bool *)over; dictfs_close(pinned))
        CHECK(dictfs_pin(dictionary, &pinned) == 0);
    return NULL;
}

/* The other thread is in the library all the time, and holds its lock for much of it. */
static void forks(void)
{
    _Atomic bool over = false;
    pthread_t thread;

    create("columns key value\n", "a\t0\n");
    CHECK(pthread_create(&thread, NULL, pin_on, &over) == 0);
    for (int i = 1; i <= 100; i++) {
        const char *value = PATH("%d", i);

        must_write(PATH("%s/keys/a", folder), span_of(value));

        pid_t child = fork();

        if (child == 0) {
            alarm(20);
            _exit(get("a") != 1 || !value_is(row, value));
        }
        await_success(child);
    }
    over = true;
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"cells", cells},     {"batches", batches}, {"lifetimes", lifetimes},
        {"silence", silence}, {"forks", forks},
    };

    for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(scenes); i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            folder = argv[2];
            scenes[i].play();
            dictfs_row_free(row);
            dictfs_close(dictionary);
            return 0;
        }
    }
    errx(2, "usage: calls SCENE FOLDER");
}
