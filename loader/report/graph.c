#include "report/graph.h"

enum {
    MOST_FILES = 40,        /* that are drawn with no error or warning to call for it */
    MOST_WITH_NOTES = 60,   /* up to which the captures that are notes add theirs */
    MOST_WITH_FAULTS = 150, /* up to which findings with no capture add theirs */
    MOST_OF_A_FINDING = 6
};

/* Returns the file's node, which is new if it had none; NULL if memory ran out. */
static graph_node *obtain(graph *files, const char *path)
{
    bool fresh = false;
    graph_node *node =
        map_obtain(files->memory, &files->by_path, path, strlen(path), sizeof *node, &fresh);
    if (node && fresh) {
        *node = (graph_node){.path = path, .number = files->nodes.count};
        VEC_PUSH(files->memory, &files->nodes, node);
    }
    return node;
}

/* A file may be the host of one target and a plugin's library in another, which makes circles. */
static void set_loader(graph *files, graph_node *node, const char *path)
{
    graph_node *loader = path && !node->loader ? obtain(files, path) : NULL;
    for (const graph_node *above = loader; above; above = above->loader)
        if (above == node)
            return;
    node->loader = loader ? loader : node->loader;
}

static void add_files(graph *files, const report *shown)
{
    VEC_EACH(file, &shown->files) {
        graph_node *node = obtain(files, file->path);
        if (!node)
            return;
        node->file = file;
        set_loader(files, node, file->loaded_by);
    }
    map hosts = {0};
    VEC_EACH(part, &shown->parts)
        VEC_EACH(host, &part->hosts)
            map_put_string(files->memory, &hosts, *host, part);
    VEC_EACH(part, &shown->parts)
        VEC_EACH(plugin, &part->plugins) {
            graph_node *node = plugin->excluded_by ? NULL : obtain(files, plugin->path);
            if (!node)
                continue;
            node->is_plugin = true;
            set_loader(files, node, part->hosts.count ? part->hosts.items[0] : NULL);
        }
    /* No file loads ld.so, but the C library links it. A host stays a root. */
    VEC_EACH(file, &shown->files)
        VEC_EACH(needed, &file->needs) {
            graph_node *node = obtain(files, *needed);
            if (node && !map_get_string(&hosts, *needed))
                set_loader(files, node, file->path);
        }
}

/* Draws the file and those that load it. Returns how many of them were not drawn before. */
static size_t draw(graph_node *node)
{
    size_t count = 0;
    for (; node && !node->is_drawn; node = node->loader, count++)
        node->is_drawn = true;
    return count;
}

static size_t draw_captures(graph *files, const report_finding *finding)
{
    size_t count = 0;
    VEC_EACH(relation, &finding->relations)
        count += draw(obtain(files, relation->user)) + draw(obtain(files, relation->landed)) +
                 draw(obtain(files, relation->meant));
    return count;
}

static size_t draw_findings(graph *files, const report *shown)
{
    size_t count = 0;
    VEC_EACH(finding, &shown->findings) {
        if (finding->severity == MCALOAD_SEVERITY_NOTE) {
            count += shown->verbose || count < MOST_WITH_NOTES ? draw_captures(files, finding) : 0;
            continue;
        }
        count += draw_captures(files, finding);
        for (size_t i = 0; i < finding->files.count; i++) {
            graph_node *node = obtain(files, finding->files.items[i]);
            if (node && !node->worst)
                node->worst = finding;
            if (shown->verbose || (i < MOST_OF_A_FINDING && count < MOST_WITH_FAULTS))
                count += draw(node);
        }
    }
    return count;
}

static int compare_loads(const void *a, const void *b)
{
    const graph_node *left = *(graph_node *const *)a, *right = *(graph_node *const *)b;
    if (left->loads != right->loads)
        return left->loads > right->loads ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

/* Gives each file that is not drawn to the nearest drawn file that loads it. */
static void fold(graph *files)
{
    VEC_EACH(slot, &files->nodes) {
        graph_node *above = *slot;
        while (above && !above->is_drawn)
            above = above->loader;
        string_vec *folded = above ? &above->folded : &files->folded;
        if (above != *slot)
            VEC_PUSH(files->memory, folded, path_name((*slot)->path));
    }
}

static void count_users_and_namesakes(graph *files)
{
    map names = {0};
    VEC_EACH(slot, &files->nodes) {
        graph_node *node = *slot;
        if (!node->is_drawn)
            continue;
        graph_node *namesake = map_get_string(&names, path_name(node->path));
        if (namesake)
            namesake->has_namesake = node->has_namesake = true;
        map_put_string(files->memory, &names, path_name(node->path), node);
        for (size_t i = 0; node->file && i < node->file->needs.count; i++) {
            graph_node *needed = graph_find_drawn(files, node->file->needs.items[i]);
            if (needed)
                needed->users++;
        }
    }
}

graph graph_make(const report *shown)
{
    graph files = {.memory = shown->memory};
    add_files(&files, shown);
    size_t count = draw_findings(&files, shown);
    VEC_EACH(node, &files.nodes)
        for (graph_node *above = (*node)->loader; above; above = above->loader)
            above->loads++;
    /* The room that is left goes to the files that bring the most others. */
    VEC_SORT(&files.nodes, compare_loads);
    VEC_EACH(node, &files.nodes)
        count += shown->verbose || count < MOST_FILES ? draw(*node) : 0;
    fold(&files);
    count_users_and_namesakes(&files);
    return files;
}

graph_node *graph_find_drawn(const graph *files, const char *path)
{
    graph_node *node = map_get_string(&files->by_path, path);
    return node && node->is_drawn ? node : NULL;
}
