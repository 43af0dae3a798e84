/* Opens a run and its shards. The list of shards is read in place, so opening is quick. */
#include "dict/coding/codebook.h"
#include "dict/run/run_layout.h"
#include "dict/run/run_private.h"

/* Shards that are this much deeper than an even cut would make them are found by a search. */
#define MOST_EXTRA_DEPTH 3

static void run_free(struct run *run)
{
    for (size_t i = 0; i < run->attachment_count; i++)
        image_unref(run->attachments[i].image);
    codebook_free(run->context.codebook);
    shard_pool_free(&run->descriptors);
    free((void *)run->by_address);
    free((void *)run->shards);
    free(run->order);
    image_unref(run->image);
    free(run);
}

struct run *run_ref(struct run *run)
{
    run->references++;
    return run;
}

void run_unref(struct run *run)
{
    if (run && --run->references == 0)
        run_free(run);
}

/* An entry that cannot be true has no rows. */
struct shard_entry run_entry(const struct run *run, size_t index)
{
    const char *from = run->entries + index * RUN_ENTRY_SIZE;
    uint64_t offset = load64(from + RUN_ENTRY_OFFSET), size = load64(from + RUN_ENTRY_BYTES);
    size_t room = (size_t)(run->entries - run->image->data);
    struct shard_entry entry = {
        {run->image->data, 0}, load64(from + RUN_ENTRY_CHECKSUM), {0, 1}, 0};

    if (offset <= room && size <= room - offset &&
        region_unpack(load32(from + RUN_ENTRY_REGION), &entry.region)) {
        entry.bytes = (struct span){run->image->data + offset, size};
        entry.rows = load32(from + RUN_ENTRY_ROWS);
    }
    return entry;
}

static size_t index_at(const struct run *run, size_t position)
{
    return run->order ? run->order[position] : position;
}

/* The rank after a region's last. */
static uint64_t end_rank(struct region region)
{
    return address_rank(region.ending) + (UINT64_C(1) << (32 - region.depth));
}

/* Checks that the entries are in order and do not overlap, and adds them up. */
static bool check_entries(struct run *run)
{
    unsigned most_depth = MIN(bit_width(run->shard_count) + MOST_EXTRA_DEPTH, ADDRESS_BITS);
    uint64_t next_rank = 0;

    run->figures.rows = 0;
    for (size_t position = 0; position < run->shard_count; position++) {
        struct shard_entry entry = run_entry(run, index_at(run, position));

        if (entry.rows == 0 || address_rank(entry.region.ending) < next_rank)
            return false;
        next_rank = end_rank(entry.region);
        run->address_mask |= (1U << MIN(entry.region.depth, most_depth)) - 1;
        run->figures.rows += entry.rows;
    }
    return true;
}

static int compare_ranks(const void *a, const void *b, void *entries)
{
    uint32_t first = run_entry_rank((char *)entries + *(uint32_t *)a * (size_t)RUN_ENTRY_SIZE);
    uint32_t second = run_entry_rank((char *)entries + *(uint32_t *)b * (size_t)RUN_ENTRY_SIZE);

    return (first > second) - (first < second);
}

/* Format 1 lists its shards as they were written. */
static int sort_entries(struct run *run)
{
    run->order = malloc(run->shard_count * sizeof(*run->order));
    if (!run->order)
        return -ENOMEM;
    for (uint32_t i = 0; i < run->shard_count; i++)
        run->order[i] = i;
    qsort_r(run->order, run->shard_count, sizeof(*run->order), compare_ranks, (void *)run->entries);
    return check_entries(run) ? 0 : -EBADMSG;
}

/* Fails with -EBADMSG or -ENOMEM without a message, or with -EIO and one. */
static int read_tail(struct run *run, struct error *error)
{
    struct span bytes = image_bytes(run->image);

    if (bytes.size < RUN_FOOTER_SIZE)
        return -EBADMSG;
    if (image_fetch(run->image, bytes.size - RUN_FOOTER_SIZE, RUN_FOOTER_SIZE, error) < 0)
        return -EIO;

    const char *footer = bytes.data + bytes.size - RUN_FOOTER_SIZE;
    uint64_t count = load64(footer + RUN_FOOTER_SHARDS);

    if (count == 0 || count > MIN((bytes.size - RUN_FOOTER_SIZE) / RUN_ENTRY_SIZE, UINT32_MAX))
        return -EBADMSG;

    struct span tail = span_between(footer - count * RUN_ENTRY_SIZE, bytes.data + bytes.size);

    if (image_pin(run->image, bytes.size - tail.size, error) < 0)
        return -EIO;
    image_read_ahead(run->image, tail);
    if (run_tail_checksum(tail, run->context.seed) != load64(footer + RUN_FOOTER_CHECKSUM))
        return -EBADMSG;
    run->entries = tail.data;
    run->shard_count = count;
    run->figures = (struct run_figures){
        .bytes = bytes.size,
        .key_bytes = load64(footer + RUN_FOOTER_KEY_BYTES),
        .value_bytes = load64(footer + RUN_FOOTER_VALUE_BYTES),
        .dead_bytes = load64(footer + RUN_FOOTER_DEAD_BYTES),
    };

    int r = check_entries(run) ? 0 : sort_entries(run);

    if (r < 0)
        return r;
    run->by_address = calloc((size_t)run->address_mask + 1, sizeof(*run->by_address));
    run->shards = calloc(count, sizeof(*run->shards));
    return run->by_address && run->shards ? 0 : -ENOMEM;
}

/* Leaves room for one more attachment. */
static struct run *run_new(struct image *image, uint64_t seed, const struct attachment *attachments,
                           size_t count)
{
    static _Atomic uint64_t runs_made;
    struct run *run = calloc(1, sizeof(*run) + (count + 1) * sizeof(*attachments));

    if (!run)
        return NULL;
    run->context.seed = seed;
    run->image = image_ref(image);
    run->serial = ++runs_made;
    run->references = 1;
    run->attachment_count = count;
    for (size_t i = 0; i < count; i++)
        run->attachments[i] =
            (struct attachment){attachments[i].kind, image_ref(attachments[i].image)};
    return run;
}

/* Takes over `opened`, which may be NULL for lack of memory. */
static int finish_opening(struct run *opened, struct run **result, struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = opened;
    int r = run ? read_tail(run, error) : -ENOMEM;

    if (r == -ENOMEM)
        return error_memory(error);
    if (r == -EBADMSG)
        return image_damaged(run->image, "its list of shards does not match its checksum", error);
    if (r < 0)
        return r;
    for (size_t i = 0; i < run->attachment_count; i++)
        if (run->attachments[i].kind == 0 || run->attachments[i].kind >= ATTACHMENT_KINDS_END)
            return error_set(error, -EPROTO, "a run has an index that needs a newer dictfs");
    r = run_check(run, error);
    if (r == 0)
        *result = TAKE(run);
    return r;
}

int run_open(struct image *image, uint64_t seed, const struct attachment *attachments,
             size_t attachment_count, struct run **result, struct error *error)
{
    return finish_opening(run_new(image, seed, attachments, attachment_count), result, error);
}

int run_attach(const struct run *run, struct attachment attachment, struct run **result,
               struct error *error)
{
    struct run *twin =
        run_new(run->image, run->context.seed, run->attachments, run->attachment_count);

    if (twin)
        twin->attachments[twin->attachment_count++] =
            (struct attachment){attachment.kind, image_ref(attachment.image)};
    return finish_opening(twin, result, error);
}

struct image *run_image(const struct run *run)
{
    return run->image;
}

uint64_t run_serial(const struct run *run)
{
    return run->serial;
}

uint64_t run_seed(const struct run *run)
{
    return run->context.seed;
}

size_t run_attachments(const struct run *run, const struct attachment **attachments)
{
    *attachments = run->attachments;
    return run->attachment_count;
}

struct image *run_attachment(const struct run *run, enum attachment_kind kind)
{
    for (size_t i = 0; i < run->attachment_count; i++)
        if (run->attachments[i].kind == kind)
            return run->attachments[i].image;
    return NULL;
}

int run_check(const struct run *run, struct error *error)
{
    int r = image_check(run->image, error);

    for (size_t i = 0; r == 0 && i < run->attachment_count; i++)
        r = image_check(run->attachments[i].image, error);
    return r;
}

struct run_figures run_figures(const struct run *run)
{
    return run->figures;
}

size_t run_shard_count(const struct run *run)
{
    return run->shard_count;
}

static int open_codebook(struct run *run, struct error *error)
{
    struct image *image = run_attachment(run, ATTACHMENT_CODEBOOK);
    struct codebook *opened, *none = NULL;

    if (!image || run->context.codebook)
        return 0;
    if (image_pin(image, 0, error) < 0)
        return -EIO;
    image_read_ahead(image, image_bytes(image));

    int r = codebook_open(image_bytes(image), &opened);

    if (r == -ENOMEM)
        return error_memory(error);
    if (r < 0)
        return image_damaged(image, "its codebook does not match its checksum", error);
    if (!atomic_compare_exchange_strong(&run->context.codebook, &none, opened))
        codebook_free(opened);
    return 0;
}

static int open_shard(struct run *run, size_t index, const struct shard **shard,
                      struct error *error)
{
    struct shard_entry entry = run_entry(run, index);
    const struct shard *first = NULL;
    struct region region;
    int r = open_codebook(run, error);

    if (r < 0)
        return r;
    image_read_ahead(run->image, entry.bytes);
    r = shard_open(entry.bytes, &run->context, &run->descriptors, shard, &region);
    if (r == -ENOMEM)
        return error_memory(error);
    if (r < 0 || shard_stated_checksum(entry.bytes.data) != entry.checksum ||
        (*shard)->rows != entry.rows || region_pack(region) != region_pack(entry.region))
        return image_damaged(run->image, "a shard does not match its checksum", error);

    /* Threads may race to open a shard. All use the first one's descriptor. */
    if (!atomic_compare_exchange_strong(&run->shards[index], &first, *shard))
        *shard = first;
    return 0;
}

int run_shard(struct run *run, size_t index, const struct shard **shard, struct error *error)
{
    if (image_is_paged(run->image) && run_fetch_shards(run, &index, 1, error) < 0)
        return -EIO;
    *shard = run->shards[index];
    return LIKELY(*shard) ? 0 : open_shard(run, index, shard, error);
}

int run_whole_shard(struct run *run, size_t index, const struct shard **shard, struct error *error)
{
    if (run->shards[index])
        image_read_ahead(run->image, run_entry(run, index).bytes);
    return run_fetch_ahead(run, index, error) ?: run_shard(run, index, shard, error);
}

struct overlap run_overlap(const struct run *run, struct region region)
{
    size_t low = 0, high = run->shard_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (end_rank(run_entry(run, index_at(run, middle)).region) <= address_rank(region.ending))
            low = middle + 1;
        else
            high = middle;
    }
    return (struct overlap){run, region, low};
}

bool overlap_next(struct overlap *overlap, size_t *index)
{
    const struct run *run = overlap->run;

    if (overlap->next == run->shard_count)
        return false;
    *index = index_at(run, overlap->next++);
    return run_entry_rank(run->entries + *index * RUN_ENTRY_SIZE) < end_rank(overlap->region);
}

bool run_is_claimed(const struct run *run)
{
    return run->claimed;
}

void run_set_claimed(struct run *run, bool claimed)
{
    run->claimed = claimed;
}
