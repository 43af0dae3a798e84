#include "dict/base/util.h"
#include "tests/unit/check.h"

/* Like the size of a batch when its run stops being paged: small, and from then on large. */
static size_t changing_bound(unsigned *readings)
{
    return (*readings)++ == 0 ? 13 : 256;
}

static void a_bound_that_changes_is_read_once(void **state UNUSED)
{
    unsigned readings[3] = {0};

    assert_int_equal(MIN(20, changing_bound(&readings[0])), 13);
    assert_int_equal(MAX(changing_bound(&readings[1]), 5), 13);
    assert_int_equal(CLAMP(changing_bound(&readings[2]), 5, 20), 13);
    assert_memory_equal(readings, ((unsigned[]){1, 1, 1}), sizeof(readings));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bound_that_changes_is_read_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
