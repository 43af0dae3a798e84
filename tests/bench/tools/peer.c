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

/* A second name for the file says that it is a set. */
static void load(const char *path, const char *set_marker)
{
    bool is_set = true;

    peer_create(path);
    for (struct text line; read_line(&line);) {
        const char *tab = memchr(line.data, '\t', line.size);
        size_t size = tab ? (size_t)(tab - line.data) : line.size, skipped = size + !!tab;

        peer_put((struct text){line.data, size},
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
        bool found = peer_get(key, &value);

        fwrite_unlocked(key.data, 1, key.size, stdout);
        putchar_unlocked('\t');
        if (is_set)
            putchar_unlocked(found ? '1' : '0');
        else if (found)
            fwrite_unlocked(value.data, 1, value.size, stdout);
        putchar_unlocked('\n');
    }
}

int main(int argc, char **argv)
{
    static char input[MIB], output[MIB];
    CLEANUP(freep) char *set_marker = NULL;

    if (argc != 3 || asprintf(&set_marker, "%s.set", argv[2]) < 0)
        errx(2, "usage: %s load|query FILE", argv[0]);
    setvbuf(stdin, input, _IOFBF, sizeof(input));
    setvbuf(stdout, output, _IOFBF, sizeof(output));
    if (strcmp(argv[1], "load") == 0)
        load(argv[2], set_marker);
    else
        query(argv[2], access(set_marker, F_OK) == 0);
    if (fflush(stdout) != 0)
        err(1, "write");
    return 0;
}
