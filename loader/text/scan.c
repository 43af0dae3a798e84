#include "loader/text/scan.h"

/* A lane counts in one byte, so the lanes are added up before any can pass 127. */
#define ROUNDS_PER_SUM 127

uint64_t scan_count_lines(struct span text)
{
    uint64_t lines = 0;
    size_t at = 0;

    while (text.size - at > sizeof(lanes_t)) {
        size_t rounds = MIN((text.size - at - 1) / sizeof(lanes_t), ROUNDS_PER_SUM);
        lanes_t counts = {0};

        for (; rounds > 0; rounds--, at += sizeof(lanes_t)) {
            lanes_t here = lanes_load(text.data + at), next = lanes_load(text.data + at + 1);

            counts -= (here == '\n') | ((here == '\r') & (next != '\n'));
        }
        for (size_t lane = 0; lane < sizeof(lanes_t); lane++)
            lines += (uint8_t)counts[lane];
    }
    for (; at < text.size; at++)
        lines += is_line_end(text.data[at]) && !span_starts_with(span_from(text, at), SPAN("\r\n"));
    return lines;
}

struct span scan_line(struct span *text)
{
    struct span line = {text->data, 0};

    while (text->size - line.size >= SCAN_WIDTH && !scan_stops(line.data + line.size, '\n', '\n'))
        line.size += SCAN_WIDTH;
    while (line.size < text->size && !is_line_end(line.data[line.size]))
        line.size++;
    *text = span_from(*text, line.size);
    *text = span_from(*text, span_starts_with(*text, SPAN("\r\n")) ? 2 : MIN(text->size, 1));
    return line;
}

size_t scan_whole_lines(struct span text)
{
    size_t size = text.size;

    while (size >= SCAN_WIDTH && !scan_stops(text.data + size - SCAN_WIDTH, '\n', '\n'))
        size -= SCAN_WIDTH;
    while (size > 0 && !is_line_end(text.data[size - 1]))
        size--;
    return size;
}

struct span scan_past_space(struct span text)
{
    while (text.size > 0 && is_space(text.data[0]))
        text = span_from(text, 1);
    return text;
}

struct span scan_trim(struct span text)
{
    text = scan_past_space(text);
    while (text.size > 0 && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* The size of the character that starts a text which is not empty, or 0 if it is malformed. */
static size_t character_size(struct span text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t first = (uint8_t)text.data[0];
    size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    uint32_t code = first & (0x7fU >> size);

    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first >= 0xf8 || size > text.size)
        return 0;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3f);
    }
    return code >= least[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size : 0;
}

static bool is_ascii_block(const char *bytes)
{
    uint64_t all = load64(bytes) | load64(bytes + 8) | load64(bytes + 16) | load64(bytes + 24);

    return !(all & UINT64_C(0x8080808080808080));
}

size_t scan_utf8(struct span text)
{
    size_t at = 0;

    while (at < text.size) {
        while (text.size - at >= SCAN_WIDTH && is_ascii_block(text.data + at))
            at += SCAN_WIDTH;
        for (size_t end = MIN(at + SCAN_WIDTH, text.size), size; at < end; at += size) {
            size = character_size(span_from(text, at));
            if (size == 0)
                return at;
        }
    }
    return at;
}
