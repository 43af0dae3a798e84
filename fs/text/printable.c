#include "fs/text/printable.h"

#include "dict/base/utf8.h"

static const struct {
    uint32_t first, last;
} unprintable[] = {
    {0x00, 0x1f},     /* controls */
    {0x7f, 0x9f},     /* more controls, among them a one-character escape sequence */
    {0x2028, 0x202e}, /* line separators, and overrides of the writing direction */
    {0x2066, 0x2069}, /* isolates of the writing direction */
};

size_t printable_size(struct span text)
{
    uint32_t code;
    size_t size = utf8_decode(text, &code);

    for (size_t i = 0; i < ARRAY_SIZE(unprintable); i++)
        if (code >= unprintable[i].first && code <= unprintable[i].last)
            return 0;
    return size;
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
