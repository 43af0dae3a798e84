/* tinycdb, through its library. */
#include <cdb.h>
#include <fcntl.h>
#include <unistd.h>

#include "tests/bench/tools/peer.h"
#include "tests/bench/tools/tool.h"

static int fd;
static struct cdb_make maker;
static struct cdb table;

void peer_create(const char *path)
{
    fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (fd < 0 || cdb_make_start(&maker, fd) < 0)
        err(1, "%s", path);
}

void peer_put(struct text key, struct text value)
{
    if (cdb_make_add(&maker, key.data, (unsigned)key.size, value.data, (unsigned)value.size) < 0)
        err(1, "cdb_make_add");
}

size_t peer_finish(void)
{
    if (cdb_make_finish(&maker) < 0)
        err(1, "cdb_make_finish");
    return (size_t)lseek(fd, 0, SEEK_END);
}

void peer_open(const char *path)
{
    fd = open(path, O_RDONLY);
    if (fd < 0 || cdb_init(&table, fd) < 0)
        err(1, "%s", path);
}

bool peer_get(struct text key, struct text *value)
{
    int found = cdb_find(&table, key.data, (unsigned)key.size);

    if (found < 0)
        err(1, "cdb_find");
    if (found)
        *value = (struct text){cdb_getdata(&table), cdb_datalen(&table)};
    return found;
}
