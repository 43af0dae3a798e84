/* A circular, doubly linked list whose links lie inside its members. The head is one more link. */
#pragma once

#include "dict/util.h"

struct link {
    struct link *previous, *next;
};

/* Visits each member of a list. The body must not remove it. */
#define FOR_EACH(type, member, head)                                      \
    for (struct link *at_ = (head)->next; at_ != (head); at_ = at_->next) \
        for (__typeof__(type) *member = CONTAINER_OF(at_, type, link); (member); (member) = NULL)

static inline void link_init(struct link *head)
{
    head->previous = head->next = head;
}

static inline bool link_is_alone(const struct link *head)
{
    return head->next == head;
}

static inline void link_append(struct link *head, struct link *link)
{
    *link = (struct link){head->previous, head};
    head->previous->next = link;
    head->previous = link;
}

static inline void link_remove(struct link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* Moves the first link of a list that has one to the end, and returns it. */
static inline struct link *link_rotate(struct link *head)
{
    struct link *first = head->next;

    link_remove(first);
    link_append(head, first);
    return first;
}
