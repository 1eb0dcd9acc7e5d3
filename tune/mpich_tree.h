/* MPICH's selection trees. The device tree decides whether a call is split by node; the generic
 * tree then picks an algorithm for the call, or for each of its pieces. A file replaces a whole
 * tree, and no leaf means "default", so rules are grafted onto the library's own trees. */
#pragma once

#include <jansson.h>

#include "tune/library_file.h"
#include "tune/rules.h"

#define MPICH_FILE_VARIABLE "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE"
#define MPICH_DEVICE_VARIABLE "MPIR_CVAR_CH4_COLL_SELECTION_TUNING_JSON_FILE"
/* The device tree's file is named after the generic one's. */
#define MPICH_DEVICE_SUFFIX ".device"

struct mpich_trees {
    json_t *generic;
    json_t *device; /* NULL in a library without the ch4 device */
};

/* The library's own. Free `trees` even after a failure. */
int mpich_trees_built_in(const struct library_file *library, struct mpich_trees *trees,
                         struct error *err);
void mpich_trees_free(struct mpich_trees *trees);

/* Makes trees that follow the rules, and choose as `built_in` does for every other call. */
int mpich_trees_graft(const struct mpich_trees *built_in, const struct rules *rules,
                      const struct library_file *library, struct mpich_trees *tuned,
                      struct error *err);

int mpich_tree_write(const json_t *tree, const char *path, struct error *err);

/* Reads a file in place of `built_in`. Fails on what would make this library abort. */
json_t *mpich_tree_read(const char *path, json_t *built_in, const struct library_file *library,
                        struct error *err);

/* The leaf that the library reaches for a call, such as "algorithm=MPIR_Bcast_intra_binomial",
 * which the tree keeps. NULL if there is none, or if a test on the way is unknown. */
const char *mpich_tree_leaf(json_t *tree, const struct call *call);

/* The leaf of an algorithm that a control variable calls `name`. The caller frees it. */
char *mpich_leaf_of(const struct collective *collective, const char *name);

/* Whether an object of a tree is a leaf. */
bool mpich_is_leaf(json_t *node);
