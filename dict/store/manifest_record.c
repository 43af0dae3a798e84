/*
 * A record spells out only what is new. For the rest it points into the *known* versions: those of
 * the dictionary's previous manifest, followed by those that the record has given so far. Runs
 * may share an attachment, so an image may also be one that came earlier in its own version.
 */
#include "dict/store/manifest_record.h"

/* Bounds on what a record may state, far beyond anything real. */
#define MOST_VERSIONS (64 * KIB)
#define MOST_IMAGES (256 * KIB)
#define MOST_IMAGE_SIZE (UINT64_C(1) << 56)

/* How a version, a schema or an image is given. These values are stored. */
enum source {
    SOURCE_KNOWN = 0,
    SOURCE_INLINE = 1,
    SOURCE_FILE = 2,
};

/* The fields of a version that are stored as plain numbers, in order. */
static const size_t number_fields[] = {
    offsetof(struct manifest_version, number),
    offsetof(struct manifest_version, rows),
    offsetof(struct manifest_version, loads),
    offsetof(struct manifest_version, last_load.time),
    offsetof(struct manifest_version, last_load.rows),
    offsetof(struct manifest_version, last_load.duplicates),
    offsetof(struct manifest_version, last_load.skipped),
    offsetof(struct manifest_version, last_load.nanoseconds),
    offsetof(struct manifest_version, last_load.spilled_bytes),
};

struct known {
    const struct manifest *previous; /* or NULL */
    const struct manifest *manifest;
    size_t given; /* how many of its versions */
};

static size_t previous_count(const struct known *known)
{
    return known->previous ? known->previous->count : 0;
}

static size_t known_count(const struct known *known)
{
    return previous_count(known) + known->given;
}

/* The index after the last is that of the version in hand. Beyond it, NULL. */
static struct manifest_version *known_at(const struct known *known, uint64_t index)
{
    if (index < previous_count(known))
        return known->previous->versions[index];
    return index <= known_count(known) ? known->manifest->versions[index - previous_count(known)]
                                       : NULL;
}

/* The index to try at a search's `step`. A version shares most with its neighbours. */
static size_t nearest(const struct known *known, size_t step)
{
    return step < known->given ? known_count(known) - 1 - step : step - known->given;
}

static void write_bytes(struct buffer *out, struct span bytes)
{
    varint_put(out, bytes.size);
    buffer_put(out, bytes);
}

static void write_schema(const struct known *known, struct span schema, struct buffer *out)
{
    for (size_t step = 0; step < known_count(known); step++) {
        if (span_equal(schema, buffer_span(&known_at(known, nearest(known, step))->schema))) {
            varint_put(out, SOURCE_KNOWN);
            varint_put(out, nearest(known, step));
            return;
        }
    }
    varint_put(out, SOURCE_INLINE);
    write_bytes(out, schema);
}

/* Points to an image if it is among the first `count` of the version at `index`. */
static bool write_pointer(const struct manifest_version *version, size_t index, size_t count,
                          const struct image *image, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        if (version->images[i].image == image) {
            varint_put(out, SOURCE_KNOWN);
            varint_put(out, index);
            varint_put(out, i);
            return true;
        }
    }
    return false;
}

static void write_image(const struct known *known, size_t position, const struct image_names *names,
                        struct buffer *out)
{
    const struct manifest_version *own = known->manifest->versions[known->given];
    const struct image *image = own->images[position].image;

    for (size_t step = 0; step < known_count(known); step++) {
        const struct manifest_version *version = known_at(known, nearest(known, step));

        if (write_pointer(version, nearest(known, step), version->image_count, image, out))
            return;
    }
    if (write_pointer(own, known_count(known), position, image, out))
        return;
    if (names->id_of(image)) {
        varint_put(out, SOURCE_FILE);
        varint_put(out, names->id_of(image));
        varint_put(out, image_bytes(image).size);
    } else {
        varint_put(out, SOURCE_INLINE);
        write_bytes(out, image_bytes(image));
    }
}

static void write_version(const struct known *known, const struct manifest_version *version,
                          const struct image_names *names, struct buffer *out)
{
    varint_put(out, SOURCE_INLINE);
    varint_put(out, version->image_count);
    for (size_t i = 0; i < ARRAY_SIZE(number_fields); i++)
        varint_put(out, *(const uint64_t *)((const char *)version + number_fields[i]));
    write_schema(known, buffer_span(&version->schema), out);
    for (size_t i = 0; i < version->image_count; i++) {
        varint_put(out, version->images[i].kind);
        write_image(known, i, names, out);
    }
}

/* Points to as many of the next versions as follow each other in the previous manifest too. */
static size_t write_stretch(const struct known *known, struct buffer *out)
{
    struct manifest_version *const *next = known->manifest->versions + known->given;
    size_t left = known->manifest->count - known->given, first = 0, count = 0;

    while (first < previous_count(known) && known_at(known, first) != next[0])
        first++;
    while (count < MIN(left, previous_count(known) - first) &&
           known_at(known, first + count) == next[count])
        count++;
    if (count > 0) {
        varint_put(out, SOURCE_KNOWN);
        varint_put(out, first);
        varint_put(out, count);
    }
    return count;
}

void manifest_write(const struct manifest *manifest, const struct manifest *previous,
                    const struct image_names *names, struct buffer *out)
{
    struct known known = {previous, manifest, 0};

    varint_put(out, manifest->count);
    varint_put(out, manifest->seed);
    varint_put(out, manifest->access.owner);
    varint_put(out, manifest->access.group);
    varint_put(out, manifest->access.mode);
    write_bytes(out, span_of(manifest->name));
    while (known.given < manifest->count) {
        size_t count = write_stretch(&known, out);

        if (count == 0)
            write_version(&known, manifest->versions[known.given], names, out);
        known.given += MAX(count, 1);
    }
}

uint64_t manifest_weight(const struct manifest *manifest, const struct image_names *names)
{
    uint64_t weight = sizeof(*manifest);

    for (size_t i = 0; i < manifest->count; i++) {
        const struct manifest_version *version = manifest->versions[i];

        weight += sizeof(*version) + version->schema.size;
        for (size_t j = 0; j < version->image_count; j++)
            if (!names->id_of(version->images[j].image))
                weight += image_bytes(version->images[j].image).size;
    }
    return weight;
}

static struct span read_bytes(struct unpacker *in, size_t most)
{
    size_t size = unpack_varint(in, most);
    const char *data = unpack_bytes(in, size);

    return (struct span){data, in->failed ? 0 : size};
}

static void read_identity(struct unpacker *in, struct manifest *manifest)
{
    manifest->access.owner = (uid_t)unpack_varint(in, UINT32_MAX);
    manifest->access.group = (gid_t)unpack_varint(in, UINT32_MAX);
    manifest->access.mode = (mode_t)unpack_varint(in, UINT32_MAX);

    struct span name = read_bytes(in, NAME_MAX);

    if (name.size > 0)
        memcpy(manifest->name, name.data, name.size);
    in->failed |= name.size == 0 || strcspn(manifest->name, "/") != name.size;
}

static void read_numbers(struct unpacker *in, struct manifest_version *version)
{
    for (size_t i = 0; i < ARRAY_SIZE(number_fields); i++)
        *(uint64_t *)((char *)version + number_fields[i]) = unpack_varint(in, UINT64_MAX);
}

/* Format 1 knows only one version, and so does not say which. */
static const struct manifest_version *read_known(const struct manifest_reading *reading,
                                                 const struct known *known)
{
    return known_at(known, reading->format == 1 ? 0 : unpack_varint(reading->in, UINT64_MAX));
}

static int read_schema(const struct manifest_reading *reading, const struct known *known,
                       struct buffer *schema, struct error *error)
{
    if (unpack_varint(reading->in, SOURCE_INLINE) == SOURCE_INLINE) {
        buffer_put(schema, read_bytes(reading->in, SIZE_MAX));
    } else {
        const struct manifest_version *same = read_known(reading, known);

        if (!same || &same->schema == schema)
            return -EBADMSG;
        buffer_put(schema, buffer_span(&same->schema));
    }
    return schema->failed ? error_memory(error) : 0;
}

static int read_inline_image(const struct manifest_reading *reading, struct image **image,
                             struct error *error)
{
    uint64_t offset;
    int r = image_new(reading->names->factory, true, image, error);

    if (r == 0)
        r = image_append(*image, read_bytes(reading->in, IMAGE_TINY), &offset, error);
    return r < 0 ? r : image_seal(*image, error);
}

static int read_image(const struct manifest_reading *reading, const struct known *known,
                      struct image **image, struct error *error)
{
    struct unpacker *in = reading->in;
    uint64_t source = unpack_varint(in, SOURCE_FILE);

    if (source == SOURCE_INLINE)
        return read_inline_image(reading, image, error);
    if (source == SOURCE_FILE) {
        uint64_t id = unpack_varint(in, UINT64_MAX), size = unpack_varint(in, MOST_IMAGE_SIZE);

        return id ? reading->names->adopt(reading->names->factory, id, size, image, error)
                  : -EBADMSG;
    }

    const struct manifest_version *version = read_known(reading, known);
    uint64_t position = unpack_varint(in, UINT64_MAX);

    if (!version || position >= version->image_count || !version->images[position].image)
        return -EBADMSG;
    *image = image_ref(version->images[position].image);
    return 0;
}

static int read_version(const struct manifest_reading *reading, const struct known *known,
                        struct manifest_version **place, struct error *error)
{
    struct unpacker *in = reading->in;
    struct manifest_version *version = *place =
        manifest_version_allocate(unpack_varint(in, MOST_IMAGES));

    if (!version)
        return error_memory(error);
    read_numbers(in, version);

    int r = read_schema(reading, known, &version->schema, error);

    for (size_t i = 0; r == 0 && i < version->image_count && !in->failed; i++) {
        version->images[i].kind = (uint32_t)unpack_varint(in, UINT32_MAX);
        r = read_image(reading, known, &version->images[i].image, error);
    }
    return r;
}

static int read_stretch(struct unpacker *in, struct known *known, struct manifest *manifest)
{
    size_t first = unpack_varint(in, previous_count(known));
    size_t count = unpack_varint(in, manifest->count - known->given);

    if (in->failed || count == 0 || first + count > previous_count(known))
        return -EBADMSG;
    for (size_t i = 0; i < count; i++)
        manifest->versions[known->given++] = manifest_version_ref(known_at(known, first + i));
    return 0;
}

static int read_format_2(const struct manifest_reading *reading, struct manifest *manifest,
                         struct error *error)
{
    struct unpacker *in = reading->in;
    struct known known = {reading->previous, manifest, 0};
    int r = 0;

    manifest->seed = unpack_varint(in, UINT64_MAX);
    read_identity(in, manifest);
    while (r == 0 && known.given < manifest->count && !in->failed) {
        if (unpack_varint(in, SOURCE_INLINE) == SOURCE_KNOWN) {
            r = read_stretch(in, &known, manifest);
        } else {
            r = read_version(reading, &known, &manifest->versions[known.given], error);
            known.given++;
        }
    }
    return r;
}

/* One version, whose images have no kinds: the runs come first, and then a range index. */
static int read_format_1(const struct manifest_reading *reading, struct manifest *manifest,
                         struct error *error)
{
    struct unpacker *in = reading->in;
    const struct known known = {reading->previous, manifest, 0};
    struct manifest_version *version = manifest_version_allocate(unpack_varint(in, MOST_IMAGES));

    manifest->versions[0] = version;
    if (!version)
        return error_memory(error);

    size_t run_count = unpack_varint(in, version->image_count);

    manifest->seed = unpack_varint(in, UINT64_MAX);
    read_numbers(in, version);
    read_identity(in, manifest);

    int r = read_schema(reading, &known, &version->schema, error);

    for (size_t i = 0; r == 0 && i < version->image_count && !in->failed; i++) {
        version->images[i].kind = i < run_count ? MANIFEST_RUN : ATTACHMENT_RANGES;
        r = read_image(reading, &known, &version->images[i].image, error);
    }
    return r;
}

int manifest_read(const struct manifest_reading *reading, struct manifest **result,
                  struct error *error)
{
    size_t count = reading->format == 1 ? 1 : unpack_varint(reading->in, MOST_VERSIONS);
    CLEANUP(manifest_unrefp) struct manifest *manifest = manifest_allocate(count);

    if (!manifest)
        return error_memory(error);
    manifest->id = reading->id;

    int r = (reading->format == 1 ? read_format_1 : read_format_2)(reading, manifest, error);

    if (r == 0 && (count == 0 || reading->in->failed))
        r = -EBADMSG;
    if (r == 0)
        *result = TAKE(manifest);
    return r;
}
