/* What must be true before mounting, with a sentence on what to do for each thing that is not. */
#pragma once

#include "fs/base/options.h"

/* Also clears the dead mount of a daemon that was killed. */
int mountpoint_prepare(const struct options *options, struct error *error);

/* The likely cause, for when mounting failed all the same. Returns -EPERM. */
int mountpoint_explain(const struct options *options, struct error *error);
