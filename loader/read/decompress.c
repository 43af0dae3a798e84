/* Compressed files, known by their magic numbers. There may be several members, as after `cat`. */
#include "loader/read/codec.h"
#include "loader/read/sink.h"

#define OUTPUT_SIZE (32 * KIB)

static const struct codec *const codecs[] = {&codec_gzip, &codec_zstd, &codec_xz, &codec_bzip2};

struct decompressor {
    struct sink sink;
    const struct codec *codec;
    struct decoding *decoding;
    struct buffer output;
};

static int decompress(struct decompressor *decompressor, struct span *bytes, struct error *error)
{
    struct span output = {decompressor->output.data, OUTPUT_SIZE};
    int step = decompressor->codec->step(decompressor->decoding, bytes, decompressor->output.data,
                                         &output.size, error);
    struct error later;
    int r = sink_write(decompressor->sink.next, output, &later);

    if (r < 0)
        *error = later; /* it lies earlier in the file */
    return r < 0 ? r : step < 0 ? step : output.size == OUTPUT_SIZE;
}

static int decompressor_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct decompressor *decompressor = CONTAINER_OF(sink, struct decompressor, sink);
    struct decoding *decoding = decompressor->decoding;
    int full = 0;

    while (full >= 0 && (bytes.size > 0 || (full && !decoding->between_members))) {
        /* Tapes and block devices pad a file with zeros, and no member starts with one. */
        if (decoding->between_members && bytes.data[0] == 0)
            bytes = span_from(bytes, 1);
        else if (decoding->between_members && decompressor->codec->start(decoding) < 0)
            return error_memory(error);
        else
            full = decompress(decompressor, &bytes, error);
    }
    return MIN(full, 0);
}

static int decompressor_end(struct sink *sink, struct error *error)
{
    const struct decompressor *decompressor = CONTAINER_OF(sink, struct decompressor, sink);
    const struct decoding *decoding = decompressor->decoding;
    const char *name = decompressor->codec->name;

    if (!decoding->between_members)
        return error_set(error, -EBADMSG, "the %s archive is cut off", name);
    if (decoding->lacking)
        return error_set(error, -EBADMSG, "the %s archive is cut off: it lacks %s", name,
                         decoding->lacking);
    return 0;
}

static void decompressor_release(struct sink *sink)
{
    struct decompressor *decompressor = CONTAINER_OF(sink, struct decompressor, sink);
    struct decoding *decoding = decompressor->decoding;

    buffer_free(&decompressor->output);
    if (!decoding)
        return;
    decompressor->codec->release(decoding);
    grant_release(decoding->grant, decoding->charged);
    free(decoding);
}

static int decompressor_new(struct reader *reader, const struct codec *codec, struct sink **place,
                            struct error *error)
{
    static const struct sink_operations operations = {
        sizeof(struct decompressor), decompressor_write, decompressor_end, decompressor_release};
    struct decompressor *decompressor = sink_new(reader, &operations, place);

    if (!decompressor || !(decompressor->decoding = calloc(1, codec->size)))
        return error_memory(error);
    decompressor->codec = codec;
    decompressor->decoding->grant = decompressor->output.grant = reader->source.grant;
    if (!buffer_reserve(&decompressor->output, OUTPUT_SIZE) ||
        codec->start(decompressor->decoding) < 0)
        return error_memory(error);
    return sink_peek(reader, content_choose, &decompressor->sink.next, error);
}

int decompress_choose(struct reader *reader, struct span *head, struct sink **place,
                      struct error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(codecs); i++)
        if (codecs[i]->claims(*head))
            return decompressor_new(reader, codecs[i], place, error);
    return content_choose(reader, head, place, error);
}
