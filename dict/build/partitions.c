#include "dict/build/partitions.h"

#include <sys/mman.h>

#include "dict/build/record.h"

/* Pages grow with their partition, so that the unfilled ones waste little. */
#define LEAST_PAGE_SIZE ((size_t)96)
#define MOST_PAGE_SIZE (32 * KIB)

/* Stocks grow too. Those of whole huge pages are much cheaper to touch for the first time. */
#define LEAST_STOCK_SIZE (4 * KIB)
#define MOST_STOCK_SIZE (8 * MIB)
#define HUGE_PAGE_SIZE (2 * MIB)

#define TRANSFER_SIZE (64 * KIB)

/* Most records are short, and a copy of fixed size is one instruction. */
#define SHORT_RECORD 16

struct page {
    struct page *next;
    size_t size; /* set once it is not the last */
    char records[];
};

struct stock {
    struct stock *next;
    size_t size;
    char bytes[];
};

static size_t partition_count(const struct partitions *partitions)
{
    return partitions->list.size / sizeof(struct partition);
}

static struct partition *partition_at(const struct partitions *partitions, size_t index)
{
    return (struct partition *)partitions->list.data + index;
}

static struct span page_records(const struct partition *partition, const struct page *page)
{
    return (struct span){page->records,
                         page->next ? page->size : (size_t)(partition->next - page->records)};
}

static uint64_t partition_bytes(const struct partition *partition)
{
    return partition->bytes + (partition->last ? page_records(partition, partition->last).size : 0);
}

void partitions_init(struct partitions *partitions, uint64_t seed, const char *spill_directory,
                     struct grant *grant, size_t floor)
{
    *partitions = (struct partitions){
        .grant = grant,
        .seed = seed,
        .floor = floor,
        .list.grant = grant,
        .spill = SPILL(spill_directory),
        .segments.grant = grant,
    };
}

static void free_stocks(struct partitions *partitions)
{
    while (partitions->stocks) {
        struct stock *next = partitions->stocks->next;

        free(partitions->stocks);
        partitions->stocks = next;
    }
    grant_release(partitions->grant, partitions->charged);
    grant_repay(partitions->grant, partitions->borrowed);
    partitions->stock = NULL;
    partitions->stock_used = partitions->charged = partitions->borrowed = 0;
}

void partitions_free(struct partitions *partitions)
{
    free_stocks(partitions);
    spill_close(&partitions->spill);
    buffer_free(&partitions->list);
    buffer_free(&partitions->segments);
}

static void rewind_stocks(struct partitions *partitions)
{
    partitions->stock = partitions->stocks;
    partitions->stock_used = 0;
}

int partitions_reset(struct partitions *partitions, struct region region, unsigned bits)
{
    if (!buffer_array(&partitions->list, (size_t)1 << bits, sizeof(struct partition)))
        return -ENOMEM;
    memset(partitions->list.data, 0, partitions->list.size);
    partitions->region = region;
    partitions->bits = bits;
    rewind_stocks(partitions);
    spill_close(&partitions->spill);
    buffer_clear(&partitions->segments);
    return 0;
}

static struct stock *allocate_stock(size_t size)
{
    struct stock *stock;

    if (size % HUGE_PAGE_SIZE != 0)
        stock = malloc(size);
    else if ((stock = aligned_alloc(HUGE_PAGE_SIZE, size)))
        madvise(stock, size, MADV_HUGEPAGE);
    if (stock)
        *stock = (struct stock){.size = size - sizeof(*stock) - SLACK};
    return stock;
}

/* Takes memory for a stock of at least `least` bytes, and returns how much: 0 for none. */
static size_t take_memory(struct partitions *partitions, size_t least, bool insist)
{
    size_t held = partitions->charged + partitions->borrowed;
    size_t size = CLAMP((size_t)1 << bit_width(held / 4), LEAST_STOCK_SIZE, MOST_STOCK_SIZE);

    for (size = MAX(size, least); size >= MAX(least, LEAST_STOCK_SIZE); size /= 2) {
        if (partitions->charged + size <= partitions->floor &&
            grant_charge(partitions->grant, size)) {
            partitions->charged += size;
            return size;
        }
        if (grant_borrow(partitions->grant, size)) {
            partitions->borrowed += size;
            return size;
        }
    }
    if (!insist || !grant_charge(partitions->grant, least))
        return 0;
    partitions->charged += least;
    return least;
}

/* Cuts a page from the stocks, adding one if need be. With `insist`, even past the floor. */
static struct page *cut_page(struct partitions *partitions, size_t size, bool insist)
{
    size = roundup(sizeof(struct page) + size, sizeof(uint64_t));
    while (!partitions->stock || partitions->stock_used + size > partitions->stock->size) {
        struct stock **next = partitions->stock ? &partitions->stock->next : &partitions->stocks;

        if (!*next) {
            size_t taken = take_memory(partitions, sizeof(struct stock) + size + SLACK, insist);

            if (taken == 0 || !(*next = allocate_stock(taken)))
                return NULL;
        }
        partitions->stock = *next;
        partitions->stock_used = 0;
    }
    partitions->stock_used += size;
    return (struct page *)(partitions->stock->bytes + partitions->stock_used - size);
}

/* Appends to the spill file through a buffer, since many pages are small. */
static int transfer(struct spill *spill, struct buffer *waiting, struct span bytes,
                    struct error *error)
{
    int r = 0;

    if (waiting->size + bytes.size > TRANSFER_SIZE) {
        r = spill_append(spill, buffer_span(waiting), error);
        buffer_clear(waiting);
    }
    if (r == 0 && bytes.size > TRANSFER_SIZE)
        return spill_append(spill, bytes, error);
    buffer_put(waiting, bytes);
    return r;
}

/* A segment is the file offset of each partition's records, that of their end, and the records. */
static int write_segment(struct partitions *partitions, struct error *error)
{
    CLEANUP(buffer_free) struct buffer waiting = {.grant = partitions->grant};
    struct spill *spill = &partitions->spill;
    size_t count = partition_count(partitions);
    uint64_t offset = spill->size + (count + 1) * sizeof(offset);
    int r = 0;

    buffer_put(&partitions->segments, (struct span){(char *)&spill->size, sizeof(spill->size)});
    if (partitions->segments.failed || !buffer_reserve(&waiting, TRANSFER_SIZE))
        return error_memory(error);

    for (size_t i = 0; r == 0 && i <= count; i++) {
        r = transfer(spill, &waiting, (struct span){(char *)&offset, sizeof(offset)}, error);
        if (i < count)
            offset +=
                partition_bytes(partition_at(partitions, i)) - partition_at(partitions, i)->spilled;
    }
    for (size_t i = 0; r == 0 && i < count; i++) {
        struct partition *partition = partition_at(partitions, i);
        uint64_t bytes = partition_bytes(partition);

        for (const struct page *page = partition->first; r == 0 && page; page = page->next)
            r = transfer(spill, &waiting, page_records(partition, page), error);
        *partition = (struct partition){.rows = partition->rows, .bytes = bytes, .spilled = bytes};
    }
    rewind_stocks(partitions);
    return r < 0 ? r : spill_append(spill, buffer_span(&waiting), error);
}

static bool has_pages(const struct partitions *partitions)
{
    return partitions->stock != partitions->stocks || partitions->stock_used > 0;
}

int partitions_evict(struct partitions *partitions, struct error *error)
{
    int r = has_pages(partitions) ? write_segment(partitions, error) : 0;

    if (r == 0)
        free_stocks(partitions);
    return r;
}

static int add_page(struct partitions *partitions, struct partition *partition, size_t least,
                    struct error *error)
{
    size_t held = partition_bytes(partition) - partition->spilled;
    size_t size = MAX(least, CLAMP(held / 4, LEAST_PAGE_SIZE, MOST_PAGE_SIZE));
    struct page *page = cut_page(partitions, size + SHORT_RECORD, !has_pages(partitions));

    if (!page && has_pages(partitions)) {
        int r = write_segment(partitions, error);

        if (r < 0)
            return r;
        size = MAX(least, LEAST_PAGE_SIZE);
        page = cut_page(partitions, size + SHORT_RECORD, true);
    }
    if (!page)
        return error_memory(error);

    if (partition->last) {
        partition->last->size = page_records(partition, partition->last).size;
        partition->bytes += partition->last->size;
    }
    *page = (struct page){.next = NULL};
    *(partition->last ? &partition->last->next : &partition->first) = page;
    partition->last = page;
    partition->next = page->records;
    partition->end = page->records + size;
    return 0;
}

int partitions_add(struct partitions *partitions, struct span records, struct error *error)
{
    struct partition *list = partition_at(partitions, 0);
    const uint64_t seed = partitions->seed;
    const unsigned depth = partitions->region.depth, parts_depth = depth + partitions->bits;
    const size_t mask = partition_count(partitions) - 1;

    for (const char *at = records.data, *end = at + records.size; at < end;) {
        struct record record = record_read(at);
        uint32_t address = address_to_depth(word_of(record.key, seed),
                                            record.key.kind != CELL_NUMBER, seed, parts_depth);
        struct partition *partition = &list[address >> depth & mask];
        size_t size = (size_t)(record.end - at);

        if (UNLIKELY(size > (uintptr_t)partition->end - (uintptr_t)partition->next)) {
            int r = add_page(partitions, partition, size, error);

            if (r < 0)
                return r;
        }
        if (LIKELY(size <= SHORT_RECORD))
            memcpy(partition->next, at, SHORT_RECORD);
        else
            memcpy(partition->next, at, size);
        partition->next += size;
        __builtin_prefetch(partition->next + 64, 1); /* too many streams for the CPU to guess */
        partition->rows++;
        at = record.end;
    }
    return 0;
}

/* A region's partitions are the first, and then every step-th. */
static size_t first_of(const struct partitions *partitions, struct region region)
{
    return region.ending >> partitions->region.depth;
}

static size_t step_of(const struct partitions *partitions, struct region region)
{
    return (size_t)1 << (region.depth - partitions->region.depth);
}

struct amount partitions_amount(const struct partitions *partitions, struct region region)
{
    struct amount amount = {0, 0};

    for (size_t i = first_of(partitions, region); i < partition_count(partitions);
         i += step_of(partitions, region)) {
        amount.rows += partition_at(partitions, i)->rows;
        amount.bytes += partition_bytes(partition_at(partitions, i));
    }
    return amount;
}

struct reader {
    struct buffer *scratch;
    partitions_visit *visit;
    void *context;
};

/* The size of the whole records at the start of `bytes`. */
static size_t whole_records(struct span bytes)
{
    size_t size = 0;

    while (size + 5 <= bytes.size && record_size(bytes.data + size) <= bytes.size - size)
        size += record_size(bytes.data + size);
    return size;
}

static int read_piece(const struct spill *spill, uint64_t offset, uint64_t end,
                      const struct reader *reader, struct error *error)
{
    struct buffer *scratch = reader->scratch;
    int r = 0;

    buffer_clear(scratch);
    while (r == 0 && offset < end) {
        size_t size = MIN(end - offset, TRANSFER_SIZE);
        char *room = buffer_extend(scratch, size);

        if (!room)
            return error_memory(error);
        r = spill_read(spill, offset, room, size, error);
        if (r < 0)
            return r;
        offset += size;
        size = offset == end ? scratch->size : whole_records(buffer_span(scratch));
        r = reader->visit(reader->context, (struct span){scratch->data, size}, error);
        buffer_consume(scratch, size);
    }
    return r;
}

static int read_partition(const struct partitions *partitions, size_t index,
                          const struct reader *reader, struct error *error)
{
    const struct partition *partition = partition_at(partitions, index);
    const uint64_t *segments = (const uint64_t *)partitions->segments.data;
    size_t segment_count = partition->spilled ? partitions->segments.size / sizeof(*segments) : 0;
    int r = 0;

    for (size_t i = 0; r == 0 && i < segment_count; i++) {
        uint64_t bounds[2];

        r = spill_read(&partitions->spill, segments[i] + index * sizeof(*bounds), bounds,
                       sizeof(bounds), error);
        if (r == 0)
            r = read_piece(&partitions->spill, bounds[0], bounds[1], reader, error);
    }
    for (const struct page *page = partition->first; r == 0 && page; page = page->next)
        r = reader->visit(reader->context, page_records(partition, page), error);
    return r;
}

int partitions_read(const struct partitions *partitions, struct region region,
                    struct buffer *scratch, partitions_visit *visit, void *context,
                    struct error *error)
{
    const struct reader reader = {scratch, visit, context};
    int r = 0;

    for (size_t i = first_of(partitions, region); r == 0 && i < partition_count(partitions);
         i += step_of(partitions, region))
        r = read_partition(partitions, i, &reader, error);
    return r;
}
