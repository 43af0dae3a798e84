#include "fs/fuse/hint.h"

#include "fs/fuse/mount.h"

void hints_init(struct hints *hints)
{
    *hints = (struct hints){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static uint64_t subject_of(const struct request *request, const struct node *folder,
                           const char *name)
{
    uint64_t caller = (uint64_t)request->user << 32 | (uint32_t)request->thread;

    return nodes_inode(&request->mount->nodes, folder, name) ^ scramble(caller);
}

static struct hint_entry *find(struct hint_ring *ring, uint64_t subject, uint64_t now)
{
    for (size_t i = 0; i < ARRAY_SIZE(ring->notes); i++)
        if (ring->notes[i].subject == subject && ring->notes[i].until > now)
            return &ring->notes[i];
    return NULL;
}

void hint_set(const struct request *request, enum hint hint, const struct node *folder,
              const char *name)
{
    struct hint_ring *ring = &request->mount->hints.rings[hint];
    uint64_t subject = subject_of(request, folder, name), now = clock_now();
    HOLD(&request->mount->hints.lock);
    struct hint_entry *note = find(ring, subject, now);

    /* Hints that have ended make room first, so that a busy writer pushes out no other. */
    for (size_t i = 0; !note && i < ARRAY_SIZE(ring->notes); i++)
        if (ring->notes[i].until <= now)
            note = &ring->notes[i];
    if (!note)
        note = &ring->notes[ring->next++ % ARRAY_SIZE(ring->notes)];
    *note = (struct hint_entry){subject, now + HINT_LIFE};
    ring->busy_until = note->until;
}

static bool consult(const struct request *request, enum hint hint, const struct node *folder,
                    const char *name, bool end)
{
    struct hint_ring *ring = &request->mount->hints.rings[hint];
    uint64_t now = clock_now();

    if (now >= ring->busy_until)
        return false;

    HOLD(&request->mount->hints.lock);
    struct hint_entry *note = find(ring, subject_of(request, folder, name), now);

    if (note && end)
        note->until = 0;
    return note;
}

bool hint_is_set(const struct request *request, enum hint hint, const struct node *folder,
                 const char *name)
{
    return consult(request, hint, folder, name, false);
}

bool hint_take(const struct request *request, enum hint hint, const struct node *folder,
               const char *name)
{
    return consult(request, hint, folder, name, true);
}
