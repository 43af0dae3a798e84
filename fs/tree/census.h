/* The dictionaries that a caller may read. The root's reports tell nothing of any other. */
#pragma once

#include "dict/catalog/catalog.h"
#include "fs/request.h"

int census_take(struct dictionary_list *census, struct request *request);
