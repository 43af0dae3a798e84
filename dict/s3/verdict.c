/* What a reply means, and what to tell the user when it is no answer. */
#include <ctype.h>
#include <stdio.h>

#include "dict/s3/transfer.h"
#include "dict/s3/xml.h"

#define HTTP_REQUEST_TIMEOUT 408
#define HTTP_CONFLICT 409
#define HTTP_RANGE_NOT_SATISFIABLE 416
#define HTTP_TOO_MANY_REQUESTS 429
#define HTTP_NOT_IMPLEMENTED 501

#define CHECK_ENDPOINT "Check AWS_ENDPOINT_URL, or endpoint_url in the AWS config file"

static const struct refusal {
    const char *code;
    const char *advice; /* NULL if it is only bad luck */
} refusals[] = {
    {"AccessDenied", "Give these credentials the right to it, or mount with -o ro if they may only "
                     "read"},
    {"AuthorizationHeaderMalformed", "Set AWS_REGION to the bucket's region"},
    {"BadDigest", NULL},
    {"ExpiredToken", "The session has expired: renew the credentials"},
    {"IncompleteBody", NULL},
    {"InternalError", NULL},
    {"InvalidAccessKeyId", "The server does not know this key: check AWS_ACCESS_KEY_ID, or the "
                           "profile in the credentials file"},
    {"InvalidToken", "Check AWS_SESSION_TOKEN, or renew the credentials"},
    {"NoSuchBucket", "There is no such bucket: make it first, or check its name and the endpoint"},
    {"PermanentRedirect", "Set AWS_REGION to the bucket's region"},
    {"RequestTimeTooSkewed", "This host's clock is too far from the server's: set it right"},
    {"RequestTimeout", NULL},
    {"SignatureDoesNotMatch", "The secret is wrong: check AWS_SECRET_ACCESS_KEY, or the profile in "
                              "the credentials file"},
    {"SlowDown", NULL},
};

static const struct refusal *refusal_of(const char *code)
{
    for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
        if (strcmp(code, refusals[i].code) == 0)
            return &refusals[i];
    return NULL;
}

/* NULL unless the reply has it, and it is fit to be sent back or shown. */
static const char *header(const struct transfer *transfer, const char *name)
{
    struct curl_header *found;

    if (curl_easy_header(transfer->easy, name, 0, CURLH_HEADER, -1, &found) != CURLHE_OK)
        return NULL;
    for (const char *at = found->value; *at; at++)
        if (!isascii(*at) || !isgraph(*at))
            return NULL;
    return found->value;
}

static int judge_silence(struct transfer *transfer, CURLcode code)
{
    const char *endpoint = transfer->config->endpoint;
    const char *cause = *transfer->curl_error ? transfer->curl_error : curl_easy_strerror(code);

    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_set(&transfer->error, -EACCES,
                         "cannot trust %s: %s. Set AWS_CA_BUNDLE to the certificate of its "
                         "authority",
                         endpoint, cause);
    error_set(&transfer->error, -EHOSTUNREACH, "cannot reach %s: %s. %s", endpoint, cause,
              code == CURLE_OPERATION_TIMEDOUT  ? "If the server is only slow, raise bucket_timeout"
              : transfer->server_is_known       ? "Check the server and the network"
              : code == CURLE_SSL_CONNECT_ERROR ? "If it has no TLS, write its address with http://"
                                                : CHECK_ENDPOINT ", and that the server is up");
    return TRANSFER_UNLUCKY;
}

static int judge_damage(struct transfer *transfer, int r)
{
    return r == -EBADMSG
               ? error_prefix(&transfer->error, r, "%s/%s is damaged: ", transfer->config->name,
                              transfer->request->key.text)
               : r;
}

static int judge_success(struct transfer *transfer)
{
    struct s3_request *request = transfer->request;

    snprintf(request->etag.text, sizeof(request->etag.text), "%s", header(transfer, "ETag") ?: "");
    if (request->receive && request->from < request->to)
        return error_set(&transfer->error, -EBADMSG, "it is cut short");
    return request->verify ? request->verify(request, &transfer->error) : 0;
}

/* Any web server can say 404. Only S3's own means that there is no such object. */
static bool is_answer(const struct s3_request *request, const char *code)
{
    if (request->status == HTTP_NOT_FOUND)
        return strcmp(code, "NoSuchKey") == 0 || strcmp(code, "NoSuchUpload") == 0 ||
               strcmp(request->method, "HEAD") == 0;
    return (request->status == HTTP_NOT_MODIFIED && request->if_none_match) ||
           (request->status == HTTP_PRECONDITION_FAILED &&
            (request->if_match || request->if_none_match));
}

static bool is_bad_luck(long status)
{
    return status == HTTP_REQUEST_TIMEOUT || status == HTTP_CONFLICT ||
           status == HTTP_TOO_MANY_REQUESTS || status / 100 == 2 ||
           (status / 100 == 5 && status != HTTP_NOT_IMPLEMENTED);
}

static int judge_refusal(struct transfer *transfer, const char *code)
{
    const struct s3_config *config = transfer->config;
    const struct s3_request *request = transfer->request;
    const struct refusal *known = refusal_of(code);
    const char *region = header(transfer, "x-amz-bucket-region");
    struct error *error = &transfer->error;
    int r = request->status == HTTP_NOT_IMPLEMENTED ? -EOPNOTSUPP : -EACCES;

    error_set(error, r, "%s answers %ld%s%s to %s %s/%s", config->endpoint, request->status,
              *code ? " " : "", *code ? excerpt(span_of(code)).text : "", request->method,
              config->name, request->key.text);
    if (known ? !known->advice : is_bad_luck(request->status))
        return TRANSFER_UNLUCKY;
    if (region && strcmp(region, config->region) != 0)
        return error_append(error, r, ". Set AWS_REGION to %.40s, where the bucket is", region);
    if (known)
        return error_append(error, r, ". %s", known->advice);
    return *code ? r : error_append(error, r, ". That is not how S3 answers. " CHECK_ENDPOINT);
}

int transfer_judge(struct transfer *transfer, CURLcode code)
{
    struct s3_request *request = transfer->request;
    char refusal[64] = "";

    if (transfer->failure < 0)
        return judge_damage(transfer, transfer->failure);
    if (code != CURLE_OK)
        return judge_silence(transfer, code);
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &request->status);

    /* The completion of an upload may fail after it has sent its status. */
    if (request->status / 100 != 2 || strcmp(request->method, "POST") == 0)
        xml_find(buffer_span(&request->reply), "Code", refusal, sizeof(refusal));
    if (request->status / 100 == 2 && !*refusal)
        return judge_damage(transfer, judge_success(transfer));
    if (request->status == HTTP_RANGE_NOT_SATISFIABLE)
        return judge_damage(transfer, error_set(&transfer->error, -EBADMSG, "it is cut short"));
    return is_answer(request, refusal) ? 0 : judge_refusal(transfer, refusal);
}
