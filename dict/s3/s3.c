/*
 * A caller drives its own requests, on a session that it borrows for as long; sessions keep their
 * connections open between callers.
 *
 * Bad luck is tried again until the request's deadline. A refusal or damage may have come about on
 * the way too, so it is believed only after several strikes.
 */
#include "dict/base/backoff.h"
#include "dict/s3/transfer.h"

#define MOST_AT_ONCE 32
#define MOST_IDLE_SESSIONS 16
#define MOST_STRIKES 6
#define LONGEST_PAUSE (2 * SECOND)

/* How long an interruption or a stall may go unnoticed. */
#define LONGEST_WAIT (100 * MILLISECOND)

struct session {
    CURLM *multi;
    struct transfer transfers[MOST_AT_ONCE];
};

struct s3 {
    struct s3_config config; /* its keys are under the lock */
    uint64_t timeout;
    struct s3_traffic traffic;
    _Atomic bool has_answered, is_out_of_reach, is_interrupted;

    pthread_mutex_t lock;
    struct error why_out_of_reach;
    size_t idle_count;
    struct session *idle[MOST_IDLE_SESSIONS];
};

/* One call of s3_perform_all. */
struct errand {
    struct s3 *s3;
    struct session *session;
    struct s3_request *const *waiting;
    size_t waiting_count, active_count;
    bool is_abandoned;
    int failure;
    struct error *error;
};

static void session_free(struct session *session)
{
    curl_multi_cleanup(session->multi);
    free(session);
}

static struct session *session_borrow(struct s3 *s3)
{
    HOLD(&s3->lock);

    if (s3->idle_count > 0)
        return s3->idle[--s3->idle_count];

    struct session *session = calloc(1, sizeof(*session));

    if (session && !(session->multi = curl_multi_init()))
        free(TAKE(session));
    if (session)
        curl_multi_setopt(session->multi, CURLMOPT_MAXCONNECTS, (long)MOST_AT_ONCE);
    return session;
}

static void session_return(struct s3 *s3, struct session *session)
{
    HOLD(&s3->lock);

    if (s3->idle_count < MOST_IDLE_SESSIONS)
        s3->idle[s3->idle_count++] = session;
    else
        session_free(session);
}

int s3_open(const char *address, uint64_t timeout, struct s3 **result, struct error *error)
{
    CLEANUP(freep) struct s3 *s3 = calloc(1, sizeof(*s3));
    int r = s3 ? s3_config_read(address, &s3->config, error) : error_memory(error);

    if (r < 0)
        return r;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return error_set(error, -ENOMEM, "cannot start libcurl");
    s3->timeout = timeout;
    pthread_mutex_init(&s3->lock, NULL);
    *result = TAKE(s3);
    return 0;
}

void s3_close(struct s3 *s3)
{
    if (!s3)
        return;
    while (s3->idle_count > 0)
        session_free(s3->idle[--s3->idle_count]);
    curl_global_cleanup();
    free(s3);
}

const struct s3_config *s3_config(const struct s3 *s3)
{
    return &s3->config;
}

const struct s3_traffic *s3_traffic(const struct s3 *s3)
{
    return &s3->traffic;
}

void s3_interrupt(struct s3 *s3)
{
    s3->is_interrupted = true;
}

int s3_check_reach(struct s3 *s3, struct error *error)
{
    HOLD(&s3->lock);

    return s3->is_out_of_reach ? error_set(error, -EHOSTUNREACH, "%s", s3->why_out_of_reach.message)
                               : 0;
}

static void note_out_of_reach(struct s3 *s3, const struct error *why)
{
    HOLD(&s3->lock);

    s3->why_out_of_reach = *why;
    s3->is_out_of_reach = true;
}

static struct s3_keys current_keys(struct s3 *s3)
{
    HOLD(&s3->lock);

    return s3->config.keys;
}

/* Whoever rotates credentials rewrites their file. */
static void renew_keys(struct s3 *s3)
{
    struct s3_keys keys;
    struct error ignored;
    HOLD(&s3->lock);

    if (s3->config.keys_are_in_files && s3_keys_read(&s3->config, &keys, &ignored) == 0)
        s3->config.keys = keys;
}

static void set_deadline(const struct s3 *s3, struct transfer *transfer)
{
    const struct s3_request *request = transfer->request;
    bool is_hasty = strcmp(request->method, "GET") == 0 && !request->is_patient;

    transfer->deadline = clock_now() + (is_hasty ? s3->timeout / 4 : s3->timeout);
    transfer->confirmed = request->from;
    transfer->failures = transfer->strikes = 0;
}

/* It grows, so that a server which is only slow gets its chance. */
static bool has_stalled(const struct s3 *s3, const struct transfer *transfer, uint64_t now)
{
    uint64_t least = MAX(s3->timeout / 12, SECOND / 2), quiet = now - transfer->active_at;

    return quiet > least << MIN(transfer->stalls / 2, 4) ||
           (quiet > least && now > transfer->deadline);
}

static void end_try(const struct errand *errand, struct transfer *transfer)
{
    if (transfer->easy)
        curl_multi_remove_handle(errand->session->multi, transfer->easy);
    transfer_clear(transfer);
}

static void finish(struct errand *errand, struct transfer *transfer, int result)
{
    end_try(errand, transfer);
    TAKE(transfer->request)->result = result;
    errand->active_count--;
    if (result == 0 || errand->is_abandoned)
        return;
    errand->is_abandoned = result != -EBADMSG;
    if (errand->failure == 0 || errand->is_abandoned) {
        errand->failure = result;
        *errand->error = transfer->error;
    }
}

/* Nobody listens at an endpoint that has never answered: it is more likely wrong than unlucky. */
static bool seems_misplaced(const struct s3 *s3, CURLcode code)
{
    return !s3->has_answered && code != CURLE_OK && code != CURLE_OPERATION_TIMEDOUT;
}

static void conclude_try(struct errand *errand, struct transfer *transfer, CURLcode code)
{
    struct s3 *s3 = errand->s3;
    int r = transfer_judge(transfer, code);
    bool is_unlucky = r == TRANSFER_UNLUCKY;

    if (!is_unlucky) {
        s3->has_answered = true;
        s3->is_out_of_reach = false;
    }
    if (transfer->request->from != transfer->confirmed)
        set_deadline(s3, transfer);
    if (r == -EACCES)
        renew_keys(s3);
    transfer->strikes += !is_unlucky || seems_misplaced(s3, code);
    transfer->due = clock_now() + backoff(++transfer->failures, LONGEST_PAUSE);

    bool may_pass = is_unlucky ? transfer->due < transfer->deadline : r == -EACCES || r == -EBADMSG;

    if (transfer->request->receive && transfer->request->from == transfer->request->to) {
        finish(errand, transfer, 0);
    } else if (may_pass && transfer->strikes < MOST_STRIKES) {
        s3->traffic.retries++;
        end_try(errand, transfer);
    } else {
        if (is_unlucky)
            note_out_of_reach(s3, &transfer->error);
        finish(errand, transfer, is_unlucky ? -EHOSTUNREACH : r);
    }
}

static void start_try(struct errand *errand, struct transfer *transfer)
{
    struct s3_keys keys = current_keys(errand->s3);
    int r = transfer_prepare(transfer, &keys);

    if (r == 0 && curl_multi_add_handle(errand->session->multi, transfer->easy) != CURLM_OK)
        r = error_memory(&transfer->error);
    if (r < 0)
        finish(errand, transfer, r);
    else
        errand->s3->traffic.requests++;
}

static void admit(struct errand *errand, struct transfer *transfer)
{
    struct s3 *s3 = errand->s3;

    *transfer = (struct transfer){*errand->waiting++, &s3->config, &s3->traffic,
                                  .server_is_known = s3->has_answered};
    errand->waiting_count--;
    errand->active_count++;
    set_deadline(s3, transfer);
    if (s3->is_out_of_reach)
        transfer->deadline = 0;
}

/* Does what is due in one place of the session, and returns how long that can now be left alone. */
static uint64_t attend(struct errand *errand, struct transfer *transfer)
{
    uint64_t now = clock_now();

    if (!transfer->request && errand->waiting_count > 0)
        admit(errand, transfer);
    if (!transfer->request)
        return LONGEST_WAIT;
    if (errand->is_abandoned || errand->s3->is_interrupted) {
        finish(errand, transfer, error_set(&transfer->error, -ECANCELED, "the daemon is stopping"));
    } else if (!transfer->easy) {
        if (transfer->due > now)
            return MIN(transfer->due - now, LONGEST_WAIT);
        start_try(errand, transfer);
    } else if (has_stalled(errand->s3, transfer, now)) {
        transfer->stalls++;
        conclude_try(errand, transfer, CURLE_OPERATION_TIMEDOUT);
    } else {
        return LONGEST_WAIT;
    }
    return 0;
}

static void make_progress(struct errand *errand)
{
    CURLM *multi = errand->session->multi;
    uint64_t wait = LONGEST_WAIT;
    int count;

    curl_multi_perform(multi, &count);
    for (const CURLMsg *end; (end = curl_multi_info_read(multi, &count)); wait = 0) {
        char *transfer;

        curl_easy_getinfo(end->easy_handle, CURLINFO_PRIVATE, &transfer);
        conclude_try(errand, (struct transfer *)transfer, end->data.result);
    }
    for (size_t i = 0; i < MOST_AT_ONCE; i++) {
        uint64_t spare = attend(errand, &errand->session->transfers[i]);

        wait = MIN(wait, spare);
    }
    if (wait > 0)
        curl_multi_poll(multi, NULL, 0, (int)(wait / MILLISECOND + 1), NULL);
}

int s3_perform_all(struct s3 *s3, struct s3_request *const *requests, size_t count,
                   struct error *error)
{
    if (count == 0)
        return 0;

    struct errand errand = {s3, session_borrow(s3), requests, count, .error = error};

    for (size_t i = 0; i < count; i++)
        requests[i]->result = -ECANCELED;
    if (!errand.session)
        return error_memory(error);
    while (errand.waiting_count > 0 || errand.active_count > 0)
        make_progress(&errand);
    session_return(s3, errand.session);
    s3->traffic.failures += errand.is_abandoned;
    return errand.failure;
}
