#include "loader/load/load.h"

#include "loader/read/reader.h"

/*
 * A shell or awk ignores an error from close, so a write below this size is checked before it
 * returns. Larger ones come from tools that do not, and are parsed while the next one arrives.
 */
#define SMALL_WRITE (32 * KIB)

struct load {
    struct intake intake;
    struct sink *sink; /* NULL once the input has ended */
    bool committed;
    int failure;
    struct error error;
};

/* Makes the result of a step the load's own, and lets go of everything if it is a failure. */
static int settle(struct load *load, int r, struct error *error)
{
    struct intake *intake = &load->intake;

    if (r >= 0)
        return 0;
    if (!load->failure) {
        struct error earlier;
        int flushed = intake->reader ? reader_flush(intake->reader, &earlier) : 0;

        /* Of two faults, the first in the file is reported, however the work was shared out. */
        load->failure = flushed < 0 ? flushed : r;
        load->error = flushed < 0 ? earlier : *error;
        error_prefix(&load->error, r, "%.*s: ", NAME_MAX, intake->options.file_name);
        dictionary_counters(intake->dictionary)->failed_loads++;
        sink_free(TAKE(load->sink));
        intake_close(intake);
    }
    *error = load->error;
    return load->failure;
}

int load_new(struct dictionary *dictionary, const struct load_options *options,
             struct load **result, struct error *error)
{
    CLEANUP(load_freep) struct load *load = calloc(1, sizeof(*load));

    if (!load)
        return error_memory(error);

    int r = intake_open(&load->intake, dictionary, options, error);

    if (r == 0)
        r = sink_peek(&load->intake, bundle_choose, &load->sink, error);
    if (r < 0)
        return r;
    *result = TAKE(load);
    return 0;
}

void load_free(struct load *load)
{
    if (!load)
        return;
    sink_free(load->sink);
    intake_close(&load->intake);
    free(load);
}

int load_write(struct load *load, struct span bytes, struct error *error)
{
    int r = load->failure;

    if (r == 0 && !load->sink)
        return error_set(error, -EBADF, "the load's input has already ended");
    if (r == 0)
        r = sink_write(load->sink, bytes, error);
    if (r == 0 && bytes.size < SMALL_WRITE && load->intake.reader)
        r = reader_flush(load->intake.reader, error);
    return settle(load, r, error);
}

static int end_input(struct load *load, struct error *error)
{
    int r = load->failure ? load->failure : sink_end(load->sink, error);

    if (r == 0)
        sink_free(TAKE(load->sink));
    return r;
}

int load_park(struct load *load, struct error *error)
{
    struct intake *intake = &load->intake;
    int r = end_input(load, error);

    if (r == 0 && intake->batch)
        r = intake_park(intake, error);
    return settle(load, r, error);
}

int load_commit(struct load *load, struct error *error)
{
    int r = end_input(load, error);

    if (r == 0 && !load->committed)
        r = intake_commit(&load->intake, error);
    load->committed = r == 0;
    return settle(load, r, error);
}

uint64_t load_bytes(const struct load *load)
{
    return load->intake.bytes;
}
