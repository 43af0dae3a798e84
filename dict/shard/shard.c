#include "dict/shard/format2.h"

static const struct shard_kind *const kinds[SHARD_EMPTY] = {
    [SHARD_FORMAT1] = &shard_format1,
    [SHARD_GROUPED] = &shard_grouped,
    [SHARD_DENSE] = &shard_dense,
};

const struct shard shard_empty = {.kind = SHARD_EMPTY};

uint64_t shard_stated_checksum(const char *prefix)
{
    return load64(prefix);
}

uint64_t shard_stated_size(const char *prefix)
{
    return load64(prefix + 8);
}

uint64_t shard_checksum(struct span bytes)
{
    return XXH3_64bits(bytes.data + 8, bytes.size - 8);
}

int shard_open(struct span bytes, const struct shard_context *context, struct shard_pool *pool,
               const struct shard **result, struct region *region)
{
    if (bytes.size < SHARD_PREFIX + SHARD_PADDING || shard_stated_size(bytes.data) != bytes.size ||
        shard_stated_checksum(bytes.data) != shard_checksum(bytes))
        return -EBADMSG;

    unsigned kind = bytes.data[HEAD_ZERO] ? SHARD_FORMAT1 : (uint8_t)bytes.data[HEAD_KIND];

    return kind < SHARD_EMPTY ? kinds[kind]->open(bytes, context, pool, result, region) : -EBADMSG;
}

static void find_in_kind(const struct shard_search *all, unsigned kind)
{
    struct shard_search some;
    size_t count = 0;

    for (size_t i = 0; i < all->count; i++) {
        some.indexes[count] = all->indexes[i];
        some.words[count] = all->words[i];
        some.shards[count] = all->shards[i];
        count += all->shards[i]->kind == kind;
    }
    some.keys = all->keys;
    some.hits = all->hits;
    some.text = all->text;
    some.count = count;
    kinds[kind]->find_many(&some);
}

void shards_find(const struct shard_search *search)
{
    unsigned present = 0;

    for (size_t i = 0; i < search->count; i++)
        present |= 1U << search->shards[i]->kind;
    for (unsigned kind = 0; kind < SHARD_EMPTY; kind++) {
        if (present == 1U << kind)
            kinds[kind]->find_many(search);
        else if (present & 1U << kind)
            find_in_kind(search, kind);
    }
}

struct hit shard_find(const struct shard *shard, struct cell key, uint64_t word)
{
    if (shard->kind == SHARD_EMPTY)
        return (struct hit){.shard = NULL};
    return kinds[shard->kind]->find(shard, key, word);
}

size_t shard_next(struct shard_cursor *cursor, struct cell *keys, struct hit *hits, size_t most,
                  struct arena *scratch)
{
    const struct shard *shard = cursor->shard;
    size_t count = MIN(most, shard->rows - cursor->row);

    if (count > 0)
        kinds[shard->kind]->scan(shard, cursor->row, count, keys, hits, scratch);
    cursor->row += (uint32_t)count;
    return count;
}

unsigned hit_hint(const struct hit *hit)
{
    unsigned hint = kinds[hit->shard->kind]->hint(hit);

    return hint >> ROW_HINT_BITS ? 0 : hint;
}

struct hit shard_row(const struct shard *shard, uint32_t row, unsigned hint)
{
    return kinds[shard->kind]->row(shard, row, hint);
}

struct cell hit_key(const struct hit *hit, struct arena *scratch)
{
    return kinds[hit->shard->kind]->key(hit, scratch);
}

uint8_t hit_mark(const struct hit *hit)
{
    return kinds[hit->shard->kind]->mark(hit);
}

static struct cell decode(const struct shard *shard, size_t slot, struct cell coded,
                          struct arena *scratch)
{
    return column_decode(codebook_column(shard->context->codebook, COLUMN_OF_SLOT(slot)), coded,
                         scratch);
}

struct cell hit_value(const struct hit *hit, size_t slot, struct arena *scratch)
{
    struct cell cell = kinds[hit->shard->kind]->value(hit, slot);

    return cell.kind & CELL_CODED ? decode(hit->shard, slot, cell, scratch) : cell;
}

void hits_values(const struct hit *hits, size_t count, size_t slot, struct cell *cells,
                 size_t stride, struct arena *scratch)
{
    for (size_t i = 0; i < count;) {
        const struct shard *shard = hits[i].shard;

        i += shard
                 ? kinds[shard->kind]->values(hits + i, count - i, slot, cells + i * stride, stride)
                 : 1;
    }
    for (size_t i = 0; i < count; i++)
        if (hits[i].shard && cells[i * stride].kind & CELL_CODED)
            cells[i * stride] = decode(hits[i].shard, slot, cells[i * stride], scratch);
}

uint64_t hit_weight(const struct hit *hit)
{
    const struct shard *shard = hit->shard;
    uint64_t mean = shard_stated_size(shard->bytes) / shard->rows + 1, own = 0;

    /* Only in a shard of long rows can one be much longer than the mean. */
    if (mean < 64)
        return mean;
    for (size_t slot = 0; slot < shard->slot_count; slot++)
        own += kinds[shard->kind]->value(hit, slot).size;
    return MAX(own, 64);
}
