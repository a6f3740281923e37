#include "model/runtime.h"

static const runtime_part c_parts[] = {
    {"libc.so.6", true, false},      {"libm.so.6", true, false},  {"libresolv.so.2", true, false},
    {"libpthread.so.0", true, true}, {"libdl.so.2", true, true},  {"librt.so.1", true, true},
    {"libutil.so.1", true, true},    {"libanl.so.1", true, true}, {"libmvec.so.", false, false},
    {"libnsl.so.1", false, false},   {"ld-linux", false, false},  {"ld64.so.", false, false}};

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; name && i < count; i++)
        if (text_starts(name, prefixes[i]))
            return true;
    return false;
}

const runtime_part *runtime_c_part_at(size_t index)
{
    return index < COUNT_OF(c_parts) ? &c_parts[index] : NULL;
}

const runtime_part *runtime_c_part_of(const elf_object *object)
{
    for (size_t i = 0; object->soname && i < COUNT_OF(c_parts); i++)
        if (text_starts(object->soname, c_parts[i].soname))
            return &c_parts[i];
    return NULL;
}

bool runtime_is_libc(const elf_object *object)
{
    return text_equal(object->soname, c_parts[0].soname);
}

bool runtime_is_loader(const elf_object *object)
{
    return runtime_is_c(object) && text_starts(object->soname, "ld");
}

bool runtime_is_cxx_library(const elf_object *object)
{
    static const char *const prefixes[] = {"libstdc++.so.", "libc++.so.", "libc++abi.so."};
    return starts_with_any(object->soname, prefixes, COUNT_OF(prefixes));
}

bool runtime_is_cxx(const elf_object *object)
{
    static const char *const unwinders[] = {"libgcc_s.so.", "libunwind.so.1"};
    return runtime_is_cxx_library(object) ||
           starts_with_any(object->soname, unwinders, COUNT_OF(unwinders));
}

bool runtime_is_unwinder(const elf_object *object)
{
    static const char *const prefixes[] = {"libgcc_s.so.", "libunwind.so."};
    return starts_with_any(object->soname, prefixes, COUNT_OF(prefixes));
}

/* Looks for the name of a class that every such runtime has, since that survives stripping. */
bool runtime_has_cxx_linked_in(const elf_object *object)
{
    /* Writable, or it would be found in a program that has this code linked in. */
    static char name[] = "N10__cxxabiv117__class_type_infoE";
    return elf_image_holds_text(&object->image, name, sizeof name);
}

bool runtime_is_sanitizer(const elf_object *object)
{
    return elf_lookup_name(object, "__sanitizer_set_report_path");
}

bool runtime_is_sanitizer_name(const char *name)
{
    static const char *const prefixes[] = {"__asan_",      "__hwasan_", "__lsan_", "__msan_",
                                           "__sanitizer_", "__sancov",  "__tsan_", "__ubsan_"};
    return starts_with_any(name, prefixes, COUNT_OF(prefixes));
}

bool runtime_is_for_other_libc(const elf_object *object)
{
    VEC_EACH(dependency, &object->dependencies)
        if (text_starts(dependency->name, "libc.") && !text_equal(dependency->name, "libc.so.6"))
            return true;
    return false;
}
