/* `digest`: one line, which is equal wherever the rows are equal. It is worked out at the open. */
#include "loader/write/digest.h"

#include <inttypes.h>

#include "fs/tree/export.h"
#include "fs/tree/text.h"

#define HEX_DIGITS 16

static int digest_measure(UNUSED struct request *request, UNUSED struct node *node, uint64_t *size)
{
    *size = HEX_DIGITS + strlen("\n");
    return 0;
}

static int digest_render(struct request *request, struct node *node, struct buffer *out)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct measuring measuring = measuring_for(request);
    struct error error;
    uint64_t digest;
    int r = kind_pin(request, node, &version);

    if (r < 0)
        return r;
    r = digest_of(&node->mounted->exports, version, &measuring, &digest, &error);
    if (r < 0)
        return r == -EINTR ? r : request_refuse(request, node, r, "digest: %s", error.message);
    buffer_printf(out, "%0*" PRIx64 "\n", HEX_DIGITS, digest);
    return 0;
}

const struct kind digest_kind = {
    .for_readers = R_OK,
    .measure = digest_measure,
    .render = digest_render,
    .open_reader = text_open,
};
