/* Lookups of keys whose last part matches by prefix or as a domain. */
#pragma once

#include "dict/version/version.h"

/* version_lookup, for a schema with such a part. */
int version_match(const struct version *version, const struct probe *probes, size_t count,
                  struct hit *hits, struct error *error);
