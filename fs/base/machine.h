/* What the machine, and the control groups around this process, let it use. */
#pragma once

#include "dict/base/util.h"

/* The smaller of RAM and the memory limits of our control groups. */
uint64_t machine_memory(void);

/* The CPUs that we may run on, or fewer if a control group rations their time. */
unsigned machine_cpus(void);

uint64_t machine_resident_bytes(void);

struct disk {
    uint64_t size;
    uint64_t available;
};

/* The filesystem that holds an absolute path, or would hold it. Zeros if that is unknown. */
struct disk machine_disk(const char *path);
