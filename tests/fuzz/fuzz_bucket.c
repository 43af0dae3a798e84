/*
 * Any bytes as what a server answers: a head, given a right checksum, or XML. Manifests and runs
 * are fuzz_store's. A head that reads must be written back as it was.
 */
#include <assert.h>

#include "dict/bucket/head.h"
#include "dict/s3/xml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void change_head(const struct head *head)
{
    CLEANUP(head_free) struct head next = {0};
    struct head_entry entry = {head->fields.store | 1, {ID_TOP_BIT, 1}};
    struct error error;

    if (head_copy(head, &next, &error) < 0)
        return;
    head_set(&next, entry);
    head_sign(&next, head->fields.passes);
    assert(head_find(&next, entry.dictionary)->manifest.id == ID_TOP_BIT);
    assert(head_fate(&next, &next) == HEAD_TOOK_EFFECT);
    head_set(&next, (struct head_entry){.dictionary = entry.dictionary});
    assert(!head_find(&next, entry.dictionary));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(buffer_free) struct buffer sealed = {0}, written = {0};
    CLEANUP(head_free) struct head head = {0};
    struct span bytes = {(const char *)data, size};
    struct error error;
    char code[16];

    assert(xml_find(bytes, "Code", code, sizeof(code)) == (strlen(code) > 0));
    buffer_put(&sealed, bytes);
    document_seal(&sealed, 0);
    if (head_read(buffer_span(&sealed), 0, &head, &error) < 0)
        return 0;
    head_write(&head, 0, &written);
    assert(span_equal(buffer_span(&written), buffer_span(&sealed)));
    change_head(&head);
    return 0;
}
