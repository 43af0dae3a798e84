#include "fs/tree/text.h"

struct text {
    struct handle handle;
    struct buffer content;
    struct claim bytes;
};

static int render(struct request *request, struct node *node, struct buffer *out)
{
    int r = node->kind->render(request, node, out);

    return r < 0 ? r : buffer_status(out);
}

int text_measure(struct request *request, struct node *node, uint64_t *size)
{
    CLEANUP(buffer_free) struct buffer content = {0};
    int r = render(request, node, &content);

    *size = content.size;
    return r;
}

static int text_read(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                     UNUSED struct error *error)
{
    struct text *text = CONTAINER_OF(handle, struct text, handle);

    reply->bytes = read_range(buffer_span(&text->content), offset, size);
    return 0;
}

static void text_clear(struct handle *handle)
{
    struct text *text = CONTAINER_OF(handle, struct text, handle);

    buffer_free(&text->content);
    claim_release(&text->bytes);
}

static const struct handle_type text_type = {
    .size = sizeof(struct text),
    .quota = QUOTA_READERS,
    .read = text_read,
    .clear = text_clear,
};

int text_open(struct request *request, struct node *node, struct handle **result)
{
    CLEANUP(handle_freep) struct handle *handle = NULL;
    struct error error;
    int r = handle_new(request, node, &text_type, &handle);

    if (r < 0)
        return r;

    struct text *text = CONTAINER_OF(handle, struct text, handle);

    r = render(request, node, &text->content);
    if (r < 0)
        return r;
    text->bytes = (struct claim){&request->mount->quotas, request->user, QUOTA_TEXT, .amount = 0};
    r = claim_set(&text->bytes, text->content.size, &error);
    if (r < 0)
        return request_refuse(request, node, r, "%.255s: %s", node->name, error.message);
    kernel_resize(&request->mount->kernel, node, text->content.size);
    *result = TAKE(handle);
    return 0;
}
