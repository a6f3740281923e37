#include "job/trace/mount_table.h"

#include "base/procfs.h"
#include "base/words.h"

enum {
    MOST_MOUNTS = 4096
};

/* A line of /proc/PID/mountinfo. */
typedef struct mount_line {
    long id, parent;
    const char *system; /* its device and type */
    const char *within; /* the path in that file system */
    const char *point;
    bool is_placed;
} mount_line;

typedef VEC(mount_line) mount_lines;

/* The kernel writes a blank, a newline or a backslash as a backslash and three octal digits. */
static const char *unescape(arena *memory, const char *field)
{
    text path = {.memory = memory};
    for (const char *at = field; *at; at++) {
        char byte = *at;
        if (byte == '\\' && strspn(at + 1, "01234567") >= 3) {
            byte = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        }
        text_append(&path, &byte, 1);
    }
    return text_string(&path);
}

static int compare_longest_first(const void *a, const void *b)
{
    const mount_line *left = a, *right = b;
    const size_t one = strlen(left->point), other = strlen(right->point);
    return one != other ? (one < other ? 1 : -1) : strcmp(left->point, right->point);
}

static mount_lines parse(arena *memory, const char *table)
{
    mount_lines parsed = {0};
    const string_vec lines = words_split(memory, table, "\n");
    VEC_EACH(line, &lines) {
        const string_vec fields = words_split(memory, *line, " ");
        const char *type = strstr(*line, " - ");
        if (!type || fields.count < 5 || *fields.items[4] != '/')
            continue;
        type += strlen(" - ");
        VEC_PUSH(memory, &parsed,
                 (mount_line){.id = strtol(fields.items[0], NULL, 10),
                              .parent = strtol(fields.items[1], NULL, 10),
                              .system = text_format(memory, "%s %.*s", fields.items[2],
                                                    (int)strcspn(type, " "), type),
                              .within = unescape(memory, fields.items[3]),
                              .point = unescape(memory, fields.items[4])});
    }
    VEC_SORT(&parsed, compare_longest_first);
    return parsed;
}

static bool has_parent(const mount_lines *all, const mount_line *line)
{
    VEC_EACH(other, all)
        if (other->id == line->parent && other != line)
            return true;
    return false;
}

/* Appends a mount and then those on it. Of two on one parent, the shorter path hides the longer. */
static void place(arena *memory, const mount_lines *all, mount_line *line, mount_lines *visible)
{
    line->is_placed = true;
    VEC_KEEP(earlier, visible, !path_below(line->point, earlier->point));
    VEC_PUSH(memory, visible, *line);
    VEC_EACH(child, all)
        if (child->parent == line->id && !child->is_placed)
            place(memory, all, child, visible);
}

/* Sets `visible` to the mounts that paths can reach, each after those that it lies on. Returns
 * false if there are too many to follow. */
static bool read_table(arena *memory, const char *table, mount_lines *visible)
{
    const mount_lines all = parse(memory, table);
    *visible = (mount_lines){0};
    for (size_t i = 0; i < all.count && all.count <= MOST_MOUNTS; i++)
        if (!has_parent(&all, &all.items[i]))
            place(memory, &all, &all.items[i], visible);
    return visible->count > 0;
}

static const char *append(arena *memory, const char *directory, const char *rest)
{
    return rest[0] && rest[1] ? path_join(memory, directory, rest + 1) : directory;
}

/* Returns our path of what the container has mounted, or NULL. */
static const char *find_source(arena *memory, const mount_lines *ours, const mount_line *theirs)
{
    VEC_EACH(own, ours) {
        const char *rest = text_equal(own->system, theirs->system)
                               ? path_below(own->within, theirs->within)
                               : NULL;
        const char *source = rest ? append(memory, own->point, rest) : NULL;
        for (const mount_line *later = own + 1; source && later < ours->items + ours->count;
             later++)
            source = path_below(later->point, source) ? NULL : source;
        if (source && machine_has(&(machine){0}, source))
            return source;
    }
    return NULL;
}

/* Adds a bind. Our own mounts below its source cover what the container may have seen there. */
static void add_bind(arena *memory, const mount_lines *ours, mount_bind bind, mount_binds *binds)
{
    mounts_add(memory, binds, bind);
    for (size_t i = 0; bind.source && i < ours->count; i++) {
        const char *rest = path_below(bind.source, ours->items[i].point);
        if (rest && rest[0] && rest[1])
            mounts_add(memory, binds, (mount_bind){NULL, append(memory, bind.target, rest)});
    }
}

/* Apptainer lays an overlay of its own over an image, and names the image in a variable. */
static const char *find_image(arena *memory, const trace *traced, const char *given)
{
    const char *named = trace_setting(&traced->environment, WATCH_IMAGE_VARIABLE);
    return named && *named == '/' && machine_has_directory(&(machine){0}, named)
               ? file_real_path(memory, named)
               : given;
}

machine mount_table_machine(arena *memory, const trace *traced, const char *image)
{
    machine seen = {.root = "/", .real_root = "/"};
    mount_lines ours, theirs;
    const bool is_read =
        read_table(memory, procfs_read(memory, procfs_self(), "mountinfo").bytes, &ours) &&
        read_table(memory, traced->mounts, &theirs);
    /* The root is no mount point after a chroot. */
    image = !is_read ? NULL : traced->has_same_root ? "/" : find_image(memory, traced, image);
    const mount_bind root = {image, "/"};
    add_bind(memory, &ours, root, &seen.binds);
    for (size_t i = 0; is_read && i < theirs.count; i++) {
        const mount_bind bind = {find_source(memory, &ours, &theirs.items[i]),
                                 theirs.items[i].point};
        if (bind.source || !text_equal(bind.target, "/"))
            add_bind(memory, &ours, bind, &seen.binds);
    }
    return seen;
}
