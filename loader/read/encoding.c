/* Turns text into UTF-8, if its first bytes or the `encoding` setting say that it is not. */
#include <iconv.h>
#include <inttypes.h>

#include "loader/read/text_sink.h"
#include "loader/text/scan.h"

#define PIECE_SIZE (8 * KIB)

struct decoder {
    struct sink sink;
    char name[64];
    iconv_t iconv;
    bool open;
    bool tentative; /* the text may be UTF-8 after all, and so far it is ASCII */
    bool needless;  /* it has proved to be UTF-8 */
    size_t held;    /* bytes of `input`: between writes, the start of a character */
    char input[PIECE_SIZE];
    char output[PIECE_SIZE];
};

static int refuse(const struct decoder *decoder, const char *fault, struct error *error)
{
    return error_set(error, -EBADMSG, "line %" PRIu64 ": %s %s; see `encoding`",
                     text_sink_line(decoder->sink.reader->text), fault, decoder->name);
}

/* Converts what is held, but for the start of a character at its end. */
static int convert(struct decoder *decoder, struct error *error)
{
    char *in = decoder->input;
    int failure;

    do {
        char *out = decoder->output;
        size_t room = PIECE_SIZE;

        failure = iconv(decoder->iconv, &in, &decoder->held, &out, &room) == SIZE_MAX ? errno : 0;

        int r = sink_write(decoder->sink.next, span_between(decoder->output, out), error);

        if (r < 0)
            return r;
    } while (failure == E2BIG);
    memmove(decoder->input, in, decoder->held);
    return failure == EILSEQ ? refuse(decoder, "the text is not valid", error) : 0;
}

/* Passes ASCII on. The first other line tells whether the text is UTF-8. */
static int pass_ascii(struct decoder *decoder, bool ended, struct error *error)
{
    struct span held = {decoder->input, decoder->held}, ascii = {held.data, 0};

    while (ascii.size < held.size && (uint8_t)held.data[ascii.size] < 0x80)
        ascii.size++;

    struct span rest = span_from(held, ascii.size), line = rest;
    size_t size = scan_line(&line).size;
    bool full = rest.size == PIECE_SIZE;

    if (rest.size > 0 && (size < rest.size || ended || full)) {
        decoder->tentative = false;
        decoder->needless = utf8_valid_size(rest) + (size == PIECE_SIZE ? UTF8_MOST : 0) >= size;
    }

    struct span passed = decoder->needless ? held : ascii;
    int r = sink_write(decoder->sink.next, passed, error);

    decoder->held -= passed.size;
    memmove(decoder->input, decoder->input + passed.size, decoder->held);
    return r;
}

static int pass_held(struct decoder *decoder, bool ended, struct error *error)
{
    int r = decoder->tentative ? pass_ascii(decoder, ended, error) : 0;

    return r < 0 || decoder->tentative || decoder->needless ? r : convert(decoder, error);
}

static int decoder_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct decoder *decoder = CONTAINER_OF(sink, struct decoder, sink);
    int r = 0;

    while (r == 0 && bytes.size > 0 && !decoder->needless) {
        size_t size = MIN(bytes.size, PIECE_SIZE - decoder->held);

        memcpy(decoder->input + decoder->held, bytes.data, size);
        decoder->held += size;
        bytes = span_from(bytes, size);
        r = pass_held(decoder, false, error);
    }
    return r < 0 ? r : sink_write(sink->next, bytes, error);
}

static int decoder_end(struct sink *sink, struct error *error)
{
    struct decoder *decoder = CONTAINER_OF(sink, struct decoder, sink);
    int r = pass_held(decoder, true, error);
    char *out = decoder->output;
    size_t room = PIECE_SIZE;

    if (r < 0)
        return r;
    if (decoder->held > 0)
        return refuse(decoder, "the file is cut off within a character of", error);

    /* Some encodings hold a letter back in case an accent follows. */
    iconv(decoder->iconv, NULL, NULL, &out, &room);
    return sink_write(sink->next, span_between(decoder->output, out), error);
}

static void decoder_release(struct sink *sink)
{
    struct decoder *decoder = CONTAINER_OF(sink, struct decoder, sink);

    if (decoder->open)
        iconv_close(decoder->iconv);
}

/* The encoding of the text, or NULL if it needs no converting. Drops a byte order mark. */
static const char *detect(struct span *head, const char *declared)
{
    const struct {
        struct span bytes;
        const char *encoding;
    } boms[] = {
        {SPAN("\xef\xbb\xbf"), NULL},   {SPAN("\xff\xfe\0\0"), "UTF-32LE"},
        {SPAN("\xff\xfe"), "UTF-16LE"}, {SPAN("\0\0\xfe\xff"), "UTF-32BE"},
        {SPAN("\xfe\xff"), "UTF-16BE"},
    };
    size_t zeros[2] = {0}, pairs = head->size / 2;

    for (size_t i = 0; i < ARRAY_SIZE(boms); i++) {
        if (span_starts_with(*head, boms[i].bytes)) {
            *head = span_from(*head, boms[i].bytes.size);
            return boms[i].encoding;
        }
    }

    /* Without one, UTF-16 shows in the zero that goes with every ASCII character. */
    for (size_t i = 0; i < 2 * pairs; i++)
        zeros[i % 2] += head->data[i] == 0;
    if (declared || pairs < 2 || MIN(zeros[0], zeros[1]) > 0 ||
        zeros[0] + zeros[1] <= pairs * 2 / 3)
        return declared;
    return zeros[0] ? "UTF-16BE" : "UTF-16LE";
}

int encoding_choose(struct reader *reader, struct span *head, struct sink **place,
                    struct error *error)
{
    static const struct sink_operations operations = {sizeof(struct decoder), decoder_write,
                                                      decoder_end, decoder_release};
    const char *start = head->data, *name = detect(head, reader->source.reading.encoding);

    /* A question may be written like the dictionary's loads, or in the UTF-8 of its answers. */
    bool tentative = !name && head->data == start;

    if (tentative)
        name = reader->source.load_reading.encoding;
    if (!name)
        return text_sink_new(reader, place, error);

    struct decoder *decoder = sink_new(reader, &operations, place);

    if (!decoder)
        return error_memory(error);
    decoder->tentative = tentative;
    strncpy(decoder->name, name, sizeof(decoder->name) - 1);
    decoder->iconv = iconv_open("UTF-8", name);
    decoder->open = (intptr_t)decoder->iconv != -1;
    if (!decoder->open)
        return errno == ENOMEM ? error_memory(error)
                               : error_set(error, -EBADMSG, "this system cannot read `encoding %s`",
                                           decoder->name);
    return text_sink_new(reader, &decoder->sink.next, error);
}
