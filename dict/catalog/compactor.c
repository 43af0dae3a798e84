/*
 * The compactor looks at a dictionary just after each commit, and once more when it has had none
 * for a while. It joins runs without the writer lock: it claims them first, so that commits leave
 * them be, and afterwards puts the result in their place in whatever version is current by then.
 */
#include "dict/catalog/compactor.h"

#include "dict/base/deadline.h"
#include "dict/build/compact.h"
#include "dict/build/plan.h"

#define REST (SECOND / 2)

/* A dictionary that the compactor has yet to look at. */
struct errand {
    struct errand *next;
    struct dictionary *dictionary;
    uint64_t woken; /* when */
    bool seen_busy; /* since then */
};

struct compactor {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct errand *errands;
    bool working;                     /* on an errand, which is not in the list meanwhile */
    const struct dictionary *in_hand; /* that errand's, or NULL once it is forgotten */
    unsigned settling;
    _Atomic bool stopping;
};

/* One join. */
struct job {
    struct compactor *compactor;
    struct dictionary *dictionary;
    struct version *version;
    size_t run_count;
};

/* Where the job's runs are in a later version; past its end if a commit has dropped them. */
static size_t position_in(const struct job *job, const struct version *version)
{
    size_t first = 0;

    while (first < version->run_count && version->runs[first] != job->version->runs[0])
        first++;
    return first;
}

static bool is_wanted(void *context)
{
    const struct job *job = context;
    CLEANUP(version_unrefp) struct version *current = NULL;
    struct error ignored;

    return !job->compactor->stopping && dictionary_is_listed(job->dictionary) &&
           dictionary_pin(job->dictionary, &current, &ignored) == 0 &&
           position_in(job, current) < current->run_count;
}

static void set_claims(const struct job *job, bool claimed)
{
    for (size_t i = 0; i < job->run_count; i++)
        run_set_claimed(job->version->runs[i], claimed);
}

static int claim(struct job *job, bool at_rest, struct error *error)
{
    const struct budget *size = &dictionary_engine(job->dictionary)->size;

    dictionary_lock(job->dictionary);

    int r = dictionary_pin(job->dictionary, &job->version, error);

    if (r == 0) {
        job->run_count = plan_in_background(job->version, at_rest, size);
        set_claims(job, true);
    }
    dictionary_unlock(job->dictionary);
    return r;
}

static int install(const struct job *job, struct run *run, struct error *error)
{
    CLEANUP(version_unrefp) struct version *current = NULL, *next = NULL;
    int r = dictionary_pin(job->dictionary, &current, error);

    if (r < 0)
        return r;

    size_t first = position_in(job, current);

    if (first == current->run_count)
        return 0;
    r = version_splice(version_parts(current), first, job->run_count, run, &next, error);
    return r < 0 ? r : dictionary_publish(job->dictionary, next, NULL, error);
}

static int join_claimed(struct job *job, struct error *error)
{
    struct engine *engine = dictionary_engine(job->dictionary);
    CLEANUP(grant_unreserve) struct grant grant = GRANT(&engine->work);
    CLEANUP(run_unrefp) struct run *run = NULL;
    struct join join = {
        .engine = engine,
        .grant = &grant,
        .version = job->version,
        .run_count = job->run_count,
        .overdraw = plan_reclaims(job->version),
        .wanted = is_wanted,
        .context = job,
    };
    int r = grant_reserve(&grant, error);

    if (r == 0)
        r = join_runs(&join, &run, error);
    if (r < 0)
        return r;
    dictionary_lock(job->dictionary);
    r = install(job, run, error);
    dictionary_unlock(job->dictionary);
    return r;
}

/* A join that fails changes nothing, and is tried again after the next commit. */
static void tidy(struct compactor *compactor, struct dictionary *dictionary, bool at_rest)
{
    void (*report)(const char *) = dictionary_engine(dictionary)->options.report;
    struct job job = {compactor, dictionary, NULL, 0};
    struct error error;

    if (claim(&job, at_rest, &error) < 0)
        return;

    int r = job.run_count > 0 ? join_claimed(&job, &error) : 0;

    set_claims(&job, false);
    version_unref(job.version);
    if (r < 0 && r != -ECANCELED && r != -ENOENT && report) {
        error_prefix(&error, r, "cannot join the runs of %s: ",
                     excerpt(span_of(dictionary_facts(dictionary).name)).text);
        report(error.message);
    }
}

static uint64_t due_time(const struct compactor *compactor, const struct errand *errand)
{
    return errand->woken + (errand->seen_busy && !compactor->settling ? REST : 0);
}

/* The link to the errand that is due first, or to NULL. */
static struct errand **first_due(struct compactor *compactor)
{
    struct errand **first = &compactor->errands;

    for (struct errand **link = first; *link; link = &(*link)->next)
        if (due_time(compactor, *link) < due_time(compactor, *first))
            first = link;
    return first;
}

static struct errand **link_of(struct compactor *compactor, const struct dictionary *dictionary)
{
    struct errand **link = &compactor->errands;

    while (*link && (*link)->dictionary != dictionary)
        link = &(*link)->next;
    return link;
}

static void errand_free(struct errand *errand)
{
    dictionary_unref(errand->dictionary);
    free(errand);
}

/* Drops the lock meanwhile. */
static void run_errand(struct compactor *compactor, struct errand **link)
{
    struct errand *errand = *link;

    *link = TAKE(errand->next);
    compactor->working = true;
    compactor->in_hand = errand->dictionary;
    pthread_mutex_unlock(&compactor->lock);
    tidy(compactor, errand->dictionary, errand->seen_busy);
    pthread_mutex_lock(&compactor->lock);

    /* It is due again at rest, unless a commit has meanwhile made a new errand. */
    link = link_of(compactor, errand->dictionary);
    if (!errand->seen_busy && compactor->in_hand && !*link) {
        errand->seen_busy = true;
        *link = errand;
    } else {
        pthread_mutex_unlock(&compactor->lock);
        errand_free(errand);
        pthread_mutex_lock(&compactor->lock);
    }
    compactor->working = false;
    pthread_cond_broadcast(&compactor->changed);
}

static void *run_errands(void *argument)
{
    struct compactor *compactor = argument;
    HOLD(&compactor->lock);

    while (!compactor->stopping) {
        struct errand **link = first_due(compactor);
        uint64_t due = *link ? due_time(compactor, *link) : 0;

        if (!*link)
            pthread_cond_wait(&compactor->changed, &compactor->lock);
        else if (due > clock_now())
            deadline_wait(&compactor->changed, &compactor->lock, due);
        else
            run_errand(compactor, link);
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

    int r = thread_start(&compactor->thread, run_errands, compactor);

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
    while (compactor->errands) {
        struct errand *errand = compactor->errands;

        compactor->errands = errand->next;
        errand_free(errand);
    }
    free(compactor);
}

static bool has_runs_to_join(struct dictionary *dictionary)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct error ignored;

    return dictionary_pin(dictionary, &version, &ignored) == 0 && version->run_count > 1;
}

void compactor_wake(struct compactor *compactor, struct dictionary *dictionary)
{
    if (!has_runs_to_join(dictionary))
        return;

    HOLD(&compactor->lock);
    struct errand *errand = *link_of(compactor, dictionary);

    if (!errand) {
        errand = malloc(sizeof(*errand));
        if (!errand)
            return;
        *errand = (struct errand){compactor->errands, dictionary_ref(dictionary), 0, false};
        compactor->errands = errand;
    }
    errand->woken = clock_now();
    errand->seen_busy = false;
    pthread_cond_broadcast(&compactor->changed);
}

void compactor_forget(struct compactor *compactor, struct dictionary *dictionary)
{
    HOLD(&compactor->lock);
    struct errand **link = link_of(compactor, dictionary), *errand = *link;

    if (compactor->in_hand == dictionary)
        compactor->in_hand = NULL;
    if (errand) {
        *link = errand->next;
        errand_free(errand);
        pthread_cond_broadcast(&compactor->changed);
    }
}

void compactor_settle(struct compactor *compactor)
{
    HOLD(&compactor->lock);

    compactor->settling++;
    pthread_cond_broadcast(&compactor->changed);
    while (compactor->errands || compactor->working)
        pthread_cond_wait(&compactor->changed, &compactor->lock);
    compactor->settling--;
}
