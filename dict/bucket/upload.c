/*
 * Appenders write to the file in the order of their offsets. The one that fills a part sends it,
 * while the others go on, and its blocks may then be evicted. So an image needs little of the
 * cache, and a slow bucket slows its builders down.
 */
#include "dict/bucket/upload.h"

#include <fcntl.h>
#include <unistd.h>

#include "dict/s3/multipart.h"

/* Parts double in size after this many, so that S3_MOST_PARTS of them reach 5 TB. */
#define PARTS_OF_A_SIZE (S3_MOST_PARTS / 10)

#define MOST_WRITTEN_AT_ONCE MIB

struct part {
    size_t number;
    struct stretch blocks; /* without a file, there is no part */
};

struct object_writer {
    int fd;
    struct s3_multipart multipart;
    struct part filling; /* belongs to the appender whose turn it is */

    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    uint64_t next_offset;
    int failure;
    struct error error;
};

/* The request for some blocks of an object. */
struct sender {
    struct s3_request request;
    struct object *object;
    struct stretch blocks;
    uint64_t content_size; /* as far as those reach */
    struct buffer frame;
    size_t framed; /* the number of the block in that */
};

static int read_block(const struct sender *sender, size_t number, char *to, struct error *error)
{
    const struct object *object = sender->object;
    size_t size = block_size(sender->content_size, number);
    int fd = object->writer ? object->writer->fd : cache_open_file(&object->file, O_RDONLY, error);

    if (fd < 0)
        return -EIO;

    bool is_read = pread(fd, to, size, (off_t)(number * OBJECT_BLOCK)) == (ssize_t)size;

    if (!object->writer)
        close(fd);
    return is_read ? 0 : cache_error(&object->file, -EIO, "read", error);
}

static int read_body(struct s3_request *request, uint64_t offset, struct span *bytes,
                     struct error *error)
{
    struct sender *sender = CONTAINER_OF(request, struct sender, request);
    size_t number = sender->blocks.first + offset / FRAME_SIZE;
    size_t size = block_size(sender->content_size, number);

    if (sender->frame.size == 0 || sender->framed != number) {
        char *frame = buffer_array(&sender->frame, size + sizeof(uint64_t), 1);
        int r = frame ? read_block(sender, number, frame, error) : error_memory(error);

        if (r < 0)
            return r;
        store64(frame + size,
                block_checksum(sender->object->file.id, number, (struct span){frame, size}));
        sender->framed = number;
    }
    *bytes = span_from(buffer_span(&sender->frame), offset % FRAME_SIZE);
    return 0;
}

/* `content_size` is the file's, or may be any larger if the blocks are full. */
static struct sender sender_begin(struct object *object, struct stretch blocks,
                                  uint64_t content_size)
{
    uint64_t size =
        frame_offset(content_size, blocks.end) - frame_offset(content_size, blocks.first);

    cache_begin_sending(object->file.cache);
    return (struct sender){
        .request = {"PUT", key_of(OBJECTS_FOLDER, object->file.id), .body.size = size,
                    .read = read_body},
        .object = object,
        .blocks = blocks,
        .content_size = content_size,
    };
}

static void sender_end(struct sender *sender)
{
    sender->blocks.has_arrived = s3_succeeded(&sender->request);
    cache_end_sending(sender->blocks);
    s3_request_free(&sender->request);
    buffer_free(&sender->frame);
}

static struct sender sender_of_all(struct object *object)
{
    struct cache_file *file = &object->file;

    return sender_begin(object, (struct stretch){file, 0, .end = blocks_in(file->size)},
                        file->size);
}

static int check_sent(const struct sender *sender, struct error *error)
{
    if (s3_succeeded(&sender->request))
        return 0;
    return error_set(error, -EIO, "the server answers %ld to the upload of %s",
                     sender->request.status, sender->request.key.text);
}

static int send_part(struct object *object, struct part part, uint64_t content_size,
                     struct error *error)
{
    CLEANUP(sender_end) struct sender sender = sender_begin(object, part.blocks, content_size);

    return s3_multipart_send(&object->writer->multipart, part.number, &sender.request, error);
}

static int send_if_full(struct object *object, struct part *full, struct error *error)
{
    struct part part = *full;

    full->blocks.file = NULL;
    return part.blocks.file ? send_part(object, part, part.blocks.end * OBJECT_BLOCK, error) : 0;
}

static struct part part_from(struct cache_file *file, size_t number, size_t first)
{
    size_t blocks = S3_LEAST_PART / OBJECT_BLOCK << number / PARTS_OF_A_SIZE;

    return (struct part){number, {file, first, .end = first + blocks}};
}

static int append(struct cache_file *file, int fd, struct span bytes, struct error *error)
{
    uint64_t offset = file->size;
    int r = cache_extend(file, offset + bytes.size, error);

    if (r == 0 && (r = io_system.write(fd, bytes, offset)) < 0)
        return cache_error(file, r, "write", error);
    return r;
}

/* Leaves in `full` the last part that it has filled, to be sent after the turn. */
static int write_in_turn(struct object *object, struct span bytes, struct part *full,
                         struct error *error)
{
    struct object_writer *writer = object->writer;
    struct cache_file *file = &object->file;
    int r = 0;

    while (r == 0 && bytes.size > 0) {
        size_t room = writer->filling.blocks.end * OBJECT_BLOCK - file->size;
        struct span piece = {bytes.data, MIN(MIN(bytes.size, room), MOST_WRITTEN_AT_ONCE)};

        if (bytes.size > MOST_WRITTEN_AT_ONCE)
            r = send_if_full(object, full, error);
        r = r ?: append(file, writer->fd, piece, error);
        bytes = span_from(bytes, piece.size);
        if (r < 0 || piece.size < room)
            continue;
        if (writer->filling.number + 1 == S3_MOST_PARTS)
            return error_set(error, -ENOSPC, "a run in a bucket holds at most 5 TB");
        if (writer->filling.number == 0)
            r = s3_multipart_begin(&writer->multipart, error);
        *full = writer->filling;
        writer->filling = part_from(file, full->number + 1, full->blocks.end);
    }
    return r;
}

static int await_turn(struct object_writer *writer, uint64_t offset, struct error *error)
{
    HOLD(&writer->lock);

    while (writer->next_offset != offset && !writer->failure)
        pthread_cond_wait(&writer->turn_ended, &writer->lock);
    return writer->failure ? error_set(error, writer->failure, "%s", writer->error.message) : 0;
}

/* A failure is everybody's from then on. */
static int pass_on(struct object_writer *writer, size_t written, int r, const struct error *error)
{
    HOLD(&writer->lock);

    writer->next_offset += written;
    if (r < 0 && !writer->failure) {
        writer->failure = r;
        writer->error = *error;
    }
    pthread_cond_broadcast(&writer->turn_ended);
    return r;
}

int object_upload_write(struct object *object, struct span bytes, uint64_t offset,
                        struct error *error)
{
    struct object_writer *writer = object->writer;
    struct part full = {0};

    if (bytes.size == 0)
        return 0;

    int r = await_turn(writer, offset, error) ?: write_in_turn(object, bytes, &full, error);

    pass_on(writer, bytes.size, r, error);
    return r < 0 || !full.blocks.file
               ? r
               : pass_on(writer, 0, send_if_full(object, &full, error), error);
}

/* Returns a descriptor of the new file. */
static int create_file(struct object *object, struct error *error)
{
    /* An earlier try may have failed half way. */
    if (object->file.cache)
        return cache_error(&object->file, -EIO, "finish", error);
    return objects_check_writable(objects_of(object), error) ?: object_enrol(object, error)
               ?: cache_open_file(&object->file, O_RDWR, error);
}

int object_upload_start(struct object *object, struct error *error)
{
    CLEANUP(freep) struct object_writer *writer = malloc(sizeof(*writer));
    int fd = writer ? create_file(object, error) : error_memory(error);

    if (fd < 0)
        return fd;
    *writer = (struct object_writer){
        .fd = fd,
        .multipart = s3_multipart(objects_of(object)->s3, key_of(OBJECTS_FOLDER, object->file.id)),
        .filling = part_from(&object->file, 0, 0),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_ended = PTHREAD_COND_INITIALIZER,
    };
    object->writer = TAKE(writer);
    return 0;
}

void object_upload_abandon(struct object *object)
{
    if (!object->writer)
        return;
    close(object->writer->fd);
    s3_multipart_free(&object->writer->multipart);
    free(TAKE(object->writer));
}

static int send_rest(struct object *object, struct error *error)
{
    struct part last = object->writer->filling;

    if (last.number == 0) {
        CLEANUP(sender_end) struct sender sender = sender_of_all(object);

        return s3_perform(objects_of(object)->s3, &sender.request, error)
                   ?: check_sent(&sender, error);
    }
    last.blocks.end = blocks_in(object->file.size);

    int r =
        last.blocks.first < last.blocks.end ? send_part(object, last, object->file.size, error) : 0;

    return r < 0 ? r : s3_multipart_complete(&object->writer->multipart, error);
}

int object_upload_finish(struct object *object, struct error *error)
{
    char id[ID_SIZE];

    store64(id, object->file.id);

    int r =
        object_upload_write(object, (struct span){id, sizeof(id)}, object->stored.image.size, error)
            ?: send_rest(object, error);

    object->is_sent = r == 0;
    object_upload_abandon(object);
    return r;
}

int upload_name_tiny(struct image *image, struct error *error)
{
    struct object *object = object_of(image);
    char id[ID_SIZE];

    if (object->is_sent || object->is_named)
        return 0;

    int fd = create_file(object, error);

    if (fd < 0)
        return fd;
    store64(id, object->file.id);

    int r = append(&object->file, fd, image_bytes(image), error)
                ?: append(&object->file, fd, (struct span){id, sizeof(id)}, error);

    close(fd);
    cache_pin(&object->file, 0);
    object->is_named = r == 0;
    return r;
}

int upload_tiny(struct objects *objects, const struct buffer *images, struct error *error)
{
    size_t most = LIST_COUNT(struct image *, images), count = 0;
    CLEANUP(freep) struct sender *senders = calloc(most + 1, sizeof(*senders));
    CLEANUP(freep) struct s3_request **requests = calloc(most + 1, sizeof(struct s3_request *));

    if (!senders || !requests || images->failed)
        return error_memory(error);
    FOR_EACH_ITEM (struct image *, image, images) {
        if (object_of(*image)->is_sent)
            continue;
        senders[count] = sender_of_all(object_of(*image));
        requests[count] = &senders[count].request;
        count++;
    }

    int r = s3_perform_all(objects->s3, requests, count, error);

    for (struct sender *sender = senders; sender < senders + count; sender++) {
        sender->object->is_sent = s3_succeeded(&sender->request);
        r = r ?: check_sent(sender, error);
        sender_end(sender);
    }
    return r;
}

int upload_document(struct objects *objects, struct buffer *document, uint64_t seed,
                    struct image **result, struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = NULL;
    uint64_t offset;

    document_seal(document, seed);

    int r = document->failed ? error_memory(error)
                             : image_new(&objects->images.factory, true, &image, error);

    if (r == 0)
        r = image_append(image, buffer_span(document), &offset, error) ?: image_seal(image, error)
                ?: upload_name_tiny(image, error);
    if (r == 0)
        *result = TAKE(image);
    return r;
}
