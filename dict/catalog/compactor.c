/*
 * The compactor visits a dictionary just after each commit, and once more when it has had none for
 * a while. It never waits for a dictionary that a slow edit holds, but comes back to it. A
 * compaction that fails changes nothing, and is tried again at growing intervals until it works.
 */
#include "dict/catalog/compactor.h"

#include "dict/base/deadline.h"
#include "dict/catalog/compaction_job.h"

#define REST (SECOND / 2)
#define POSTPONEMENT (20 * MILLISECOND)
#define FIRST_RETRY (SECOND / 4)
#define LONGEST_RETRY (300 * SECOND)

/* A dictionary that the compactor has yet to visit. It holds a reference. */
struct visit {
    struct visit *next;
    struct compaction_job job;
    uint64_t due;
    uint64_t retry_pause; /* 0 unless the last compaction failed */
    bool at_rest;         /* no commit has come since the last visit began */
    bool forgotten;
};

struct compactor {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct visit *visits;
    struct visit *in_hand; /* one of those, or NULL */
    unsigned settling;
    _Atomic bool stopping;
};

static void visit_free(struct visit *visit)
{
    compaction_job_clear(&visit->job);
    dictionary_unref(visit->job.dictionary);
    free(visit);
}

static struct visit **link_of(struct compactor *compactor, const struct dictionary *dictionary)
{
    struct visit **link = &compactor->visits;

    while (*link && (*link)->job.dictionary != dictionary)
        link = &(*link)->next;
    return link;
}

static uint64_t due_time(const struct compactor *compactor, const struct visit *visit)
{
    bool only_resting = visit->at_rest && !visit->retry_pause;

    return compactor->settling && only_resting ? visit->due - REST : visit->due;
}

static struct visit *first_due(const struct compactor *compactor)
{
    struct visit *first = compactor->visits;

    for (struct visit *visit = first; visit; visit = visit->next)
        if (due_time(compactor, visit) < due_time(compactor, first))
            first = visit;
    return first;
}

static void report_failure(struct dictionary *dictionary, int code, struct error *error)
{
    void (*report)(const char *) = dictionary_engine(dictionary)->options.report;

    error_prefix(error, code, "cannot compact the runs of %s: ",
                 excerpt(span_of(dictionary_facts(dictionary).name)).text);
    if (report)
        report(error->message);
}

/* Decides when to come again after a visit that gave `result`. Returns false for never. */
static bool reschedule(struct visit *visit, bool was_at_rest, int result)
{
    uint64_t now = clock_now();

    if (result < 0) {
        visit->retry_pause = CLAMP(2 * visit->retry_pause, FIRST_RETRY, LONGEST_RETRY);
        visit->due = now + visit->retry_pause;
        return true;
    }
    visit->retry_pause = 0;
    if (result == COMPACTION_POSTPONED) {
        visit->at_rest = false;
        visit->due = now + POSTPONEMENT;
    } else if (visit->at_rest) {
        visit->due = now + REST;
    }
    return !was_at_rest || !visit->at_rest;
}

/* Drops the lock meanwhile. */
static void pay_visit(struct compactor *compactor, struct visit *visit)
{
    bool at_rest = visit->at_rest;
    struct error error;

    compactor->in_hand = visit;
    visit->at_rest = true;
    pthread_mutex_unlock(&compactor->lock);

    int r = compaction_job_run(&visit->job, at_rest, &error);

    if (r < 0)
        report_failure(visit->job.dictionary, r, &error);
    pthread_mutex_lock(&compactor->lock);
    if (visit->forgotten || !reschedule(visit, at_rest, r)) {
        *link_of(compactor, visit->job.dictionary) = visit->next;
        pthread_mutex_unlock(&compactor->lock);
        visit_free(visit);
        pthread_mutex_lock(&compactor->lock);
    }
    compactor->in_hand = NULL;
    pthread_cond_broadcast(&compactor->changed);
}

static void *pay_visits(void *argument)
{
    struct compactor *compactor = argument;
    HOLD(&compactor->lock);

    while (!compactor->stopping) {
        struct visit *visit = first_due(compactor);

        if (!visit)
            pthread_cond_wait(&compactor->changed, &compactor->lock);
        else if (due_time(compactor, visit) > clock_now())
            deadline_wait(&compactor->changed, &compactor->lock, due_time(compactor, visit));
        else
            pay_visit(compactor, visit);
    }
    return NULL;
}

int compactor_new(struct compactor **result)
{
    CLEANUP(freep) struct compactor *compactor = malloc(sizeof(*compactor));

    if (!compactor)
        return -ENOMEM;
    *compactor = (struct compactor){.lock = PTHREAD_MUTEX_INITIALIZER};
    deadline_init(&compactor->changed);

    int r = thread_start(&compactor->thread, pay_visits, compactor);

    if (r == 0)
        *result = TAKE(compactor);
    return r;
}

void compactor_free(struct compactor *compactor)
{
    if (!compactor)
        return;
    pthread_mutex_lock(&compactor->lock);
    compactor->stopping = true;
    pthread_cond_broadcast(&compactor->changed);
    pthread_mutex_unlock(&compactor->lock);
    pthread_join(compactor->thread, NULL);
    while (compactor->visits) {
        struct visit *visit = compactor->visits;

        compactor->visits = visit->next;
        visit_free(visit);
    }
    free(compactor);
}

static bool has_runs_to_compact(struct dictionary *dictionary)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct error ignored;

    return dictionary_pin(dictionary, &version, &ignored) == 0 && version->run_count > 1;
}

void compactor_wake(struct compactor *compactor, struct dictionary *dictionary)
{
    if (!has_runs_to_compact(dictionary))
        return;

    HOLD(&compactor->lock);
    struct visit **link = link_of(compactor, dictionary);

    if (!*link) {
        *link = malloc(sizeof(**link));
        if (!*link)
            return;
        **link = (struct visit){
            .job = {.dictionary = dictionary_ref(dictionary), .stopping = &compactor->stopping},
            .at_rest = true,
        };
    }

    /* A stream of commits neither puts the visit off, nor hurries a retry. */
    if ((*link)->at_rest && !(*link)->retry_pause) {
        (*link)->due = clock_now();
        pthread_cond_broadcast(&compactor->changed);
    }
    (*link)->at_rest = false;
}

void compactor_forget(struct compactor *compactor, struct dictionary *dictionary)
{
    HOLD(&compactor->lock);
    struct visit **link = link_of(compactor, dictionary), *visit = *link;

    if (visit && visit == compactor->in_hand) {
        visit->forgotten = true;
    } else if (visit) {
        *link = visit->next;
        visit_free(visit);
        pthread_cond_broadcast(&compactor->changed);
    }
}

static bool has_work(const struct compactor *compactor)
{
    for (const struct visit *visit = compactor->visits; visit; visit = visit->next)
        if (!visit->retry_pause)
            return true;
    return compactor->in_hand;
}

void compactor_settle(struct compactor *compactor)
{
    HOLD(&compactor->lock);

    compactor->settling++;
    pthread_cond_broadcast(&compactor->changed);
    while (has_work(compactor))
        pthread_cond_wait(&compactor->changed, &compactor->lock);
    compactor->settling--;
}
