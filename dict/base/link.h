/* A circular, doubly linked list whose links lie inside its members. The head is one more link. */
#pragma once

#include "dict/base/util.h"

struct link {
    struct link *previous, *next;
};

/* The member whose link, `offset` bytes into it, follows this one; NULL at the end of the list. */
static inline void *link_next(const struct link *head, const struct link *link, size_t offset)
{
    return link->next == head ? NULL : (char *)link->next - offset;
}

/* Visits each member of a list, whose link is called `link`. The body must not remove it. */
#define FOR_EACH(type, member, head)                                                         \
    for (__typeof__(type) *(member) = link_next(head, head, offsetof(type, link)); (member); \
         (member) = link_next(head, &(member)->link, offsetof(type, link)))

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
