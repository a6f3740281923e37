/* A report's files as a forest of who loaded whom, and the choice of those that a picture shows. */
#ifndef REPORT_GRAPH_H
#define REPORT_GRAPH_H

#include "base/map.h"
#include "report/report.h"

typedef struct graph_node {
    const char *path;
    size_t number;
    const report_file *file;   /* NULL if the report's files lack it */
    struct graph_node *loader; /* NULL for a root. Following these never leads in a circle. */
    size_t loads;              /* files, directly or through others */
    bool is_plugin, is_drawn;
    bool has_namesake;           /* another drawn file has its name */
    size_t users;                /* drawn files that link it */
    const report_finding *worst; /* the gravest error or warning about it, or NULL */
    string_vec folded;           /* the names of files that it loads, and that are not drawn */
} graph_node;

typedef struct graph {
    arena *memory;
    VEC(graph_node *) nodes;
    map by_path;
    string_vec folded; /* the names of files that are not drawn, and that no drawn file loads */
} graph;

/* The files of every capture that is an error or a warning are drawn, with those that load them.
 * Others are drawn as far as a picture stays readable, or all if the report is verbose. */
graph graph_make(const report *shown);

/* Returns the node of a file that is drawn, or NULL. */
graph_node *graph_find_drawn(const graph *files, const char *path);

#endif
