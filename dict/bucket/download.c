/* No byte reaches the cache before its block has passed its checksum. */
#include "dict/bucket/download.h"

#include <fcntl.h>
#include <unistd.h>

/* Larger stretches come in several requests, side by side. */
#define MOST_REQUEST_BLOCKS (16 * MIB / OBJECT_BLOCK)

/* A round is claimed at once, and others wait for all of it. */
#define MOST_ROUND_BLOCKS (128 * MIB / OBJECT_BLOCK)
#define MOST_ROUND_STRETCHES 256

/* How often a round makes more room on a full disk. */
#define MOST_SHEDDINGS 3

/* The request for one stretch, or for a part of one. */
struct receiver {
    struct s3_request request;
    struct stretch *claim;
    int fd;              /* only while bytes are coming */
    struct buffer frame; /* the start of the one at `request.from` */
};

static void receiver_rest(struct receiver *receiver)
{
    if (receiver->fd >= 0)
        close(receiver->fd);
    receiver->fd = -1;
    buffer_free(&receiver->frame);
}

static int take_frame(struct receiver *receiver, struct span frame, struct error *error)
{
    const struct cache_file *file = receiver->claim->file;
    size_t number = receiver->request.from / FRAME_SIZE;
    struct span block = {frame.data, frame.size - sizeof(uint64_t)};

    if (load64(block.data + block.size) != block_checksum(file->id, number, block))
        return error_set(error, -EBADMSG, "block %zu does not match its checksum", number);
    if (receiver->fd < 0 && (receiver->fd = cache_open_file(file, O_WRONLY, error)) < 0)
        return -EIO;

    int r = io_system.write(receiver->fd, block, number * OBJECT_BLOCK);

    if (r < 0)
        return cache_error(file, r, "write", error);
    receiver->request.from += frame.size;
    receiver->frame.size = 0;
    return 0;
}

static int receive(struct s3_request *request, uint64_t offset, struct span bytes,
                   struct error *error)
{
    struct receiver *receiver = CONTAINER_OF(request, struct receiver, request);
    struct buffer *begun = &receiver->frame;
    int r = 0;

    if (offset == request->from)
        begun->size = 0;
    while (r == 0 && bytes.size > 0 && request->from < request->to) {
        size_t size = MIN(request->to - request->from, FRAME_SIZE);
        struct span piece = {bytes.data, MIN(bytes.size, size - begun->size)};

        if (piece.size < size)
            buffer_put(begun, piece);
        if (begun->failed)
            return error_memory(error);
        if (piece.size == size || begun->size == size)
            r = take_frame(receiver, piece.size == size ? piece : buffer_span(begun), error);
        bytes = span_from(bytes, piece.size);
    }
    if (request->from == request->to)
        receiver_rest(receiver);
    return r;
}

static void add_receivers(struct stretch *claim, bool is_patient, struct buffer *receivers)
{
    const struct cache_file *file = claim->file;

    for (size_t first = claim->first; first < claim->end; first += MOST_REQUEST_BLOCKS) {
        struct receiver receiver = {
            .request = {"GET", key_of(OBJECTS_FOLDER, file->id), .is_patient = is_patient,
                        .from = frame_offset(file->size, first),
                        .to =
                            frame_offset(file->size, MIN(first + MOST_REQUEST_BLOCKS, claim->end)),
                        .receive = receive},
            .claim = claim,
            .fd = -1,
        };

        LIST_ADD(receivers, receiver);
    }
}

static int fill_claims(struct s3 *s3, const struct buffer *claims, bool is_patient,
                       struct error *error)
{
    CLEANUP(buffer_free) struct buffer receivers = {0}, requests = {0};

    FOR_EACH_ITEM (struct stretch, claim, claims)
        add_receivers(claim, is_patient, &receivers);
    FOR_EACH_ITEM (struct receiver, receiver, &receivers) {
        struct s3_request *request = &receiver->request;

        buffer_put(&requests, (struct span){(const char *)&request, sizeof(struct s3_request *)});
    }
    if (receivers.failed || requests.failed)
        return error_memory(error);

    int r = s3_perform_all(s3, LIST_ITEMS(struct s3_request *, &requests),
                           LIST_COUNT(struct s3_request *, &requests), error);

    FOR_EACH_ITEM (struct stretch, claim, claims)
        claim->has_arrived = true;
    FOR_EACH_ITEM (struct receiver, receiver, &receivers) {
        struct s3_request *request = &receiver->request;

        receiver->claim->has_arrived &= request->from == request->to;
        if (r == 0 && request->from < request->to)
            r = error_set(error, -EBADMSG,
                          "%s/%s is missing: something else has removed it, or it was replaced "
                          "more than `grace` ago",
                          s3_config(s3)->name, request->key.text);
        receiver_rest(receiver);
        s3_request_free(request);
    }
    return r;
}

static int download_round(struct objects *objects, const struct buffer *round, bool is_patient,
                          struct error *error)
{
    CLEANUP(buffer_free) struct buffer claims = {0};
    int r =
        round->failed ? error_memory(error) : cache_claim(&objects->cache, round, &claims, error);

    if (r < 0 || claims.size == 0)
        return r;
    r = fill_claims(objects->s3, &claims, is_patient, error);
    cache_settle(&objects->cache, round, &claims);
    return r;
}

static int compare_stretches(const void *a, const void *b)
{
    const struct stretch *first = a, *second = b;

    return compare_by_id(&first->file->id, &second->file->id)
               ?: (first->first > second->first) - (first->first < second->first);
}

static void join_neighbours(struct buffer *list)
{
    struct stretch *all = LIST_ITEMS(struct stretch, list);
    size_t count = 0;

    qsort(all, LIST_COUNT(struct stretch, list), sizeof(*all), compare_stretches);
    FOR_EACH_ITEM (struct stretch, next, list) {
        if (count > 0 && all[count - 1].file == next->file && all[count - 1].end >= next->first)
            all[count - 1].end = MAX(all[count - 1].end, next->end);
        else
            all[count++] = *next;
    }
    list->size = count * sizeof(*all);
}

/* Moves the next round's worth off the front of the stretches from `next` up to `end`. */
static struct stretch *take_round(struct stretch *next, const struct stretch *end, size_t blocks,
                                  struct buffer *round)
{
    round->size = 0;
    for (size_t count = 0; next < end && blocks > 0 && count < MOST_ROUND_STRETCHES; count++) {
        struct stretch taken = {next->file, next->first,
                                .end = MIN(next->end, next->first + blocks)};

        LIST_ADD(round, taken);
        blocks -= taken.end - taken.first;
        next->first = taken.end;
        next += next->first == next->end;
    }
    return next;
}

int download(struct objects *objects, struct buffer *wanted, bool is_patient, struct error *error)
{
    CLEANUP(buffer_free) struct buffer round = {0};
    size_t blocks = MIN(objects->cache.size / 2 / OBJECT_BLOCK, MOST_ROUND_BLOCKS);
    int r = wanted->failed ? error_memory(error) : 0;

    join_neighbours(wanted);

    struct stretch *next = LIST_ITEMS(struct stretch, wanted);
    const struct stretch *end = next + LIST_COUNT(struct stretch, wanted);

    while ((r == 0 || r == -EBADMSG) && next < end) {
        next = take_round(next, end, blocks, &round);

        int outcome = download_round(objects, &round, is_patient, error);

        for (unsigned i = 0; outcome == -ENOSPC && i < MOST_SHEDDINGS; i++) {
            cache_shed(&objects->cache);
            outcome = download_round(objects, &round, is_patient, error);
        }
        r = outcome ?: r;
    }
    return r;
}

/* Does nothing if it has not arrived. Its blocks are pinned, so they stay once it has. */
static int load_tiny(struct object *object, struct error *error)
{
    struct stored_image *stored = &object->stored;
    HOLD(&stored->lock);

    if (stored->image.data || !cache_is_complete(&object->file))
        return 0;

    CLEANUP(freep) char *bytes = malloc(object->file.size);
    int fd = bytes ? cache_open_file(&object->file, O_RDONLY, error) : error_memory(error);
    bool is_sound = fd >= 0 &&
                    pread(fd, bytes, object->file.size, 0) == (ssize_t)object->file.size &&
                    load64(bytes + stored->image.size) == object->file.id;

    if (fd >= 0)
        close(fd);
    if (is_sound)
        stored->image.data = stored->tiny = TAKE(bytes);
    else if (fd != -ENOMEM)
        object->is_corrupt = true;
    return fd == -ENOMEM ? fd : 0;
}

static bool has_no_bytes(struct object *object)
{
    HOLD(&object->stored.lock);

    return !object->stored.image.data;
}

int download_images(struct objects *objects, const struct buffer *images, struct error *error)
{
    CLEANUP(buffer_free) struct buffer wanted = {0};

    FOR_EACH_ITEM (struct image *, image, images) {
        struct object *object = object_of(*image);
        struct stretch all = {&object->file, 0, .end = blocks_in(object->file.size)};

        if (has_no_bytes(object) || (image_is_paged(*image) && cache_is_held(&object->file)))
            LIST_ADD(&wanted, all);
    }

    int r = images->failed ? error_memory(error) : download(objects, &wanted, true, error);

    FOR_EACH_ITEM (struct image *, image, images) {
        if (object_of(*image)->stored.is_large)
            object_try_whole(object_of(*image));
        else
            r = load_tiny(object_of(*image), error) ?: r;
    }
    return r;
}

int download_check(struct image *image, struct error *error)
{
    struct object *object = object_of(image);

    if (!has_no_bytes(object))
        return image_check(image, error);
    if (object->is_corrupt)
        return image_damaged(image, "it cannot be read as it was written", error);

    /* Once more, and alone, to learn why it did not come. */
    CLEANUP(images_free) struct buffer alone = {0};

    images_add(&alone, image);
    if (download_images(objects_of(object), &alone, error) < 0)
        return -EIO;
    return has_no_bytes(object) ? image_damaged(image, "it cannot be read", error) : 0;
}

int download_document(struct image *image, uint64_t seed, struct span *content, struct error *error)
{
    int r = download_check(image, error) ?: image_pin(image, 0, error);

    *content = image_bytes(image);
    if (r == 0 && !document_unseal(content, seed))
        return image_damaged(image, "it does not match its checksum", error);
    return r;
}
