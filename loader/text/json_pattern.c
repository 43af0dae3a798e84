#include "loader/text/json_pattern.h"

#include "loader/text/json_scan.h"

static struct json_gap gap_between(const char *start, const char *end)
{
    struct json_gap gap = {.text = span_between(start, end)};
    size_t size = MIN(gap.text.size, sizeof(gap.words));

    memcpy(gap.words, start, size);
    memset(gap.masks, 0xff, size);
    return gap;
}

void json_pattern_learn(struct json_pattern *pattern, struct span line, struct arena *scratch)
{
    const char *gap = line.data, *end = line.data + line.size;
    struct json_member member;
    struct error unused;
    size_t count = 0;

    pattern->count = 0;
    do {
        line = span_from(line, 1); /* the brace or a comma */
        if (count == JSON_PATTERN_MOST || json_take_name(&line, &member.name, scratch, &unused) < 0)
            return;
        line = scan_past_space(line);
        pattern->gaps[count++] = gap_between(gap, line.data);
        if (json_take_value(&line, &member, scratch, &unused) < 0)
            return;
        gap = line.data;
        line = scan_past_space(line);
    } while (span_starts_with(line, SPAN(",")));
    pattern->gaps[count] = gap_between(gap, end);
    pattern->count = count;
}

ALWAYS_INLINE bool has_gap(const struct json_gap *gap, const char *at, const char *end)
{
    const size_t head = sizeof(gap->words);

    if (((load64(at) & gap->masks[0]) ^ gap->words[0]) |
        ((load64(at + 8) & gap->masks[1]) ^ gap->words[1]))
        return false;
    return gap->text.size <= (size_t)(end - at) &&
           (gap->text.size <= head ||
            memcmp(at + head, gap->text.data + head, gap->text.size - head) == 0);
}

static __attribute__((noinline)) const char *
take_any_value(const char *at, const char *end, struct span *text, struct arena *scratch)
{
    struct span rest = span_between(at, end);
    struct json_member value;

    if (is_space(*at) || !json_take_value_in_line(&rest, &value, scratch))
        return NULL;
    *text = value.text;
    return rest.data;
}

/* Returns the end of the value at `at`, or NULL. Most are plain strings or integers. */
ALWAYS_INLINE const char *take_value(const char *at, const char *end, struct span *text,
                                     struct arena *scratch)
{
    if (*at == '"') {
        const char *stop = json_find_special(at + 1, end);

        *text = span_between(at + 1, stop);
        if (LIKELY(stop < end && *stop == '"'))
            return stop + 1;
    } else if (is_digit(*at)) {
        const char *stop = json_past_digits(at, end);

        *text = span_between(at, stop);
        if (LIKELY((*stop == ',' || *stop == '}') && (*at != '0' || text->size == 1)))
            return stop;
    }
    return take_any_value(at, end, text, scratch);
}

const char *json_pattern_take(const struct json_pattern *pattern, const char *at, const char *end,
                              struct span *texts, bool *bare, struct arena *scratch)
{
    for (size_t i = 0, count = pattern->count;; i++) {
        const struct json_gap *gap = &pattern->gaps[i];

        if (!has_gap(gap, at, end))
            return NULL;
        at += gap->text.size;
        if (i == count)
            return at;
        bare[i] = *at != '"';
        at = at < end ? take_value(at, end, &texts[i], scratch) : NULL;
        if (!at)
            return NULL;
    }
}
