/* Gathering waits for the first read because busybox rm -r gives up on a folder it cannot open. */
#include "fs/fuse/listing.h"

#include "fs/fuse/kind.h"

struct item {
    uint64_t inode;
    size_t name; /* an offset in `names` */
    mode_t type;
};

struct listing {
    struct handle handle;
    struct buffer items, names;
    struct claim bytes;
    bool gathered;
};

static void listing_clear(struct handle *handle)
{
    struct listing *listing = CONTAINER_OF(handle, struct listing, handle);

    buffer_free(&listing->items);
    buffer_free(&listing->names);
    claim_release(&listing->bytes);
    listing->gathered = false;
}

static const struct handle_type listing_type = {
    .size = sizeof(struct listing),
    .quota = QUOTA_READERS,
    .clear = listing_clear,
};

int listing_open(const struct request *request, struct node *folder, struct handle **result)
{
    return handle_new(request, folder, &listing_type, result);
}

void listing_add(struct listing *listing, struct span name, mode_t type, uint64_t inode)
{
    struct item item = {inode, listing->names.size, type};

    /* One name that the kernel cannot pass would fail the whole listing. */
    if (name.size > listing->handle.mount->kernel.name_max)
        return;
    buffer_put(&listing->items, (struct span){(const char *)&item, sizeof(item)});
    buffer_put(&listing->names, name);
    buffer_put_byte(&listing->names, '\0');
}

static int gather(struct listing *listing, struct request *request)
{
    struct node *folder = listing->handle.node;
    struct error error;

    listing_clear(&listing->handle);
    listing_add(listing, SPAN("."), S_IFDIR, folder->inode);
    listing_add(listing, SPAN(".."), S_IFDIR, (folder->parent ?: folder)->inode);

    int r = node_is_orphan(folder) ? -ENOENT : folder->kind->list(request, folder, listing);

    if (r < 0 || listing->items.failed || listing->names.failed)
        return r < 0 ? r : -ENOMEM;
    listing->bytes =
        (struct claim){&request->mount->quotas, request->user, QUOTA_TEXT, .amount = 0};
    r = claim_set(&listing->bytes, listing->items.size + listing->names.size, &error);
    if (r < 0)
        return request_refuse(request, folder, r, "%.255s/: %s", folder->name, error.message);
    listing->gathered = true;
    return 0;
}

int listing_read(struct handle *handle, struct request *request, uint64_t offset, size_t size,
                 struct buffer *out)
{
    struct listing *listing = CONTAINER_OF(handle, struct listing, handle);
    int r = offset == 0 || !listing->gathered ? gather(listing, request) : 0;

    if (r < 0 || !buffer_reserve(out, size)) {
        listing_clear(handle);
        return r < 0 ? r : -ENOMEM;
    }

    const struct item *items = (const void *)listing->items.data;

    for (uint64_t i = offset; i < listing->items.size / sizeof(*items); i++) {
        const char *name = listing->names.data + items[i].name;
        struct stat attributes = {
            .st_ino = items[i].inode ?: nodes_inode(&handle->mount->nodes, handle->node, name),
            .st_mode = items[i].type,
        };
        size_t room = size - out->size;
        size_t needed = fuse_add_direntry(request->reply_to, out->data + out->size, room, name,
                                          &attributes, (off_t)i + 1);

        /* An empty reply would end the listing, so a name that can never fit is passed over. */
        if (needed <= room)
            out->size += needed;
        else if (out->size)
            break;
    }
    return 0;
}
