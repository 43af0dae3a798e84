#pragma once

#include <errno.h>
#include <stddef.h>
#include <unistd.h>

/* For CLEANUP. It leaves a negative descriptor alone, and errno as it is. */
static inline void closep(int *descriptor)
{
    int saved = errno;

    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = saved;
}

static inline void close_descriptors(const int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        close(descriptors[i]);
}
