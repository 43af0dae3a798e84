/* A request as libcurl wants it. */
#include "dict/s3/transfer.h"

#include <ctype.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

#define BUFFER_SIZE (512L * 1024)

/* Far more than a head or a page of a listing takes. */
#define LONGEST_REPLY (256 * MIB)

DEFINE_CLEANUP(EVP_MD_CTX *, EVP_MD_CTX_free)

static void put_escaped(struct buffer *out, const char *text, const char *also_plain)
{
    for (; *text; text++) {
        if ((isascii(*text) && isalnum(*text)) || strchr(also_plain, *text))
            buffer_put_byte(out, *text);
        else
            buffer_printf(out, "%%%02X", (uint8_t)*text);
    }
}

void s3_put_escaped(struct buffer *out, const char *text)
{
    put_escaped(out, text, "-._~");
}

/* Some bytes of the body from `offset` on. */
static int body_at(struct transfer *transfer, uint64_t offset, struct span *bytes)
{
    struct s3_request *request = transfer->request;

    if (request->read)
        return request->read(request, offset, bytes, &transfer->error);
    *bytes = span_from(request->body, offset);
    return 0;
}

/* Content-MD5 is the one check of a body that every server makes, and the signature covers it. */
static int digest_body(struct transfer *transfer)
{
    CLEANUP(EVP_MD_CTX_freep) EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool works = context && EVP_DigestInit(context, EVP_md5());
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;
    struct span bytes;

    for (uint64_t done = 0; works && done < transfer->request->body.size; done += bytes.size) {
        int r = body_at(transfer, done, &bytes);

        if (r < 0)
            return r;
        works = EVP_DigestUpdate(context, bytes.data, bytes.size);
    }
    if (!works || !EVP_DigestFinal(context, digest, &size))
        return error_set(&transfer->error, -ENOSYS, "OpenSSL refuses MD5, which uploads need");
    EVP_EncodeBlock((unsigned char *)transfer->digest, digest, (int)size);
    return 0;
}

static size_t on_read(char *to, UNUSED size_t one, size_t room, void *context)
{
    struct transfer *transfer = context;
    size_t done = 0;

    while (done < room && transfer->sent < transfer->request->body.size) {
        struct span bytes;

        transfer->failure = body_at(transfer, transfer->sent, &bytes);
        if (transfer->failure < 0)
            return CURL_READFUNC_ABORT;
        bytes.size = MIN(bytes.size, room - done);
        memcpy(to + done, bytes.data, bytes.size);
        done += bytes.size;
        transfer->sent += bytes.size;
    }
    transfer->traffic->written_bytes += done;
    transfer->active_at = clock_now();
    return done;
}

/* libcurl starts over by itself when an idle connection turns out to be closed. */
static int on_seek(void *context, curl_off_t offset, UNUSED int origin)
{
    ((struct transfer *)context)->sent = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

static int take_bytes(struct transfer *transfer, struct span bytes)
{
    struct s3_request *request = transfer->request;

    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &request->status);
    if (request->receive && request->status / 100 == 2)
        return request->receive(request, transfer->position, bytes, &transfer->error);
    if (request->reply.size > LONGEST_REPLY)
        return error_set(&transfer->error, -EBADMSG, "it is far too large");
    buffer_put(&request->reply, bytes);
    return request->reply.failed ? error_memory(&transfer->error) : 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's */
static size_t on_write(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;

    transfer->failure = take_bytes(transfer, (struct span){bytes, size});
    transfer->position += size;
    transfer->traffic->read_bytes += size;
    transfer->active_at = clock_now();
    return transfer->failure < 0 ? CURL_WRITEFUNC_ERROR : size;
}

/* Does nothing without a value. */
static bool add_header(struct transfer *transfer, const char *name, const char *value)
{
    CLEANUP(freep) char *line = NULL;

    if (!value)
        return true;
    if (asprintf(&line, "%s: %s", name, value) < 0) {
        line = NULL;
        return false;
    }

    struct curl_slist *longer = curl_slist_append(transfer->headers, line);

    transfer->headers = longer ?: transfer->headers;
    return longer;
}

static bool add_headers(struct transfer *transfer, const struct s3_keys *keys)
{
    const struct s3_request *request = transfer->request;
    char range[64];

    snprintf(range, sizeof(range), "bytes=%" PRIu64 "-%" PRIu64, request->from, request->to - 1);
    return add_header(transfer, "x-amz-content-sha256", "UNSIGNED-PAYLOAD") &&
           add_header(transfer, "x-amz-security-token", *keys->token ? keys->token : NULL) &&
           add_header(transfer, "Content-MD5", *transfer->digest ? transfer->digest : NULL) &&
           add_header(transfer, "If-Match", request->if_match) &&
           add_header(transfer, "If-None-Match", request->if_none_match) &&
           add_header(transfer, "Range", request->receive ? range : NULL) &&
           curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->headers) == CURLE_OK;
}

static bool set_url(const struct transfer *transfer)
{
    const struct s3_request *request = transfer->request;
    CLEANUP(buffer_free) struct buffer url = {0};

    buffer_printf(&url, "%s/", transfer->config->url);
    if (*request->key.text) {
        put_escaped(&url, transfer->config->prefix, "-._~/");
        buffer_put(&url, span_of(request->key.text));
    }
    if (request->query)
        buffer_printf(&url, "?%s", request->query);
    buffer_put_byte(&url, '\0');
    return !url.failed && curl_easy_setopt(transfer->easy, CURLOPT_URL, url.data) == CURLE_OK;
}

static bool set_signer(const struct transfer *transfer, const struct s3_keys *keys)
{
    char scope[sizeof("aws:amz::s3") + sizeof(transfer->config->region)];

    snprintf(scope, sizeof(scope), "aws:amz:%s:s3", transfer->config->region);
    return curl_easy_setopt(transfer->easy, CURLOPT_AWS_SIGV4, scope) == CURLE_OK &&
           curl_easy_setopt(transfer->easy, CURLOPT_USERNAME, keys->id) == CURLE_OK &&
           curl_easy_setopt(transfer->easy, CURLOPT_PASSWORD, keys->secret) == CURLE_OK;
}

static bool has_body(const struct s3_request *request)
{
    return strcmp(request->method, "PUT") == 0 || strcmp(request->method, "POST") == 0;
}

/* No proxy is used and no redirect followed, so nobody but the endpoint is contacted. */
static bool set_options(struct transfer *transfer)
{
    const struct s3_request *request = transfer->request;
    const char *ca_bundle = transfer->config->ca_bundle;
    CURL *easy = transfer->easy;

    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_error);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or a silent name server holds it up */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_EXPECT_100_TIMEOUT_MS, 0L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_write);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    if (request->receive)
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, BUFFER_SIZE);
    if (has_body(request)) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
        curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, transfer);
    }
    return curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method) == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_PROXY, "") == CURLE_OK &&
           curl_easy_setopt(easy, CURLOPT_USERAGENT, "dictfs/" DICTFS_VERSION) == CURLE_OK &&
           (!*ca_bundle || curl_easy_setopt(easy, CURLOPT_CAINFO, ca_bundle) == CURLE_OK);
}

int transfer_prepare(struct transfer *transfer, const struct s3_keys *keys)
{
    struct s3_request *request = transfer->request;
    int r = request->body.size > 0 && !*transfer->digest ? digest_body(transfer) : 0;

    if (r < 0)
        return r;
    buffer_clear(&request->reply);
    request->status = 0;
    transfer->active_at = clock_now();
    transfer->position = request->from;
    transfer->sent = 0;
    transfer->failure = 0;
    *transfer->curl_error = '\0';
    transfer->easy = curl_easy_init();
    if (!transfer->easy || !set_url(transfer) || !set_signer(transfer, keys) ||
        !add_headers(transfer, keys) || !set_options(transfer))
        return error_memory(&transfer->error);
    return 0;
}

void transfer_clear(struct transfer *transfer)
{
    curl_easy_cleanup(TAKE(transfer->easy));
    curl_slist_free_all(TAKE(transfer->headers));
}
