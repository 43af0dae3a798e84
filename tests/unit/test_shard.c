#include "dict/shard/format1.h"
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
    assert_int_equal(pack(&packer, &rows, all_numbers, 7, &packed), 0);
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

    double bits = 8 * (double)packed.value_bytes / (double)count - format1_of(shard)->mark_bits;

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
        assert_int_equal(number_at(&spread, place_of(&spread, key)), key);
    }
}

static void expect_matches(struct matches matches, const char *stream, uint64_t bit, uint8_t tag)
{
    uint64_t expected = 0;

    for (uint64_t i = 0; i < matches.looked_at; i++)
        expected |= (uint64_t)(bits_get(stream, bit + 8 * i, 8) == tag) << (i << matches.shift);
    assert_int_equal(matches.bits, expected);
}

static void vector_and_portable_tag_compares_agree_with_a_loop(void **state UNUSED)
{
    char stream[64];

    for (unsigned round = 0; round < 50000; round++) {
        uint64_t bit = round % 8;
        unsigned width = 1 + round % 7;
        uint32_t first = 0;

        for (size_t i = 0; i < sizeof(stream); i++)
            stream[i] = (char)(random_next(&random_numbers) & (round % 2 ? 0x81 : 0xff));

        uint8_t tag = (uint8_t)bits_get(stream, bit + 8 * random_below(&random_numbers, 20), 8);

        expect_matches(tags_match(stream, bit, tag), stream, bit, tag);
        expect_matches(tags_match_portable(stream, bit, tag), stream, bit, tag);

        tag &= (uint8_t)bits_mask(width);
        while (first < 20 && bits_get(stream, bit + (uint64_t)first * width, width) != tag)
            first++;
        assert_int_equal(MIN(tags_find_narrow(stream, bit, width, 20, tag), 20), first);
    }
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

        if (cell_has_bytes(value))
            assert_in_range(value.data + value.size, bytes.data, bytes.data + bytes.size);
    }
    return r;
}

static void damage_is_refused_and_a_forged_checksum_reads_safely(void **state UNUSED)
{
    struct rows rows = {.count = 0};
    struct packer packer;
    struct packed packed;

    assert_int_equal(rows_reset(&rows, 1, 40), 0);
    for (size_t row = 0; row < 40; row++) {
        assert_int_equal(rows_push(&rows, cell_number(row * row), row * row), 0);
        rows.marks[row] = 0;
        rows.values[row] = of_any_kind(row, 20);
    }
    packer_init(&packer, NULL);
    assert_int_equal(pack(&packer, &rows, all_numbers, 7, &packed), 0);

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_of_every_width_take_that_width),
        cmocka_unit_test(any_mix_of_cells_comes_back),
        cmocka_unit_test(a_few_odd_cells_do_not_spoil_the_rest),
        cmocka_unit_test(regular_columns_are_small),
        cmocka_unit_test(a_place_gives_back_its_number),
        cmocka_unit_test(vector_and_portable_tag_compares_agree_with_a_loop),
        cmocka_unit_test(damage_is_refused_and_a_forged_checksum_reads_safely),
    };

    random_numbers = random_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
