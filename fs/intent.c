#include "fs/intent.h"

#include "fs/mount.h"

/* Long enough for a busy machine to come to the next request of the same step. */
#define LIFE (10 * SECOND)

void intents_init(struct intents *intents)
{
    *intents = (struct intents){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static uint64_t subject_of(const struct request *request, const struct node *folder,
                           const char *name)
{
    uint64_t caller = (uint64_t)request->user << 32 | (uint32_t)request->thread;

    return nodes_inode(&request->mount->nodes, folder, name) ^ scramble(caller);
}

static struct intent_note *find(struct intent_ring *ring, uint64_t subject, uint64_t now)
{
    for (size_t i = 0; i < ARRAY_SIZE(ring->notes); i++)
        if (ring->notes[i].subject == subject && ring->notes[i].until > now)
            return &ring->notes[i];
    return NULL;
}

void intent_note(const struct request *request, enum intent intent, const struct node *folder,
                 const char *name)
{
    struct intent_ring *ring = &request->mount->intents.rings[intent];
    uint64_t subject = subject_of(request, folder, name), now = clock_now();
    HOLD(&request->mount->intents.lock);
    struct intent_note *note = find(ring, subject, now);

    /* Intents that have ended make room first, so that a busy writer pushes out no other. */
    for (size_t i = 0; !note && i < ARRAY_SIZE(ring->notes); i++)
        if (ring->notes[i].until <= now)
            note = &ring->notes[i];
    if (!note)
        note = &ring->notes[ring->next++ % ARRAY_SIZE(ring->notes)];
    *note = (struct intent_note){subject, now + LIFE};
    ring->busy_until = note->until;
}

static bool consult(const struct request *request, enum intent intent, const struct node *folder,
                    const char *name, bool end)
{
    struct intent_ring *ring = &request->mount->intents.rings[intent];
    uint64_t now = clock_now();

    if (now >= ring->busy_until)
        return false;

    HOLD(&request->mount->intents.lock);
    struct intent_note *note = find(ring, subject_of(request, folder, name), now);

    if (note && end)
        note->until = 0;
    return note;
}

bool intent_holds(const struct request *request, enum intent intent, const struct node *folder,
                  const char *name)
{
    return consult(request, intent, folder, name, false);
}

bool intent_end(const struct request *request, enum intent intent, const struct node *folder,
                const char *name)
{
    return consult(request, intent, folder, name, true);
}
