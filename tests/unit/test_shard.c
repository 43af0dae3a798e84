#include "dict/base/cpu.h"
#include "dict/shard/grouped.h"
#include "dict/shard/pack.h"
#include "dict/shard/tags.h"
#include "tests/unit/check.h"

#define ROWS ((size_t)10000)

static const struct region all_numbers = {0, 1};
static const struct shard_context context = {.seed = 7};
static struct random random_numbers;

typedef struct cell value_maker(size_t row, uint64_t argument);

/* Packs keys 0 to count-1 with these values, checks each, and returns the bits a value took. */
static double round_trip(size_t count, value_maker *make, uint64_t argument)
{
    struct rows rows = {.count = 0};
    struct packer packer;
    struct packed packed;
    CLEANUP(shard_pool_free) struct shard_pool pool = {NULL};
    const struct shard *shard;
    struct region region;
    struct cell key;
    struct hit hit;
    size_t seen = 0;

    assert_int_equal(rows_reset(&rows, 1, count), 0);
    for (size_t row = 0; row < count; row++) {
        assert_int_equal(rows_push(&rows, cell_number(row), row), 0);
        rows.marks[row] = (uint8_t)(row == 3 ? MARK_JSON_KEY(6) : 0);
        rows.values[row] = make(row, argument);
    }
    packer_init(&packer, NULL);
    assert_int_equal(pack(&packer, &rows, all_numbers, 7, NULL, &packed), 0);
    assert_int_equal(shard_open(packed.bytes, &context, &pool, &shard, &region), 0);

    for (struct shard_cursor cursor = {.shard = shard}; shard_next(&cursor, &key, &hit, 1, NULL);
         seen++) {
        assert_in_range(key.number, 0, count - 1);
        assert_true(cell_equal(hit_value(&hit, 0, NULL), make(key.number, argument)));
        assert_int_equal(hit_value(&hit, 1, NULL).kind, CELL_NULL);
        assert_int_equal(hit_mark(&hit), key.number == 3 ? MARK_JSON_KEY(6) : 0);
        assert_int_equal(hit_key(&hit, NULL).number, key.number);
        assert_int_equal(shard_row(shard, hit.row, 0).bit, hit.bit);
    }
    assert_int_equal(seen, count);

    double bits = 8 * (double)packed.value_bytes / (double)count - format2_of(shard)->mark_bits;

    packer_free(&packer);
    rows_free(&rows);
    return bits;
}

static struct cell of_width(size_t row, uint64_t width)
{
    uint64_t mask = bits_mask((unsigned)width);

    return cell_number(row == 0 ? 0 : row == 1 ? mask : scramble(row) & mask);
}

static void numbers_of_every_width_take_that_width(void **state UNUSED)
{
    for (unsigned width = 0; width <= 64; width++)
        assert_true(round_trip(2000, of_width, width) < width + 0.1);
}

static struct cell of_any_kind(size_t row, uint64_t variety)
{
    static const char text[] = "the quick brown fox jumps over the lazy dog, twice a day";
    uint64_t draw = scramble(scramble(row) % variety + variety);
    enum cell_kind kind = (enum cell_kind)(draw % CELL_KINDS);

    if (kind >= CELL_BYTES)
        return cell_bytes(kind, (struct span){text + draw % 17, (draw >> 8) % 37});
    return (struct cell){.number = kind == CELL_NULL ? 0 : draw >> (draw >> 8) % 64, .kind = kind};
}

static void any_mix_of_cells_comes_back(void **state UNUSED)
{
    for (size_t count = 1; count < 300; count++)
        round_trip(count, of_any_kind, 1 + random_below(&random_numbers, 2 * count));
    round_trip(ROWS, of_any_kind, 100);
    round_trip(70000, of_any_kind, UINT32_MAX);
}

static struct cell with_odd_cells(size_t row, uint64_t base)
{
    const struct cell odd[] = {cell_number(0), cell_number(UINT64_MAX), CELL_EMPTY,
                               cell_bytes(CELL_BYTES, SPAN("1.5"))};

    return row % 1000 == 5 ? odd[row / 1000 % ARRAY_SIZE(odd)]
                           : cell_number(base + scramble(row) % 1000);
}

static void a_few_odd_cells_do_not_spoil_the_rest(void **state UNUSED)
{
    assert_true(round_trip(ROWS, with_odd_cells, 0) < 10.1);
    assert_true(round_trip(ROWS, with_odd_cells, 1700000000) < 10.1);
}

static struct cell multiple_of(size_t row, uint64_t step)
{
    return cell_number(17 + scramble(row) % 256 * step);
}

static struct cell one_of_few_numbers(size_t row, uint64_t few)
{
    return cell_number(scramble(1 + scramble(row) % few));
}

static struct cell one_of_few_texts(size_t row, uint64_t few)
{
    return cell_bytes(CELL_BYTES,
                      (struct span){&"abcdefghijklmnopqrstuvwxyz"[scramble(row) % few], 10});
}

static struct cell a_digest(size_t row, uint64_t size)
{
    static uint64_t noise[ROWS + 8];

    for (size_t i = row; i < row + 4; i++)
        noise[i] = scramble(i + 1);
    return cell_bytes(CELL_BYTES, (struct span){(const char *)&noise[row], size});
}

static void regular_columns_are_small(void **state UNUSED)
{
    assert_true(round_trip(ROWS, multiple_of, 86400000000) < 8.1);
    assert_true(round_trip(ROWS, one_of_few_numbers, 4) < 2.1);
    assert_true(round_trip(ROWS, one_of_few_texts, 16) < 4.2);
    assert_true(round_trip(ROWS, a_digest, 20) < 160.1);
}

static void a_place_gives_back_its_number(void **state UNUSED)
{
    for (int round = 0; round < 100000; round++) {
        uint64_t key =
            round < 100 ? (uint64_t) - (round % 2) : random_next(&random_numbers) >> round % 64;
        struct spread spread = {
            .seed = random_next(&random_numbers),
            .region.depth = 1 + (unsigned)random_below(&random_numbers, ADDRESS_BITS),
            .bucket_bits = (unsigned)random_below(&random_numbers, 20),
        };

        spread.region.ending =
            address_of(key, false, spread.seed) & ((1U << spread.region.depth) - 1);
        assert_int_equal(number_at(&spread, place_of_number(&spread, key)), key);
    }
}

static void vector_and_portable_tag_compares_agree_with_a_loop(void **state UNUSED)
{
    char tags[TAGS_AT_ONCE];

    for (unsigned round = 0; round < 50000; round++) {
        unsigned expected = 0;

        for (size_t i = 0; i < sizeof(tags); i++)
            tags[i] = (char)(random_next(&random_numbers) & (round % 2 ? 0x81 : 0xff));

        uint8_t tag = (uint8_t)tags[random_below(&random_numbers, sizeof(tags))];

        for (size_t i = 0; i < sizeof(tags); i++)
            expected |= (unsigned)((uint8_t)tags[i] == tag) << i;
        assert_int_equal(tags_match(tags, tag), expected);
        assert_int_equal(tags_match_portable(tags, tag), expected);
    }
}

typedef uint64_t key_maker(size_t row);

static uint64_t scattered(size_t row)
{
    return scramble(row);
}

static uint64_t with_gaps(size_t row)
{
    return 1000000 + 3 * row + scramble(row) % 3;
}

static uint64_t strided(size_t row)
{
    return (uint64_t)row << 40;
}

/* In one bucket at any number of them up to 2^15, and with few tags. */
static uint64_t crowding(size_t row)
{
    struct spread spread = {context.seed, all_numbers, 15};

    return number_at(&spread, (struct place){.remainder = row << 6});
}

static void expect_search(const struct shard *shard, void (*find)(const struct shard_search *),
                          key_maker *make)
{
    struct hit hits[SEARCH_KEYS] = {{.shard = NULL}};
    struct shard_search search = {.hits = hits, .count = SEARCH_KEYS - 3};
    size_t rows[SEARCH_KEYS];

    for (size_t i = 0; i < search.count; i++) {
        rows[i] = random_below(&random_numbers, 2 * (uint64_t)shard->rows);
        search.indexes[i] = (uint16_t)i;
        search.words[i] = make(rows[i]);
        search.shards[i] = shard;
    }
    find(&search);
    for (size_t i = 0; i < search.count; i++) {
        struct hit alone = shard_find(shard, cell_number(search.words[i]), search.words[i]);

        assert_int_equal(hits[i].shard != NULL, rows[i] < shard->rows);
        assert_ptr_equal(alone.shard, hits[i].shard);
        if (!alone.shard)
            continue;
        assert_int_equal(alone.bit, hits[i].bit);
        assert_int_equal(hit_value(&alone, 0, NULL).number, rows[i]);
        assert_int_equal(hit_key(&alone, NULL).number, search.words[i]);
        assert_int_equal(shard_row(shard, alone.row, hit_hint(&alone)).bit, alone.bit);
    }
}

/* Returns the bits that a key took. */
static double find_every_way(size_t count, key_maker *make)
{
    CLEANUP(shard_pool_free) struct shard_pool pool = {NULL};
    CLEANUP(rows_free) struct rows rows = {.count = 0};
    CLEANUP(packer_free) struct packer packer;
    const struct shard *shard;
    struct packed packed;
    struct region region;

    packer_init(&packer, NULL);
    assert_int_equal(rows_reset(&rows, 1, count), 0);
    for (size_t row = 0; row < count; row++) {
        assert_int_equal(rows_push(&rows, cell_number(make(row)), make(row)), 0);
        rows.marks[row] = 0;
        rows.values[row] = cell_number(row);
    }
    assert_int_equal(pack(&packer, &rows, all_numbers, context.seed, NULL, &packed), 0);
    assert_int_equal(shard_open(packed.bytes, &context, &pool, &shard, &region), 0);
    expect_search(shard, shards_find, make);
    if (shard->kind == SHARD_GROUPED) {
        expect_search(shard, grouped_find_numbers, make);
        if (cpu_has_avx2())
            expect_search(shard, grouped_find_numbers_avx2, make);
    }
    return 8 * (double)packed.key_bytes / (double)count;
}

static void every_way_of_finding_numbers_agrees(void **state UNUSED)
{
    key_maker *const makers[] = {scattered, with_gaps, strided, crowding};

    for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
        for (size_t count = 1; count < 100000; count += count < 20 ? 1 : count)
            find_every_way(count, makers[i]);
}

static uint64_t consecutive(size_t row)
{
    return UINT64_C(5000000000) + row;
}

static void dense_ids_take_no_keys_and_gaps_only_a_bitmap(void **state UNUSED)
{
    assert_true(find_every_way(ROWS, consecutive) == 0);
    assert_true(find_every_way(ROWS, with_gaps) < 4.1);
}

/* Reads all of a shard, if it opens, so that the sanitizers can see any stray access. */
static int open_and_read(struct span bytes)
{
    CLEANUP(shard_pool_free) struct shard_pool pool = {NULL};
    const struct shard *shard = NULL;
    struct region region;
    struct cell key;
    struct hit hit;
    int r = shard_open(bytes, &context, &pool, &shard, &region);

    for (struct shard_cursor cursor = {.shard = shard};
         r == 0 && shard_next(&cursor, &key, &hit, 1, NULL);) {
        struct cell value = hit_value(&hit, 0, NULL);

        shard_find(shard, key, word_of(key, context.seed));
        if (cell_has_bytes(value))
            assert_in_range(value.data + value.size, bytes.data, bytes.data + bytes.size);
    }
    return r;
}

static void damage_each_bit(key_maker *make)
{
    struct rows rows = {.count = 0};
    struct packer packer;
    struct packed packed;

    assert_int_equal(rows_reset(&rows, 1, 40), 0);
    for (size_t row = 0; row < 40; row++) {
        assert_int_equal(rows_push(&rows, cell_number(make(row)), make(row)), 0);
        rows.marks[row] = 0;
        rows.values[row] = of_any_kind(row, 20);
    }
    packer_init(&packer, NULL);
    assert_int_equal(pack(&packer, &rows, all_numbers, 7, NULL, &packed), 0);

    for (size_t bit = 64; bit < 8 * packed.bytes.size; bit++) {
        char *copy = malloc(packed.bytes.size);
        struct span damaged = {memcpy(copy, packed.bytes.data, packed.bytes.size),
                               packed.bytes.size};

        copy[bit / 8] = (char)(copy[bit / 8] ^ 1 << bit % 8);
        assert_int_equal(open_and_read(damaged), -EBADMSG);
        store64(copy, shard_checksum(damaged));
        open_and_read(damaged);
        free(copy);
    }
    packer_free(&packer);
    rows_free(&rows);
}

static void damage_is_refused_and_a_forged_checksum_reads_safely(void **state UNUSED)
{
    damage_each_bit(scattered);
    damage_each_bit(with_gaps);
    damage_each_bit(crowding);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_of_every_width_take_that_width),
        cmocka_unit_test(any_mix_of_cells_comes_back),
        cmocka_unit_test(a_few_odd_cells_do_not_spoil_the_rest),
        cmocka_unit_test(regular_columns_are_small),
        cmocka_unit_test(a_place_gives_back_its_number),
        cmocka_unit_test(vector_and_portable_tag_compares_agree_with_a_loop),
        cmocka_unit_test(every_way_of_finding_numbers_agrees),
        cmocka_unit_test(dense_ids_take_no_keys_and_gaps_only_a_bitmap),
        cmocka_unit_test(damage_is_refused_and_a_forged_checksum_reads_safely),
    };

    random_numbers = random_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
