#include "fs/text/printable.h"

static const struct {
    uint32_t first, last;
} unprintable[] = {
    {0x00, 0x1f},           /* controls */
    {0x7f, 0x9f},           /* more controls, among them a one-character escape sequence */
    {0x2028, 0x202e},       /* line separators, and overrides of the writing direction */
    {0x2066, 0x2069},       /* isolates of the writing direction */
    {0xd800, 0xdfff},       /* surrogates */
    {0x110000, UINT32_MAX}, /* past the last character */
};

size_t printable_size(struct span text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t lead = (uint8_t)text.data[0];
    size_t ones = 8 - bit_width((uint8_t)~lead), size = MAX(ones, 1);
    uint32_t code = lead & (0x7fU >> ones);

    if (ones == 1 || size >= ARRAY_SIZE(least) || size > text.size)
        return 0;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3f);
    }
    for (size_t i = 0; i < ARRAY_SIZE(unprintable); i++)
        if (code >= unprintable[i].first && code <= unprintable[i].last)
            return 0;
    return code >= least[size] ? size : 0;
}

void printable_put(struct span text, struct buffer *out)
{
    while (text.size) {
        size_t size = printable_size(text);

        if (size)
            buffer_put(out, (struct span){text.data, size});
        else
            buffer_printf(out, "\\x%02x", (uint8_t)text.data[0]);
        text = span_from(text, MAX(size, 1));
    }
}
