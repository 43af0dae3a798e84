/* Some servers take a conditional write and ignore its condition. Hosts would then lose commits. */
#include "dict/bucket/remote.h"

/* A repeated request can change the object's ETag under a test, on a server that encrypts. */
#define MOST_ROUNDS 3

#define WRONG_ETAG "\"00000000000000000000000000000000\""

struct probe_object {
    struct remote *remote;
    struct s3_key key;
    struct s3_etag etag;
};

/* Returns 1 if the server has taken it, or 0. */
static int put(struct probe_object *object, const char *if_match, const char *if_none_match,
               struct error *error)
{
    CLEANUP(s3_request_free)
    struct s3_request request = {"PUT", object->key, .if_match = if_match,
                                 .if_none_match = if_none_match, .body = SPAN("dictfs")};
    int r = s3_perform(object->remote->s3, &request, error);

    if (s3_succeeded(&request))
        object->etag = request.etag;
    return r < 0 ? r : s3_succeeded(&request);
}

static int check_refusals(struct probe_object *object, struct error *error)
{
    int r = put(object, NULL, NULL, error);

    if (r >= 0)
        r = put(object, NULL, "*", error) ?: put(object, WRONG_ETAG, NULL, error);
    return r > 0 ? -EOPNOTSUPP : r;
}

static int check_acceptance(struct probe_object *object, struct error *error)
{
    struct remote *remote = object->remote;

    for (unsigned i = 0; i < 2 * MOST_ROUNDS; i++) {
        int r = put(object, NULL, NULL, error);

        remote->wants_bare_etags = i % 2;
        if (r >= 0)
            r = *object->etag.text
                    ? put(object, remote_condition(remote, object->etag).text, NULL, error)
                    : 0;
        if (r != 0)
            return MIN(r, 0);
    }
    return -EOPNOTSUPP;
}

int remote_probe(struct remote *remote, struct error *error)
{
    struct probe_object object = {remote, .key = key_of(LEASES_FOLDER, id_new())};

    if (remote->is_probed)
        return 0;

    int r = check_refusals(&object, error) ?: check_acceptance(&object, error);

    /* One that stays is taken for a lease that has run out. */
    if (r == 0 || r == -EOPNOTSUPP) {
        CLEANUP(s3_request_free) struct s3_request removal = {"DELETE", .key = object.key};
        struct error ignored;

        s3_perform(remote->s3, &removal, &ignored);
    }
    remote->is_probed = r == 0;
    if (r == -EOPNOTSUPP)
        return error_set(error, r,
                         "%s does not honour conditional writes (If-Match and If-None-Match), so "
                         "hosts would overwrite each other's commits. Use a server that does, or "
                         "mount with -o ro",
                         s3_config(remote->s3)->endpoint);
    return r;
}
