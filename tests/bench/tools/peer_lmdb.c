/* LMDB at its fastest: one transaction, written in place, never synced, and appended if sorted. */
#include <lmdb.h>

#include "tests/bench/tools/peer.h"
#include "tests/bench/tools/tool.h"

#define MAP_SIZE ((size_t)64 << 30)

static MDB_env *environment;
static MDB_txn *transaction;
static MDB_dbi table;

static void check(int status)
{
    if (status != 0)
        errx(1, "%s", mdb_strerror(status));
}

static void begin(const char *path, unsigned flags)
{
    check(mdb_env_create(&environment));
    check(mdb_env_set_mapsize(environment, MAP_SIZE));
    check(mdb_env_open(environment, path, MDB_NOSUBDIR | MDB_NOLOCK | flags, 0600));
    check(mdb_txn_begin(environment, NULL, flags & MDB_RDONLY, &transaction));
    check(mdb_dbi_open(transaction, NULL, 0, &table));
}

static MDB_val val_of(struct text text)
{
    return (MDB_val){text.size, (void *)text.data};
}

void peer_create(const char *path)
{
    begin(path, MDB_WRITEMAP | MDB_NOSYNC);
}

void peer_put(struct text key, struct text value)
{
    MDB_val key_val = val_of(key), value_val = val_of(value);
    int status = mdb_put(transaction, table, &key_val, &value_val, MDB_APPEND);

    value_val = val_of(value);
    check(status == MDB_KEYEXIST ? mdb_put(transaction, table, &key_val, &value_val, 0) : status);
}

size_t peer_finish(void)
{
    MDB_stat pages;

    check(mdb_txn_commit(transaction));
    check(mdb_env_stat(environment, &pages));
    return pages.ms_psize * (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages);
}

void peer_open(const char *path)
{
    begin(path, MDB_RDONLY);
}

bool peer_get(struct text key, struct text *value)
{
    MDB_val key_val = val_of(key), found;
    int status = mdb_get(transaction, table, &key_val, &found);

    if (status == MDB_NOTFOUND)
        return false;
    check(status);
    *value = (struct text){found.mv_data, found.mv_size};
    return true;
}
