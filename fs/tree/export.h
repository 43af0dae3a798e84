/*
 * Files whose text is made as it is read, from the version that was current when they were opened.
 */
#pragma once

#include "fs/tree/kinds.h"

struct export_file_kind {
    struct kind kind;

    /* Makes the export that a node stands for. */
    int (*make)(const struct node *node, struct version *version, struct export **result,
                struct error *error);
    bool leads_to_current; /* it is made of the current version, though it lies in a kept one */
};

/* What a request may use to measure a file. It ends if the caller is killed. */
struct measuring measuring_for(struct request *request);

int export_file_measure(struct request *request, struct node *node, uint64_t *size);
int export_file_open(struct request *request, struct node *node, struct handle **result);

#define EXPORT_FILE_KIND                                                                 \
    {                                                                                    \
        .measured_on_demand = true, .for_readers = R_OK, .measure = export_file_measure, \
        .open_reader = export_file_open,                                                 \
    }
