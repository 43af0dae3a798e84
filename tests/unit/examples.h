/* Small files with their right results. Each is loaded in two writes, cut at every offset. */
#pragma once

#include "tests/unit/check.h"
#include "tests/unit/fixture.h"

struct example {
    const char *name;
    const char *text;
    const char *rows;  /* as fixture_show gives them; or, if they start with {, as JSON Lines */
    const char *fault; /* in place of rows: part of the message */
    const char *settings;
    const char *before; /* a .csv file loaded first */
    const char *logged; /* part of a line of the log */
    enum change change;
    size_t size; /* if the text holds a NUL */
};

#define BYTES(literal) literal, .size = sizeof(literal) - 1

static inline void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no '%s' in: %s", part, text);
}

static inline bool example_holds(const struct example *example, struct span text,
                                 size_t first_write, size_t later_writes)
{
    CLEANUP(fixture_free) struct fixture fixture = fixture_open(16 * MIB, 1, example->settings);

    if (example->before)
        assert_int_equal(fixture_load(&fixture, CHANGE_ADD, "before.csv", span_of(example->before)),
                         0);

    CLEANUP(freep) char *was = strdup(fixture_show(&fixture));

    fixture.first_write = first_write;
    fixture.later_writes = later_writes;

    int r = fixture_load(&fixture, example->change, example->name, text);
    bool json = example->rows && example->rows[0] == '{';
    const char *rows = json ? fixture_show_as(&fixture, &notation_json) : fixture_show(&fixture);
    const char *log = fixture_string(&fixture.log);

    if (was && strcmp(rows, example->rows ? example->rows : was) == 0 &&
        (example->fault ? r == -EBADMSG && strstr(fixture.error.message, example->fault)
                        : r == 0) &&
        (!example->logged || strstr(log, example->logged)))
        return true;
    print_error("%s cut at %zu: %s\n%s%s\n%s\n", example->name, first_write, excerpt(text).text,
                log, r < 0 ? fixture.error.message : "", rows);
    return false;
}

static inline bool example_always_holds(const struct example *example, struct span text)
{
    bool holds = example_holds(example, text, 0, 0) && example_holds(example, text, 1, 1);

    for (size_t cut = 1; holds && cut < text.size; cut++)
        holds = example_holds(example, text, cut, 0);
    return holds;
}

static inline void check_examples(const struct example *examples, size_t count)
{
    size_t failures = 0;

    for (const struct example *example = examples; example < examples + count; example++)
        failures += !example_always_holds(
            example,
            (struct span){example->text, example->size ? example->size : strlen(example->text)});
    assert_int_equal(failures, 0);
}

/* Defines a test that checks the examples listed after its name. */
#define EXAMPLES(test, ...)                                     \
    static void test(UNUSED void **state)                       \
    {                                                           \
        static const struct example examples[] = {__VA_ARGS__}; \
                                                                \
        check_examples(examples, ARRAY_SIZE(examples));         \
    }
