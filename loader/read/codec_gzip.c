/* gzip, and bgzip, whose members have a field BC and whose last member is empty. */
#define ZLIB_CONST
#include <zlib.h>

#include "loader/read/codec.h"

/* zlib's window and state, as its manual gives them. */
#define MEMORY (40 * KIB)

struct gzip {
    struct decoding decoding;
    z_stream stream;
    gz_header header;
    Bytef extra[2];
};

static bool claims(struct span head)
{
    return span_starts_with(head, SPAN("\x1f\x8b"));
}

static int start(struct decoding *decoding)
{
    struct gzip *gzip = CONTAINER_OF(decoding, struct gzip, decoding);
    const int gzip_wrapper = 16;

    if (decoding_charge(decoding, MEMORY) < 0 ||
        (gzip->stream.state ? inflateReset(&gzip->stream)
                            : inflateInit2(&gzip->stream, MAX_WBITS + gzip_wrapper)) != Z_OK)
        return -ENOMEM;
    memset(gzip->extra, 0, sizeof(gzip->extra));
    gzip->header = (gz_header){.extra = gzip->extra, .extra_max = sizeof(gzip->extra)};
    inflateGetHeader(&gzip->stream, &gzip->header);
    return 0;
}

static int step(struct decoding *decoding, struct span *input, char *output, size_t *size,
                struct error *error)
{
    struct gzip *gzip = CONTAINER_OF(decoding, struct gzip, decoding);
    z_stream *stream = &gzip->stream;

    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = (uInt)MIN(input->size, MIB);
    stream->next_out = (Bytef *)output;
    stream->avail_out = (uInt)*size;

    int status = inflate(stream, Z_NO_FLUSH);
    bool blocked = memcmp(gzip->extra, "BC", sizeof(gzip->extra)) == 0;

    *input = span_between((const char *)stream->next_in, input->data + input->size);
    *size -= stream->avail_out;
    decoding->between_members = status == Z_STREAM_END;
    decoding->lacking = blocked && stream->total_out > 0 ? "the empty block that ends bgzip" : NULL;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return 0;
    if (status == Z_MEM_ERROR)
        return error_memory(error);
    return error_set(error, -EBADMSG, "the gzip data is damaged: %s",
                     stream->msg ? stream->msg : zError(status));
}

static void release(struct decoding *decoding)
{
    inflateEnd(&CONTAINER_OF(decoding, struct gzip, decoding)->stream);
}

const struct codec codec_gzip = {"gzip", sizeof(struct gzip), claims, start, step, release};
