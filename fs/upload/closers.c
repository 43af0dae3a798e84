#include "fs/upload/closers.h"

void closers_init(struct closers *closers)
{
    *closers = (struct closers){.lock = PTHREAD_MUTEX_INITIALIZER};
    link_init(&closers->list);
}

bool closers_have(struct closers *closers, pid_t thread)
{
    HOLD(&closers->lock);

    FOR_EACH (struct closer, closer, &closers->list)
        if (closer->thread == thread)
            return true;
    return false;
}

void closer_enter(struct closer *closer, struct closers *closers, pid_t thread)
{
    HOLD(&closers->lock);

    *closer = (struct closer){.closers = closers, .thread = thread};
    link_append(&closers->list, &closer->link);
}

void closer_leave(struct closer *closer)
{
    HOLD(&closer->closers->lock);

    link_remove(&closer->link);
}
