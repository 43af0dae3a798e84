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

struct span scan_field(struct span *text)
{
    struct span field = {text->data, 0};

    while (field.size < text->size && !is_blank(field.data[field.size]))
        field.size++;
    *text = scan_past_space(span_from(*text, field.size));
    return field;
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
