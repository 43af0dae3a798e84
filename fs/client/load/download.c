/* libcurl pushes bytes and a source is pulled, so this drives the transfer a step at a time. */
#include "fs/client/load/download.h"

#include <curl/curl.h>
#include <stdio.h>

#include "loader/detect/file_name.h"

#define MOST_REDIRECTS 10L
#define POLL_MILLISECONDS 200
#define RECEIVE_SIZE (512L * 1024)
#define HTTP_OK 200
#define HTTP_NOT_MODIFIED 304

struct download {
    struct source source;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    unsigned timeout;
    struct buffer received;
    size_t taken; /* of `received` */
    bool ended;
    char failure[CURL_ERROR_SIZE];
};

static void curl_freep(char **text)
{
    curl_free(*text);
}

DEFINE_CLEANUP(CURLU *, curl_url_cleanup)

bool is_url(const char *text)
{
    size_t scheme = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");

    return scheme > 0 && strncmp(text + scheme, "://", 3) == 0;
}

/* Returns NULL if the URL is faulty or lacks that part. */
static char *url_part(const char *url, CURLUPart which)
{
    CLEANUP(curl_url_cleanupp) CURLU *parsed = curl_url();
    char *part = NULL;

    if (curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK)
        curl_url_get(parsed, which, &part, 0);
    return part;
}

/* A semicolon starts parameters, such as a session's id. */
static const char *last_name(char *path)
{
    if (!path)
        return "";
    *strchrnul(path, ';') = '\0';
    return basename(path);
}

struct excerpt url_label(const char *url)
{
    CLEANUP(curl_freep) char *host = url_part(url, CURLUPART_HOST);
    CLEANUP(curl_freep) char *path = url_part(url, CURLUPART_PATH);
    struct excerpt label = {"a URL"};

    if (host)
        snprintf(label.text, sizeof(label.text), "%s%s%s", last_name(path),
                 *last_name(path) ? " from " : "", host);
    return label;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's */
static size_t receive(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct buffer *received = context;

    buffer_put(received, (struct span){bytes, size});
    return received->failed ? 0 : size;
}

static int explain_end(struct download *download, struct error *error)
{
    const CURLMsg *end = curl_multi_info_read(download->multi, &(int){0});
    CURLcode code = end ? end->data.result : CURLE_FAILED_INIT;

    download->ended = true;
    if (code == CURLE_OK)
        return 0;
    return error_set(error, -EIO, "%s%s",
                     code == CURLE_PARTIAL_FILE         ? "the transfer was cut off: "
                     : code == CURLE_TOO_MANY_REDIRECTS ? "the redirects run in a loop: "
                                                        : "",
                     *download->failure ? download->failure : curl_easy_strerror(code));
}

/* Waits for more of the body, or its end. Time that the load takes between calls is no stall. */
static int await_bytes(struct download *download, struct error *error)
{
    const uint64_t deadline = clock_now() + download->timeout * SECOND;

    buffer_clear(&download->received);
    download->taken = 0;
    while (!download->ended) {
        int running;
        CURLMcode code = curl_multi_perform(download->multi, &running);

        if (code == CURLM_OK && !running)
            return explain_end(download, error);
        if (code == CURLM_OK && download->received.size > 0)
            break;
        if (code == CURLM_OK)
            code = curl_multi_poll(download->multi, NULL, 0, POLL_MILLISECONDS, NULL);
        if (code != CURLM_OK)
            return error_set(error, -EIO, "%s", curl_multi_strerror(code));
        if (download->timeout && clock_now() > deadline)
            return error_set(error, -ETIMEDOUT, "it has stalled for %u seconds", download->timeout);
    }
    return 0;
}

static ssize_t download_read(struct source *source, char *into, size_t most, struct error *error)
{
    struct download *download = CONTAINER_OF(source, struct download, source);
    int r = download->taken < download->received.size ? 0 : await_bytes(download, error);
    struct span rest = span_from(buffer_span(&download->received), download->taken);
    size_t size = MIN(most, rest.size);

    if (r < 0)
        return r;
    memcpy(into, rest.data, size);
    download->taken += size;
    return (ssize_t)size;
}

static void download_free(struct source *source)
{
    struct download *download = CONTAINER_OF(source, struct download, source);

    curl_multi_remove_handle(download->multi, download->easy);
    curl_easy_cleanup(download->easy);
    curl_multi_cleanup(download->multi);
    curl_slist_free_all(download->headers);
    buffer_free(&download->received);
    free(download);
}

/* A redirect may lead from http to https, but not back, and to nothing else. */
static bool start(struct download *download, const char *url, const struct condition *condition)
{
    const char *protocols = strncasecmp(url, "https:", 6) == 0 ? "https" : "http,https";
    CURL *easy = download->easy = curl_easy_init();

    download->multi = curl_multi_init();
    if (*condition->header)
        download->headers = curl_slist_append(NULL, condition->header);
    return easy && download->multi && !curl_easy_setopt(easy, CURLOPT_URL, url) &&
           !curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, protocols) &&
           !curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS_STR, protocols) &&
           !curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L) &&
           !curl_easy_setopt(easy, CURLOPT_MAXREDIRS, MOST_REDIRECTS) &&
           !curl_easy_setopt(easy, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL) &&
           !curl_easy_setopt(easy, CURLOPT_USERAGENT, "dictctl/" DICTFS_VERSION) &&
           !curl_easy_setopt(easy, CURLOPT_HTTPHEADER, download->headers) &&
           !curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_SIZE) &&
           !curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, download->failure) &&
           !curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive) &&
           !curl_easy_setopt(easy, CURLOPT_WRITEDATA, &download->received) &&
           !curl_multi_add_handle(download->multi, easy);
}

/* Of the last response, or "". It lasts until the next call. */
static const char *header_value(const struct download *download, const char *name)
{
    struct curl_header *header;

    return curl_easy_header(download->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : "";
}

/* A file that was sent in the second of its last change may change again under the same date. */
static struct condition condition_of(const struct download *download)
{
    const time_t sent = curl_getdate(header_value(download, "Date"), NULL);
    const char *name = "If-None-Match", *value = header_value(download, "ETag");
    struct condition condition = {""};

    if (!*value) {
        name = "If-Modified-Since";
        value = header_value(download, "Last-Modified");
        if (!*value || curl_getdate(value, NULL) == sent)
            return condition;
    }

    int size = snprintf(condition.header, sizeof(condition.header), "%s: %s", name, value);

    return size < (int)sizeof(condition.header) ? condition : (struct condition){""};
}

/* A name that tells no format is given the extension of the response's media type. */
static void describe(struct download *download, const char *url)
{
    static const char *const extensions[][2] = {
        {"text/csv", ".csv"},
        {"text/tab-separated-values", ".tsv"},
        {"application/jsonl", ".jsonl"},
        {"application/json", ".json"},
        {"application/x-ndjson", ".jsonl"},
    };
    CLEANUP(curl_freep) char *path = url_part(url, CURLUPART_PATH);
    const char *name = *last_name(path) ? last_name(path) : "download", *extension = "";
    const char *type = header_value(download, "Content-Type");
    curl_off_t size = -1;
    char whole[PATH_MAX];

    for (size_t i = 0; !*extension && i < ARRAY_SIZE(extensions); i++)
        if (file_name_parse(name).extension == EXTENSION_OTHER &&
            strncasecmp(type, extensions[i][0], strlen(extensions[i][0])) == 0)
            extension = extensions[i][1];
    snprintf(whole, sizeof(whole), "%s%s", name, extension);
    source_set_name(&download->source, whole);
    curl_easy_getinfo(download->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    download->source.size = (uint64_t)MAX(size, 0);
}

int download_open(const char *url, unsigned timeout, struct condition *condition,
                  struct source **result, struct error *error)
{
    struct download *download = calloc(1, sizeof(*download));
    long status = 0;

    if (!download)
        return error_set(error, -ENOMEM, "%s", strerror(ENOMEM));

    CLEANUP(source_freep) struct source *source = &download->source;

    *source = (struct source){.read = download_read, .free = download_free};
    download->timeout = timeout;
    if (!start(download, url, condition))
        return error_set(error, -EIO, "libcurl cannot start the transfer");

    int r = await_bytes(download, error);

    if (r < 0)
        return r;
    curl_easy_getinfo(download->easy, CURLINFO_RESPONSE_CODE, &status);

    const struct condition next = condition_of(download);

    /* Some servers ignore the condition, but still name the same version. */
    *result = NULL;
    if (*condition->header && (status == HTTP_NOT_MODIFIED ||
                               (status == HTTP_OK && strcmp(next.header, condition->header) == 0)))
        return 0;
    if (status != HTTP_OK)
        return error_set(error, -EIO, "the server answered with HTTP status %ld", status);
    describe(download, url);
    *condition = next;
    *result = TAKE(source);
    return 0;
}
