#include <zstd.h>
#include <zstd_errors.h>

#include "loader/read/codec.h"

struct zstd {
    struct decoding decoding;
    ZSTD_DStream *stream;
    size_t portion; /* the most input for its next call */
};

static bool claims(struct span head)
{
    uint32_t magic = head.size >= sizeof(magic) ? load32(head.data) : 0;

    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static int start(struct decoding *decoding)
{
    struct zstd *zstd = CONTAINER_OF(decoding, struct zstd, decoding);

    zstd->portion = 1;
    if (!zstd->stream && !(zstd->stream = ZSTD_createDStream()))
        return -ENOMEM;
    ZSTD_DCtx_setParameter(zstd->stream, ZSTD_d_windowLogMax,
                           (int)bit_width(decoding_window(decoding)) - 1);
    return 0;
}

/*
 * A call that fails does not count what it wrote first, so which fault of a damaged file is met
 * first would depend on the writes. Hence no call gets input beyond the end of a block.
 */
static size_t next_portion(size_t hint, bool output_was_full)
{
    const size_t block_header = 3;

    return output_was_full ? 0 : MAX(hint, block_header + 1) - block_header;
}

static int step(struct decoding *decoding, struct span *input, char *output, size_t *size,
                struct error *error)
{
    struct zstd *zstd = CONTAINER_OF(decoding, struct zstd, decoding);
    ZSTD_inBuffer in = {input->data, MIN(input->size, zstd->portion), 0};
    ZSTD_outBuffer out = {.size = *size};

    out.dst = output;

    size_t status = ZSTD_decompressStream(zstd->stream, &out, &in);
    ZSTD_ErrorCode code = ZSTD_getErrorCode(status);

    *input = span_from(*input, in.pos);
    *size = out.pos;
    decoding->between_members = status == 0;
    zstd->portion = next_portion(status, status != 0 && out.pos == out.size);
    if (code == ZSTD_error_frameParameter_windowTooLarge)
        return error_set(error, -EBADMSG,
                         "the zstd window is over the limit, a quarter of work_mem: compress "
                         "without --long or --ultra, or decompress first");

    /* A frame's window is known only now, but no more than one block of it has been touched. */
    if (code == ZSTD_error_memory_allocation ||
        decoding_charge(decoding, ZSTD_sizeof_DStream(zstd->stream)) < 0)
        return error_memory(error);
    if (code != ZSTD_error_no_error)
        return error_set(error, -EBADMSG, "the zstd data is damaged: %s",
                         ZSTD_getErrorName(status));
    return 0;
}

static void release(struct decoding *decoding)
{
    ZSTD_freeDStream(CONTAINER_OF(decoding, struct zstd, decoding)->stream);
}

const struct codec codec_zstd = {"zstd", sizeof(struct zstd), claims, start, step, release};
