#include "dict/bucket/head.h"

#include "dict/base/limit.h"

#define HEAD_MAGIC "\211DICTHD\n"
#define HEAD_FORMAT 2

struct head_start {
    uint64_t magic, format;
    uint64_t writers, entries;
};

void head_free(struct head *head)
{
    buffer_free(&head->writers);
    buffer_free(&head->entries);
}

int head_copy(const struct head *head, struct head *copy, struct error *error)
{
    head_free(copy);
    copy->fields = head->fields;
    buffer_put(&copy->writers, buffer_span(&head->writers));
    buffer_put(&copy->entries, buffer_span(&head->entries));
    return copy->writers.failed || copy->entries.failed ? error_memory(error) : 0;
}

void head_write(const struct head *head, uint64_t seed, struct buffer *out)
{
    struct head_start start = {load64(HEAD_MAGIC), HEAD_FORMAT,
                               LIST_COUNT(struct head_writer, &head->writers),
                               LIST_COUNT(struct head_entry, &head->entries)};

    words_put(out, &start, sizeof(start));
    words_put(out, &head->fields, sizeof(head->fields));
    words_put(out, head->writers.data, head->writers.size);
    words_put(out, head->entries.data, head->entries.size);
    document_seal(out, seed);
    out->failed |= head->writers.failed || head->entries.failed;
}

static bool take_list(struct span *in, size_t size, struct buffer *list)
{
    return words_take(in, buffer_array(list, size, 1), size);
}

static bool has_sound_entries(const struct head *head)
{
    uint64_t previous = 0;

    FOR_EACH_ITEM (struct head_entry, entry, &head->entries) {
        if (entry->dictionary <= previous || entry->manifest.id == 0)
            return false;
        previous = entry->dictionary;
    }
    return true;
}

int head_read(struct span bytes, uint64_t seed, struct head *head, struct error *error)
{
    struct head_start start;

    if (!document_unseal(&bytes, seed) || !words_take(&bytes, &start, sizeof(start)) ||
        start.magic != load64(HEAD_MAGIC))
        return error_set(error, -EBADMSG,
                         "it does not match its checksum, or is not a dictfs store's");
    if (start.format > HEAD_FORMAT)
        return error_set(error, -EPROTO,
                         "the store has format %" PRIu64 ", and needs a newer dictfs",
                         start.format);
    if (start.format == HEAD_FORMAT && start.writers <= HEAD_MOST_WRITERS &&
        start.entries <= LIMIT_DICTIONARIES &&
        words_take(&bytes, &head->fields, sizeof(head->fields)) &&
        take_list(&bytes, start.writers * sizeof(struct head_writer), &head->writers) &&
        take_list(&bytes, start.entries * sizeof(struct head_entry), &head->entries) &&
        bytes.size == 0 && head->fields.sequence > 0 && has_sound_entries(head))
        return 0;
    if (head->writers.failed || head->entries.failed)
        return error_memory(error);
    return error_set(error, -EBADMSG, "it makes no sense");
}

const struct head_entry *head_find(const struct head *head, uint64_t dictionary)
{
    return list_find(&head->entries, dictionary, sizeof(struct head_entry));
}

void head_set(struct head *head, struct head_entry entry)
{
    if (entry.manifest.id)
        list_set(&head->entries, &entry, sizeof(entry));
    else
        list_remove(&head->entries, entry.dictionary, sizeof(entry));
}

void head_sign(struct head *head, uint64_t writer)
{
    struct head_writer own = {writer, ++head->fields.sequence, seed_new()};
    struct buffer writers = {.failed = head->writers.failed};

    LIST_ADD(&writers, own);
    FOR_EACH_ITEM (struct head_writer, other, &head->writers)
        if (other->id != writer && LIST_COUNT(struct head_writer, &writers) < HEAD_MOST_WRITERS)
            LIST_ADD(&writers, *other);
    buffer_free(&head->writers);
    head->writers = writers;
}

enum head_fate head_fate(const struct head *signed_head, const struct head *later)
{
    const struct head_writer *own = LIST_ITEMS(struct head_writer, &signed_head->writers);

    /* Had it taken effect, it would come before any that is as old. */
    FOR_EACH_ITEM (struct head_writer, writer, &later->writers) {
        if (writer->id == own->id && writer->nonce == own->nonce)
            return HEAD_TOOK_EFFECT;
        if (writer->sequence <= own->sequence)
            return HEAD_WAS_LOST;
    }
    return LIST_COUNT(struct head_writer, &later->writers) < HEAD_MOST_WRITERS ? HEAD_WAS_LOST
                                                                               : HEAD_FATE_UNKNOWN;
}
