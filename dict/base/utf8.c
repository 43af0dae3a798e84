#include "dict/base/utf8.h"

#define BLOCK_SIZE 32

size_t utf8_decode(struct span text, uint32_t *code)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t first = (uint8_t)text.data[0];
    size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

    *code = first;
    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first >= 0xf8 || size > text.size)
        return 0;
    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if (!utf8_continues(text.data[i]))
            return 0;
        *code = *code << 6 | (text.data[i] & 0x3f);
    }
    return *code >= least[size] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? size
                                                                                           : 0;
}

char *utf8_encode(uint32_t code, char *out)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

static bool is_ascii_block(const char *bytes)
{
    uint64_t all = load64(bytes) | load64(bytes + 8) | load64(bytes + 16) | load64(bytes + 24);

    return !(all & UINT64_C(0x8080808080808080));
}

size_t utf8_valid_size(struct span text)
{
    size_t at = 0;
    uint32_t code;

    while (at < text.size) {
        while (text.size - at >= BLOCK_SIZE && is_ascii_block(text.data + at))
            at += BLOCK_SIZE;
        for (size_t end = MIN(at + BLOCK_SIZE, text.size), size; at < end; at += size) {
            size = utf8_decode(span_from(text, at), &code);
            if (size == 0)
                return at;
        }
    }
    return at;
}
