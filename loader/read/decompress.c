/* gzip and zstd, known by their magic numbers. There may be several members, as after `cat`. */
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "loader/read/sink.h"
#include "loader/text/scan.h"

#define OUTPUT_SIZE (32 * KIB)

/* zlib's window and state, as its manual gives them. */
#define GZIP_MEMORY (40 * KIB)

/* What `zstd -19` needs is always allowed; more only if it is a small part of work_mem. */
#define ZSTD_WINDOW_LEAST (8 * MIB)
#define ZSTD_WINDOW_MOST (2048 * MIB)

struct decompressor {
    struct sink sink;
    const struct codec *codec;
    z_stream gzip;
    ZSTD_DStream *zstd;
    size_t zstd_portion; /* the most input for its next call */
    size_t charged;
    bool between_members;
    char output[OUTPUT_SIZE];
};

struct codec {
    const char *name;
    bool (*claims)(struct span head);
    int (*start)(struct decompressor *decompressor);

    /* Takes some bytes off `input`, and says how many it has put in `output`, even if it fails. */
    int (*step)(struct decompressor *decompressor, struct span *input, size_t *size,
                struct error *error);
};

/* Brings the charge up to what the codec now holds. */
static int charge(struct decompressor *decompressor, size_t codec_size)
{
    size_t total = MAX(sizeof(*decompressor) + codec_size, decompressor->charged);

    if (total > decompressor->charged &&
        !grant_charge(&decompressor->sink.intake->grant, total - decompressor->charged))
        return -ENOMEM;
    decompressor->charged = total;
    return 0;
}

static bool gzip_claims(struct span head)
{
    return span_starts_with(head, SPAN("\x1f\x8b"));
}

static int gzip_start(struct decompressor *decompressor)
{
    const int gzip_wrapper = 16;

    if (charge(decompressor, GZIP_MEMORY) < 0)
        return -ENOMEM;
    return inflateInit2(&decompressor->gzip, MAX_WBITS + gzip_wrapper) == Z_OK ? 0 : -ENOMEM;
}

static int gzip_step(struct decompressor *decompressor, struct span *input, size_t *size,
                     struct error *error)
{
    z_stream *stream = &decompressor->gzip;

    if (decompressor->between_members)
        inflateReset(stream);
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = (uInt)MIN(input->size, MIB);
    stream->next_out = (Bytef *)decompressor->output;
    stream->avail_out = OUTPUT_SIZE;

    int status = inflate(stream, Z_NO_FLUSH);

    *input = span_between((const char *)stream->next_in, input->data + input->size);
    *size = OUTPUT_SIZE - stream->avail_out;
    decompressor->between_members = status == Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return 0;
    if (status == Z_MEM_ERROR)
        return error_memory(error);
    return error_set(error, -EBADMSG, "the gzip data is damaged: %s",
                     stream->msg ? stream->msg : zError(status));
}

static bool zstd_claims(struct span head)
{
    uint32_t magic = head.size >= sizeof(magic) ? load32(head.data) : 0;

    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static int zstd_start(struct decompressor *decompressor)
{
    size_t work_mem = decompressor->sink.intake->grant.budget->limit;
    size_t window = CLAMP(work_mem / 4, ZSTD_WINDOW_LEAST, ZSTD_WINDOW_MOST);

    decompressor->zstd_portion = 1;
    decompressor->zstd = ZSTD_createDStream();
    if (!decompressor->zstd)
        return -ENOMEM;
    ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, (int)bit_width(window) - 1);
    return 0;
}

/*
 * A call that fails does not count what it wrote first, so which fault of a damaged file is met
 * first would depend on the writes. Hence no call gets input beyond the end of a block.
 */
static size_t zstd_next_portion(size_t hint, bool output_was_full)
{
    const size_t block_header = 3;

    return output_was_full ? 0 : MAX(hint, block_header + 1) - block_header;
}

static int zstd_step(struct decompressor *decompressor, struct span *input, size_t *size,
                     struct error *error)
{
    ZSTD_inBuffer in = {input->data, MIN(input->size, decompressor->zstd_portion), 0};
    ZSTD_outBuffer out = {decompressor->output, OUTPUT_SIZE, 0};
    size_t status = ZSTD_decompressStream(decompressor->zstd, &out, &in);
    ZSTD_ErrorCode code = ZSTD_getErrorCode(status);

    *input = span_from(*input, in.pos);
    *size = out.pos;
    decompressor->between_members = status == 0;
    decompressor->zstd_portion = zstd_next_portion(status, status != 0 && out.pos == out.size);
    if (code == ZSTD_error_frameParameter_windowTooLarge)
        return error_set(error, -EBADMSG,
                         "the zstd window is over the limit, a quarter of work_mem: compress "
                         "without --long or --ultra, or decompress first");

    /* A frame's window is known only now, but no more than one block of it has been touched. */
    if (code == ZSTD_error_memory_allocation ||
        charge(decompressor, ZSTD_sizeof_DStream(decompressor->zstd)) < 0)
        return error_memory(error);
    if (code != ZSTD_error_no_error)
        return error_set(error, -EBADMSG, "the zstd data is damaged: %s",
                         ZSTD_getErrorName(status));
    return 0;
}

static const struct codec codecs[] = {
    {"gzip", gzip_claims, gzip_start, gzip_step},
    {"zstd", zstd_claims, zstd_start, zstd_step},
};

static int decompressor_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct decompressor *decompressor = CONTAINER_OF(sink, struct decompressor, sink);
    struct span output = {decompressor->output, 0};

    do {
        int step = decompressor->codec->step(decompressor, &bytes, &output.size, error);
        struct error later;
        int r = sink_write(sink->next, output, &later);

        if (r < 0)
            *error = later; /* it lies earlier in the file */
        if (r < 0 || step < 0)
            return r < 0 ? r : step;
    } while (bytes.size > 0 || (output.size == OUTPUT_SIZE && !decompressor->between_members));
    return 0;
}

static int decompressor_end(struct sink *sink, struct error *error)
{
    struct decompressor *decompressor = CONTAINER_OF(sink, struct decompressor, sink);

    if (decompressor->between_members)
        return 0;
    return error_set(error, -EBADMSG, "the %s archive is cut off", decompressor->codec->name);
}

static void decompressor_release(struct sink *sink)
{
    struct decompressor *decompressor = CONTAINER_OF(sink, struct decompressor, sink);

    inflateEnd(&decompressor->gzip);
    ZSTD_freeDStream(decompressor->zstd);
    grant_release(&sink->intake->grant, decompressor->charged);
}

int decompress_choose(struct intake *intake, struct span *head, struct sink **place,
                      struct error *error)
{
    static const struct sink_operations operations = {
        sizeof(struct decompressor), decompressor_write, decompressor_end, decompressor_release};

    for (size_t i = 0; i < ARRAY_SIZE(codecs); i++) {
        if (!codecs[i].claims(*head))
            continue;

        struct decompressor *decompressor = sink_new(intake, &operations, place);

        if (!decompressor || codecs[i].start(decompressor) < 0)
            return error_memory(error);
        decompressor->codec = &codecs[i];
        return sink_peek(intake, content_choose, &decompressor->sink.next, error);
    }
    return content_choose(intake, head, place, error);
}
