#include <bzlib.h>

#include "loader/read/codec.h"

/* What the largest blocks need, as its manual gives it. */
#define MEMORY (3700 * KIB)

struct bzip2 {
    struct decoding decoding;
    bz_stream stream;
};

/* BZh and a digit could be text, but not with the magic of a block or of the end after them. */
static bool claims(struct span head)
{
    const size_t header_size = strlen("BZh9");

    return head.size > header_size && span_starts_with(head, SPAN("BZh")) &&
           (span_starts_with(span_from(head, header_size), SPAN("1AY&SY")) ||
            span_starts_with(span_from(head, header_size), SPAN("\x17rE8P\x90")));
}

static void release(struct decoding *decoding)
{
    BZ2_bzDecompressEnd(&CONTAINER_OF(decoding, struct bzip2, decoding)->stream);
}

static int start(struct decoding *decoding)
{
    bz_stream *stream = &CONTAINER_OF(decoding, struct bzip2, decoding)->stream;

    release(decoding);
    if (decoding_charge(decoding, MEMORY) < 0)
        return -ENOMEM;
    return BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK ? 0 : -ENOMEM;
}

static int step(struct decoding *decoding, struct span *input, char *output, size_t *size,
                struct error *error)
{
    bz_stream *stream = &CONTAINER_OF(decoding, struct bzip2, decoding)->stream;

    stream->next_in = (char *)input->data;
    stream->avail_in = (unsigned)MIN(input->size, MIB);
    stream->next_out = output;
    stream->avail_out = (unsigned)*size;

    int status = BZ2_bzDecompress(stream);

    *input = span_between(stream->next_in, input->data + input->size);
    *size -= stream->avail_out;
    decoding->between_members = status == BZ_STREAM_END;
    if (status == BZ_OK || status == BZ_STREAM_END)
        return 0;
    if (status == BZ_MEM_ERROR)
        return error_memory(error);
    return error_set(error, -EBADMSG, "the bzip2 data is damaged");
}

const struct codec codec_bzip2 = {"bzip2", sizeof(struct bzip2), claims, start, step, release};
