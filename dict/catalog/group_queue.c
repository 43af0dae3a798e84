#include "dict/catalog/group_queue.h"

/* Drops the lock meanwhile. */
static void lead(struct group_queue *queue, group_server *serve, void *context)
{
    struct queued *group = TAKE(queue->first);

    queue->led = true;
    pthread_mutex_unlock(&queue->lock);
    serve(context, group);
    pthread_mutex_lock(&queue->lock);
    queue->led = false;
    for (struct queued *request = group; request; request = request->next) {
        request->served = true;
        pthread_cond_signal(&request->woken);
    }
    if (queue->first)
        pthread_cond_signal(&queue->first->woken);
}

void group_queue_submit(struct group_queue *queue, struct queued *request, group_server *serve,
                        void *context)
{
    HOLD(&queue->lock);

    *request = (struct queued){.woken = PTHREAD_COND_INITIALIZER};
    *(queue->first ? &queue->last->next : &queue->first) = request;
    queue->last = request;
    while (!request->served && (queue->led || queue->first != request))
        pthread_cond_wait(&request->woken, &queue->lock);
    if (!request->served)
        lead(queue, serve, context);
    pthread_cond_destroy(&request->woken);
}
