/*
 * A host that may not commit cannot remove expired rows, and there may be no other host to do so.
 * So its store is wrapped in one that lists each dictionary without them: see unexpired.h.
 */
#pragma once

#include "dict/catalog/engine.h"

/* Puts it around the store of an engine that has its pool. Closing it closes that store too. */
int expiring_store_wrap(struct engine *engine, struct error *error);
