/* The dictionaries that a caller may read. The root's reports tell nothing of any other. */
#pragma once

#include "dict/catalog/catalog.h"
#include "fs/request.h"

int census_take(struct roster *census, struct request *request);
