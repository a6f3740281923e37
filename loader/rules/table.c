#include "rules/table.h"

#define EVERY_RULE(ROW)                                                                            \
    ROW(corrupt_file)                                                                              \
    ROW(wrong_architecture)                                                                        \
    ROW(bad_manifest)                                                                              \
    ROW(stale_index)                                                                               \
    ROW(load_crash)                                                                                \
    ROW(load_timeout)                                                                              \
    ROW(hidden_copy)                                                                               \
    ROW(old_image)                                                                                 \
    ROW(missing_bind)                                                                              \
    ROW(outside_prefix)                                                                            \
    ROW(missing_library)                                                                           \
    ROW(missing_version)                                                                           \
    ROW(late_sanitizer)                                                                            \
    ROW(duplicate_runtime)                                                                         \
    ROW(undefined_symbol)                                                                          \
    ROW(needs_sibling)                                                                             \
    ROW(wrong_kind)                                                                                \
    ROW(soname_conflict)                                                                           \
    ROW(namespace_limit)                                                                           \
    ROW(hook_conflict)                                                                             \
    ROW(copy_size)                                                                                 \
    ROW(split_copy)                                                                                \
    ROW(second_unwinder)                                                                           \
    ROW(early_ifunc)                                                                               \
    ROW(host_capture)                                                                              \
    ROW(sibling_capture)                                                                           \
    ROW(tree_capture)                                                                              \
    ROW(shadowed)                                                                                  \
    ROW(no_host)                                                                                   \
    ROW(underlinked)                                                                               \
    ROW(shared_unique)                                                                             \
    ROW(old_version)                                                                               \
    ROW(static_tls)                                                                                \
    ROW(executable_stack)                                                                          \
    ROW(signal_handler)                                                                            \
    ROW(float_state)                                                                               \
    ROW(failed_load)                                                                               \
    ROW(hung_load)                                                                                 \
    ROW(unloaded_in_use)                                                                           \
    ROW(wrong_launcher)                                                                            \
    ROW(abi_mismatch)                                                                              \
    ROW(failed_lookup)                                                                             \
    ROW(split_object)                                                                              \
    ROW(wrong_copy)                                                                                \
    ROW(library_path)                                                                              \
    ROW(relative_runpath)                                                                          \
    ROW(rank_mismatch)                                                                             \
    ROW(changed_file)                                                                              \
    ROW(not_seen)                                                                                  \
    ROW(left_open)                                                                                 \
    ROW(never_unloads)                                                                             \
    ROW(loose_exports)

#define DECLARE(name) extern const rule rule_##name;
#define POINT_AT(name) &rule_##name,

EVERY_RULE(DECLARE)
static const rule *const rules[] = {EVERY_RULE(POINT_AT)};

const rule *rules_at(size_t index)
{
    return index < COUNT_OF(rules) ? rules[index] : NULL;
}

const rule *rules_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (text_equal(rules[i]->name, name))
            return rules[i];
    return NULL;
}

const rule *rules_for_event(rule_event event)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(rules) && rules[i]->loading.event != event)
        i++;
    return rules[i];
}
