/* Checking a version's indexes without waiting for lookups to meet their damage. */
#pragma once

#include "dict/version/version.h"

/* Reads every index through, and fails with -EIO for one that is damaged or missing. */
int version_verify_indexes(const struct version *version, struct error *error);
