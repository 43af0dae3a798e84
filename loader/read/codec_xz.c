/*
 * xz. Its decoder stops when it wants more memory than it has been allowed, so that is charged
 * first.
 */
#include <lzma.h>

#include "loader/read/codec.h"

/* What the decoder needs besides its window. */
#define OVERHEAD (128 * KIB)

struct xz {
    struct decoding decoding;
    lzma_stream stream;
};

static bool claims(struct span head)
{
    return span_starts_with(head, SPAN("\3757zXZ\0"));
}

static int start(struct decoding *decoding)
{
    lzma_stream *stream = &CONTAINER_OF(decoding, struct xz, decoding)->stream;

    if (decoding_charge(decoding, OVERHEAD) < 0)
        return -ENOMEM;
    return lzma_stream_decoder(stream, decoding->charged, 0) == LZMA_OK ? 0 : -ENOMEM;
}

static int allow_memory(struct decoding *decoding, lzma_stream *stream, struct error *error)
{
    uint64_t wanted = lzma_memusage(stream);

    if (wanted > decoding_window(decoding) + OVERHEAD)
        return error_set(error, -EBADMSG,
                         "the xz dictionary of %zu MiB is over the limit, a quarter of work_mem: "
                         "compress with -6 or less, or pipe it through xzcat",
                         (size_t)wanted / MIB);
    if (decoding_charge(decoding, wanted) < 0)
        return error_memory(error);
    lzma_memlimit_set(stream, wanted);
    return 0;
}

static int step(struct decoding *decoding, struct span *input, char *output, size_t *size,
                struct error *error)
{
    lzma_stream *stream = &CONTAINER_OF(decoding, struct xz, decoding)->stream;

    stream->next_in = (const uint8_t *)input->data;
    stream->avail_in = input->size;
    stream->next_out = (uint8_t *)output;
    stream->avail_out = *size;

    lzma_ret status = lzma_code(stream, LZMA_RUN);

    *input = span_from(*input, input->size - stream->avail_in);
    *size -= stream->avail_out;
    decoding->between_members = status == LZMA_STREAM_END;
    if (status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR)
        return 0;
    if (status == LZMA_MEMLIMIT_ERROR)
        return allow_memory(decoding, stream, error);
    if (status == LZMA_MEM_ERROR)
        return error_memory(error);
    return error_set(error, -EBADMSG, "the xz data is damaged");
}

static void release(struct decoding *decoding)
{
    lzma_end(&CONTAINER_OF(decoding, struct xz, decoding)->stream);
}

const struct codec codec_xz = {"xz", sizeof(struct xz), claims, start, step, release};
