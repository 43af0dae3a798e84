/* libdictfs, in the same program as its peers. FILE is a dictionary's folder or a snapshot. */
#include <dictfs.h>

#include "tests/bench/tools/peer.h"
#include "tests/bench/tools/tool.h"

#define READ_ONLY "libdictfs only reads: load the dictionary with cp"

static dictfs *dictionary;
static dictfs_row *row;

void peer_create(UNUSED const char *path)
{
    errx(2, READ_ONLY);
}

void peer_put(UNUSED struct text key, UNUSED struct text value)
{
    errx(2, READ_ONLY);
}

size_t peer_finish(void)
{
    errx(2, READ_ONLY);
}

void peer_open(const char *path)
{
    if (dictfs_open(path, &dictionary) < 0)
        errx(1, "%s", dictfs_error());
}

bool peer_get(struct text key, struct text *value)
{
    int found = dictfs_get(dictionary, key.data, key.size, &row);

    if (found < 0 || (found && dictfs_value(row, &value->data, &value->size) < 0))
        errx(1, "%s", dictfs_error());
    return found;
}
