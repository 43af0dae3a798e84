/* What it costs a program to use a dictionary. The keys, all of which must hit, are its input. */
#include <dictfs.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/tools/tool.h"

#define USAGE                                                                          \
    "usage: client open DIR       nanoseconds to open it and get the first key\n"      \
    "       client batch DIR      nanoseconds for each key, a thousand at a time\n"    \
    "       client crowd DIR      the most private KiB that any of 32 readers gains\n" \
    "       client coprocess DIR  nanoseconds for each key, through dictctl get\n"     \
    "       client redis SOCKET   the same from Redis"

#define BATCH 1000
#define CROWD 32

static const char **keys;
static size_t *sizes, key_count;

static dictfs *dictionary;
static dictfs_row *row;

static void read_keys(void)
{
    char *text = NULL;
    size_t capacity = 0;

    if (getdelim(&text, &capacity, '\0', stdin) <= 0)
        errx(1, "there are no keys");
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        key_count++;
    keys = tool_array(key_count + 1, sizeof(*keys));
    sizes = tool_array(key_count + 1, sizeof(*sizes));
    for (size_t i = 0; i < key_count; i++) {
        keys[i] = strsep(&text, "\n");
        sizes[i] = strlen(keys[i]);
    }
}

static int checked(int r)
{
    if (r < 0)
        errx(1, "%s", dictfs_error());
    return r;
}

static uint64_t weigh_row(void)
{
    struct span value;

    checked(dictfs_value(row, &value.data, &value.size));
    return tool_weigh(value);
}

static void get(size_t index)
{
    checked(dictfs_get(dictionary, keys[index], sizes[index], &row));
    weigh_row();
}

static void time_open(const char *path)
{
    uint64_t started = clock_now();

    checked(dictfs_open(path, &dictionary));
    tool_print_time("open", 1, started);
    get(0);
    tool_print_time("first", 1, started);
}

static uint64_t get_in_batches(void)
{
    uint64_t sum = 0;

    for (size_t done = 0; done < key_count; done += BATCH) {
        size_t count = MIN(key_count - done, BATCH);

        checked(dictfs_get_many(dictionary, keys + done, sizes + done, 1, count, &row));
        while (checked(dictfs_next(row)))
            sum += weigh_row();
    }
    return sum;
}

static void time_batches(const char *path)
{
    checked(dictfs_open(path, &dictionary));
    printf("sum %" PRIu64 "\n", get_in_batches());

    uint64_t started = clock_now();

    get_in_batches();
    tool_print_time("second", key_count, started);
}

/* Anonymous memory and page tables, in KiB. */
static uint64_t private_memory(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    uint64_t total = 0;

    for (char line[256]; status && fgets(line, sizeof(line), status);)
        if (span_starts_with(span_of(line), SPAN("RssAnon:")) ||
            span_starts_with(span_of(line), SPAN("VmPTE:")))
            total += strtoull(strchr(line, ':') + 1, NULL, 10);
    if (!status || fclose(status) != 0)
        err(1, "/proc/self/status");
    return total;
}

/* Each reader reports, and then stays until all have. */
static void weigh_crowd(const char *path)
{
    uint64_t gain, most = 0;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0)
        err(1, "socketpair");
    for (int i = 0; i < CROWD; i++) {
        if (fork() != 0)
            continue;
        close(ends[0]);
        gain = private_memory();
        checked(dictfs_open(path, &dictionary));
        for (size_t index = 0; index < key_count; index++)
            get(index);
        gain = private_memory() - gain;
        _exit(write(ends[1], &gain, sizeof(gain)) < 0 || read(ends[1], &gain, sizeof(gain)) < 0);
    }
    close(ends[1]);
    alarm(300);
    for (int i = 0; i < CROWD; i++) {
        if (read(ends[0], &gain, sizeof(gain)) != sizeof(gain))
            errx(1, "a reader has failed");
        most = MAX(most, gain);
    }
    close(ends[0]);
    while (wait(NULL) > 0)
        continue;
    printf("private %" PRIu64 "\n", most);
}

/* Sends what is buffered in `to`, and gives the `nth` line that comes back, without its end. */
static struct span exchange(FILE *to, FILE *from, int nth)
{
    static char *line;
    static size_t capacity;

    fflush(to);
    while (nth-- > 0)
        if (getline(&line, &capacity, from) <= 0 || strcmp(line, "$-1\r\n") == 0)
            errx(1, "an answer is missing");
    return (struct span){line, strcspn(line, "\r\n")};
}

static void time_coprocess(const char *path)
{
    int asks[2], answers[2];

    if (pipe(asks) < 0 || pipe(answers) < 0)
        err(1, "pipe");
    if (fork() == 0) {
        dup2(asks[0], STDIN_FILENO);
        dup2(answers[1], STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        execlp("dictctl", "dictctl", "get", path, NULL);
        err(1, "dictctl");
    }
    close(answers[1]);

    FILE *to = fdopen(asks[1], "w"), *from = fdopen(answers[0], "r");
    uint64_t started = clock_now(), sum = 0;

    for (size_t i = 0; i < key_count; i++) {
        fprintf(to, "%s\n", keys[i]);
        sum += tool_weigh(span_from(exchange(to, from, 1), sizes[i] + 1));
    }
    tool_print_time("each", key_count, started);
    printf("sum %" PRIu64 "\n", sum);
    fclose(to);
    wait(NULL);
}

static void time_redis(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        err(1, "%s", path);

    FILE *to = fdopen(fd, "w"), *from = fdopen(fd, "r");
    uint64_t started = clock_now(), sum = 0;

    for (size_t i = 0; i < key_count; i++) {
        fprintf(to, "*2\r\n$3\r\nGET\r\n$%zu\r\n%s\r\n", sizes[i], keys[i]);
        sum += tool_weigh(exchange(to, from, 2));
    }
    tool_print_time("each", key_count, started);
    printf("sum %" PRIu64 "\n", sum);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const char *path);
    } jobs[] = {
        {"open", time_open},           {"batch", time_batches}, {"crowd", weigh_crowd},
        {"coprocess", time_coprocess}, {"redis", time_redis},
    };

    for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(jobs); i++) {
        if (strcmp(argv[1], jobs[i].name) == 0) {
            read_keys();
            jobs[i].run(argv[2]);
            return 0;
        }
    }
    errx(2, USAGE);
}
