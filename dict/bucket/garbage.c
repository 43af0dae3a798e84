#include "dict/bucket/garbage.h"

#include "dict/bucket/download.h"
#include "dict/bucket/upload.h"

void garbage_free(struct garbage *garbage)
{
    buffer_free(&garbage->suspects);
    buffer_free(&garbage->doomed);
}

static bool take_ids(struct span *in, size_t size, struct buffer *ids)
{
    return size % ID_SIZE == 0 && size <= in->size &&
           words_take(in, buffer_array(ids, size, 1), size);
}

static int read_once(struct objects *objects, struct object_name name, struct garbage *garbage,
                     bool *is_spoilt, struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = NULL;
    struct span in;
    uint64_t count;
    int r = objects_adopt(objects, name, &image, error);

    if (r < 0)
        return r;
    r = download_document(image, 0, &in, error);
    *is_spoilt = object_is_spoilt(image);
    if (r < 0)
        return r;
    if (!words_take(&in, &count, sizeof(count)) || count > in.size ||
        !take_ids(&in, count * ID_SIZE, &garbage->suspects) ||
        !take_ids(&in, in.size, &garbage->doomed))
        return image_damaged(image, "its list of garbage makes no sense", error);
    return image_check(image, error) ?: ids_sort(&garbage->suspects, error)
               ?: ids_sort(&garbage->doomed, error);
}

int garbage_read(struct objects *objects, struct object_name name, struct garbage *garbage,
                 struct error *error)
{
    bool is_spoilt = false;
    int r = name.id ? read_once(objects, name, garbage, &is_spoilt, error) : 0;

    return is_spoilt ? read_once(objects, name, garbage, &is_spoilt, error) : r;
}

int garbage_write(struct objects *objects, const struct garbage *garbage, struct image **result,
                  struct error *error)
{
    CLEANUP(buffer_free) struct buffer document = {0};
    CLEANUP(images_free) struct buffer alone = {0};
    uint64_t count = LIST_COUNT(uint64_t, &garbage->suspects);

    if (garbage->suspects.size == 0 && garbage->doomed.size == 0)
        return 0;
    words_put(&document, &count, sizeof(count));
    words_put(&document, garbage->suspects.data, garbage->suspects.size);
    words_put(&document, garbage->doomed.data, garbage->doomed.size);

    int r = upload_document(objects, &document, 0, result, error);

    if (r < 0)
        return r;

    /* No commit will name it, and it is no litter. */
    object_of(*result)->vouched = NEVER_VOUCHED;
    images_add(&alone, *result);
    return upload_tiny(objects, &alone, error);
}

static int vouch_for(struct objects *objects, const struct garbage *garbage, uint64_t id,
                     struct error *error)
{
    CLEANUP(s3_request_free) struct s3_request look = {"HEAD", .key = key_of(OBJECTS_FOLDER, id)};
    int r = ids_have(&garbage->doomed, id) ? 0 : s3_perform(objects->s3, &look, error);

    if (r < 0 || s3_succeeded(&look))
        return r;
    return error_set(error, -ENOENT,
                     "nothing was changed: this host was out of touch for longer than `grace`, so "
                     "another has collected its upload. Load it again");
}

int garbage_vouch(struct objects *objects, uint64_t passes, struct object_name list,
                  const struct buffer *images, struct error *error)
{
    CLEANUP(garbage_free) struct garbage garbage = {0};

    FOR_EACH_ITEM (struct image *, image, images) {
        struct object *object = object_of(*image);

        if (object->vouched == passes)
            continue;

        int r = garbage_read(objects, list, &garbage, error)
                    ?: vouch_for(objects, &garbage, object->file.id, error);

        if (r < 0)
            return r;
        list.id = 0; /* it has been read */
        object->vouched = passes;
    }
    return 0;
}
