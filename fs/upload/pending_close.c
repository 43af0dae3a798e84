#include "fs/upload/pending_close.h"

void pending_closes_init(struct pending_closes *closes)
{
    *closes = (struct pending_closes){.lock = PTHREAD_MUTEX_INITIALIZER};
    link_init(&closes->list);
}

bool pending_closes_have(struct pending_closes *closes, pid_t thread)
{
    HOLD(&closes->lock);

    FOR_EACH (struct pending_close, pending, &closes->list)
        if (pending->thread == thread)
            return true;
    return false;
}

void pending_close_enter(struct pending_close *pending, struct pending_closes *closes, pid_t thread)
{
    HOLD(&closes->lock);

    *pending = (struct pending_close){.closes = closes, .thread = thread};
    link_append(&closes->list, &pending->link);
}

void pending_close_leave(struct pending_close *pending)
{
    HOLD(&pending->closes->lock);

    link_remove(&pending->link);
}
