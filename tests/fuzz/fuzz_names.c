/* Any bytes as a key, as a file's name, and as text for a log. */
#include <assert.h>

#include "fs/text/name.h"
#include "fs/text/printable.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_key(struct span key)
{
    CLEANUP(buffer_free) struct buffer out = {0};

    name_encode(key, &out);

    struct span name = buffer_span(&out);

    assert(name.size && !span_equal(name, SPAN(".")) && !span_equal(name, SPAN("..")));
    assert(!memchr(name.data, '/', name.size) && !memchr(name.data, '\0', name.size));

    CLEANUP(freep) char *room = malloc(name.size);
    struct span decoded = name_decode(name, room);

    assert(span_equal(decoded, key));
}

static void check_printable(struct span text)
{
    CLEANUP(buffer_free) struct buffer once = {0};
    CLEANUP(buffer_free) struct buffer twice = {0};

    printable_put(text, &once);
    for (size_t i = 0; i < once.size; i++)
        assert((uint8_t)once.data[i] >= ' ' && once.data[i] != '\x7f');
    printable_put(buffer_span(&once), &twice);
    assert(span_equal(buffer_span(&once), buffer_span(&twice)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = {(const char *)data, size};
    CLEANUP(freep) char *room = malloc(size + 1);

    check_key(bytes);
    check_key(name_decode(bytes, room));
    check_printable(bytes);
    return 0;
}
