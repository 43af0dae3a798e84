#include "tests/bench/tools/peer.h"

#include <unistd.h>

#include "tests/bench/tools/tool.h"

/* Returns false at the end of the input. */
static bool read_line(struct text *line)
{
    static char *data;
    static size_t capacity;
    ssize_t size = getline(&data, &capacity, stdin);

    if (ferror(stdin))
        err(1, "read");
    *line = (struct text){data, size > 0 ? (size_t)size - (data[size - 1] == '\n') : 0};
    return size > 0;
}

static bool has_integers;

/* The result lasts until the next call. Big-endian numbers sort as their bytes do. */
static struct text stored_key(struct text key)
{
    static uint64_t bytes;

    if (!has_integers)
        return key;
    bytes = htobe64(strtoull(key.data, NULL, 10));
    return (struct text){(const char *)&bytes, sizeof(bytes)};
}

/* A second name for the file says that it is a set. */
static void load(const char *path, const char *set_marker)
{
    bool is_set = true;

    peer_create(path);
    for (struct text line; read_line(&line);) {
        const char *tab = memchr(line.data, '\t', line.size);
        size_t size = tab ? (size_t)(tab - line.data) : line.size, skipped = size + !!tab;

        peer_put(stored_key((struct text){line.data, size}),
                 (struct text){line.data + skipped, line.size - skipped});
        is_set &= !tab;
    }
    printf("bytes %zu\n", peer_finish());
    if (is_set && link(path, set_marker) < 0)
        err(1, "%s", set_marker);
}

static void query(const char *path, bool is_set)
{
    peer_open(path);
    for (struct text key, value; read_line(&key);) {
        bool found = peer_get(stored_key(key), &value);

        fwrite_unlocked(key.data, 1, key.size, stdout);
        putchar_unlocked('\t');
        if (is_set)
            putchar_unlocked(found ? '1' : '0');
        else if (found)
            fwrite_unlocked(value.data, 1, value.size, stdout);
        putchar_unlocked('\n');
    }
}

/* Returns every key of the input, each after its size. */
static struct span read_keys(size_t *count)
{
    char *data;
    size_t size;
    FILE *keys = open_memstream(&data, &size);

    for (struct text key; read_line(&key); ++*count) {
        key = stored_key(key);
        fwrite(&(uint32_t){htole32((uint32_t)key.size)}, sizeof(uint32_t), 1, keys);
        fwrite(key.data, 1, key.size, keys);
    }
    if (fclose(keys) != 0)
        err(1, "keys");
    return (struct span){data, size};
}

static uint64_t time_pass(const char *name, struct span keys, size_t count)
{
    uint64_t started = clock_now(), sum = 0;

    while (keys.size > 0) {
        struct text key = {keys.data + sizeof(uint32_t), load32(keys.data)}, value;

        if (peer_get(key, &value))
            sum += tool_weigh((struct span){value.data, value.size});
        keys = span_from(keys, sizeof(uint32_t) + key.size);
    }
    tool_print_time(name, count, started);
    return sum;
}

static void time_lookups(const char *path)
{
    size_t count = 0;
    struct span keys = read_keys(&count);

    peer_open(path);
    time_pass("first", keys, count);
    printf("sum %" PRIu64 "\n", time_pass("second", keys, count));
    free((char *)keys.data);
}

int main(int argc, char **argv)
{
    static char input[MIB], output[MIB];
    CLEANUP(freep) char *set_marker = NULL;

    has_integers = argc == 4 && strcmp(argv[3], "integers") == 0;
    if (argc != 3 + has_integers || asprintf(&set_marker, "%s.set", argv[2]) < 0)
        errx(2, "usage: %s load|query|time FILE [integers]", argv[0]);
    setvbuf(stdin, input, _IOFBF, sizeof(input));
    setvbuf(stdout, output, _IOFBF, sizeof(output));
    if (strcmp(argv[1], "load") == 0)
        load(argv[2], set_marker);
    else if (strcmp(argv[1], "time") == 0)
        time_lookups(argv[2]);
    else
        query(argv[2], access(set_marker, F_OK) == 0);
    if (fflush(stdout) != 0)
        err(1, "write");
    return 0;
}
