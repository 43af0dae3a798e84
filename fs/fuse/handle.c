#include "fs/fuse/handle.h"

#include "fs/fuse/mount.h"

void handles_init(struct handles *handles)
{
    *handles = (struct handles){.lock = PTHREAD_MUTEX_INITIALIZER};
    link_init(&handles->open);
}

void handles_close_all(struct handles *handles)
{
    while (!link_is_alone(&handles->open))
        handle_free(CONTAINER_OF(handles->open.next, struct handle, link));
}

void handles_visit(struct handles *handles, const struct node *node,
                   void (*visit)(struct handle *handle, void *context), void *context)
{
    HOLD(&handles->lock);

    FOR_EACH (struct handle, handle, &handles->open)
        if (handle->node == node) {
            visit(handle, context);
            return;
        }
}

int handle_new(const struct request *request, struct node *node, const struct handle_type *type,
               struct handle **result)
{
    struct mount *mount = request->mount;
    struct claim claim = {&mount->quotas, request->user, type->quota, .amount = 0};
    struct error error;
    int r = claim_set(&claim, 1, &error);

    if (r < 0)
        return request_refuse(request, node, r, "%.255s: %s", node->name, error.message);

    struct handle *handle = calloc(1, type->size);

    if (!handle) {
        claim_release(&claim);
        return -ENOMEM;
    }
    *handle = (struct handle){type, mount, node, claim, .lock = PTHREAD_MUTEX_INITIALIZER};
    mount->handles.writers += type->quota == QUOTA_WRITERS;

    HOLD(&mount->handles.lock);
    link_append(&mount->handles.open, &handle->link);
    *result = handle;
    return 0;
}

void handle_free(struct handle *handle)
{
    struct handles *handles = &handle->mount->handles;

    /* The kernel can release a handle while the thread that last replied has yet to unlock it. */
    pthread_mutex_lock(&handle->lock);
    pthread_mutex_unlock(&handle->lock);

    pthread_mutex_lock(&handles->lock);
    link_remove(&handle->link);
    pthread_mutex_unlock(&handles->lock);

    if (handle->type->clear)
        handle->type->clear(handle);
    claim_release(&handle->claim);
    handles->writers -= handle->type->quota == QUOTA_WRITERS;
    handles->closed++;
    free(handle);
}
