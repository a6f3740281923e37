#include "config/places.h"

#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct installation {
    const char *prefix; /* "" for the root */
    const char *libdir; /* NULL unless this code runs from the library */
} installation;

bool process_is_privileged(void)
{
    return getauxval(AT_SECURE) != 0;
}

/* Returns `directory` less `tail`, or failing that less its last part, as in the build tree. */
static const char *prefix_of(arena *memory, const char *directory, const char *tail)
{
    const char *suffix = text_format(memory, "/%s", tail);
    const size_t cut =
        text_ends(directory, suffix) ? strlen(suffix) : strlen(path_name(directory)) + 1;
    const size_t length = strlen(directory);
    return text_slice(memory, directory, length > cut ? length - cut : 0);
}

static installation locate(arena *memory)
{
    static const char anchor = 0;
    const installation configured = {.prefix = INSTALL_PREFIX};
    char given[PATH_MAX], real[PATH_MAX];
    Dl_info info;
    struct link_map *self = NULL;
    if (!dladdr1(&anchor, &info, (void **)&self, RTLD_DL_LINKMAP))
        return configured;
    if (!self->l_name[0]) {
        /* A hard link would let any user choose the directory of a privileged program. */
        if (process_is_privileged() || !realpath("/proc/self/exe", real))
            return configured;
        return (installation){prefix_of(memory, path_directory(memory, real), INSTALL_BINDIR),
                              NULL};
    }
    /* A relative name starts at the working directory of load time, which ld.so remembers. */
    const char *file = self->l_name;
    if (file[0] != '/' && dlinfo(self, RTLD_DI_ORIGIN, given) == 0)
        file = path_join(memory, given, path_name(file));
    if (!realpath(file, real))
        return configured;
    const char *libdir = path_directory(memory, real);
    return (installation){prefix_of(memory, libdir, INSTALL_LIBDIR), libdir};
}

static const char *under(arena *memory, const char *prefix, const char *directory)
{
    return directory[0] == '/' ? directory : path_join(memory, prefix, directory);
}

const char *place_of_components(arena *memory)
{
    const installation here = locate(memory);
    if (here.libdir)
        return path_join(memory, here.libdir, "mcaload");
    const char *installed = under(memory, here.prefix, INSTALL_LIBDIR "/mcaload");
    const char *built = under(memory, here.prefix, "lib/mcaload");
    return access(installed, F_OK) != 0 && access(built, F_OK) == 0 ? built : installed;
}

const char *place_of_site_files(arena *memory)
{
    const char *prefix = locate(memory).prefix;
    return under(memory, text_equal(prefix, "/usr") ? "" : prefix, INSTALL_SYSCONFDIR);
}
