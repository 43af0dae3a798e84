#include "dict/s3/listing.h"

#include <stdio.h>

#include "dict/s3/xml.h"

#define TEXT_ROOM 2048
#define PAGE_KEYS "1000"

struct page {
    const struct s3_listing *listing;
    char start[sizeof(((struct s3_config *)0)->prefix) + sizeof(struct s3_key)]; /* of every key */

    /* Of the item in hand. */
    char key[TEXT_ROOM], upload_id[TEXT_ROOM], modified[TEXT_ROOM];

    /* Where the next page starts. */
    char is_truncated[TEXT_ROOM], token[TEXT_ROOM], key_marker[TEXT_ROOM], upload_marker[TEXT_ROOM];
};

static void end_item(struct page *page)
{
    struct s3_item item = {page->key + strlen(page->start), .upload_id = page->upload_id};
    struct tm parts = {0};

    if (strptime(page->modified, "%Y-%m-%dT%H:%M:%S", &parts))
        item.modified = (uint64_t)timegm(&parts);
    if (span_starts_with(span_of(page->key), span_of(page->start)))
        page->listing->visit(page->listing->context, &item);
    *page->key = *page->upload_id = *page->modified = '\0';
}

static void take_element(void *context, const char *element, const char *text)
{
    struct page *page = context;
    const struct {
        const char *element;
        char *text;
    } fields[] = {
        {"Key", page->key},
        {"UploadId", page->upload_id},
        {"LastModified", page->modified},
        {"IsTruncated", page->is_truncated},
        {"NextContinuationToken", page->token},
        {"NextKeyMarker", page->key_marker},
        {"NextUploadIdMarker", page->upload_marker},
    };

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        if (strcmp(element, fields[i].element) == 0)
            snprintf(fields[i].text, TEXT_ROOM, "%s", text);
    if (strcmp(element, "Contents") == 0 || strcmp(element, "Upload") == 0)
        end_item(page);
}

static void put_parameter(struct buffer *query, const char *name, const char *value)
{
    if (!*value)
        return;
    buffer_printf(query, "%s%s=", query->size > 0 ? "&" : "", name);
    s3_put_escaped(query, value);
}

static void put_query(const struct page *page, struct buffer *query)
{
    bool of_uploads = page->listing->of_uploads;

    put_parameter(query, "continuation-token", page->token);
    put_parameter(query, "key-marker", page->key_marker);
    put_parameter(query, "list-type", of_uploads ? "" : "2");
    put_parameter(query, "max-keys", of_uploads ? "" : PAGE_KEYS);
    put_parameter(query, "prefix", page->start);
    put_parameter(query, "upload-id-marker", page->upload_marker);
    buffer_put(query, span_of(of_uploads ? "&uploads=" : ""));
    buffer_put_byte(query, '\0');
}

static int verify_page(struct s3_request *request, struct error *error)
{
    char is_truncated[sizeof("false")];

    if (xml_find(buffer_span(&request->reply), "IsTruncated", is_truncated, sizeof(is_truncated)))
        return 0;
    return error_set(error, -EBADMSG, "its listing is not one of S3");
}

static int read_page(struct s3 *s3, struct page *page, struct error *error)
{
    CLEANUP(buffer_free) struct buffer query = {0};

    put_query(page, &query);

    CLEANUP(s3_request_free)
    struct s3_request request = {"GET", .query = query.data, .is_patient = true,
                                 .verify = verify_page};
    int r = query.failed ? error_memory(error) : s3_perform(s3, &request, error);

    *page->is_truncated = *page->token = *page->key_marker = *page->upload_marker = '\0';
    if (r == 0 && s3_succeeded(&request) &&
        !xml_visit(buffer_span(&request.reply), take_element, page))
        return error_memory(error);
    return r;
}

static bool has_next(const struct page *page)
{
    return strcmp(page->is_truncated, "true") == 0 && (*page->token || *page->key_marker);
}

int s3_list(struct s3 *s3, const struct s3_listing *listing, struct error *error)
{
    struct page page = {.listing = listing};
    int r;

    snprintf(page.start, sizeof(page.start), "%s%s", s3_config(s3)->prefix, listing->folder);
    do
        r = read_page(s3, &page, error);
    while (r == 0 && has_next(&page) && !listing->is_sample);
    return r;
}
