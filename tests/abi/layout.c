/* Every public size, offset and value, as they are on all supported machines. This file only has
 * to compile. A release may add lines, and change none. */
#include <mcaload/check.h>
#include <mcaload/coll.h>
#include <mcaload/topo.h>

#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), "the size of " #type)
#define GROWS_FROM(type, bytes) _Static_assert(sizeof(type) >= (bytes), "the size of " #type)
#define VALUE(name, value) _Static_assert((name) == (value), "the value of " #name)
#define WIDTH(type, member) sizeof(((type *)0)->member)
#define MEMBER(type, member, offset, bytes)                                                        \
    _Static_assert(offsetof(type, member) == (offset) && WIDTH(type, member) == (bytes),           \
                   "the place of " #type "." #member)

/* component.h */
SIZE(mcaload_log_level, 4);
VALUE(MCALOAD_LOG_ERROR, 0);
VALUE(MCALOAD_LOG_WARNING, 1);
VALUE(MCALOAD_LOG_INFO, 2);
VALUE(MCALOAD_LOG_DEBUG, 3);

SIZE(mcaload_param_type, 4);
VALUE(MCALOAD_TYPE_INT, 1);
VALUE(MCALOAD_TYPE_SIZE, 2);
VALUE(MCALOAD_TYPE_BOOL, 3);
VALUE(MCALOAD_TYPE_STRING, 4);
VALUE(MCALOAD_TYPE_ENUM, 5);
VALUE(MCALOAD_TYPE_REAL, 6);

GROWS_FROM(mcaload_services, 32);
MEMBER(mcaload_services, size, 0, 8);
MEMBER(mcaload_services, number, 8, 8);
MEMBER(mcaload_services, text, 16, 8);
MEMBER(mcaload_services, log, 24, 8);
MEMBER(mcaload_services, real, 64, 8);
MEMBER(mcaload_services, extension, 72, 8);
MEMBER(mcaload_services, required, 80, 8);
MEMBER(mcaload_services, module_get, 88, 8);
MEMBER(mcaload_services, module_describe, 96, 8);
MEMBER(mcaload_services, module_extension, 104, 8);

SIZE(mcaload_result, 4);
VALUE(MCALOAD_ACCEPT, 0);
VALUE(MCALOAD_DECLINE, 1);
VALUE(MCALOAD_FAIL, 2);

SIZE(mcaload_reason, 256);
MEMBER(mcaload_reason, text, 0, 256);

GROWS_FROM(mcaload_answer, 24);
MEMBER(mcaload_answer, size, 0, 8);
MEMBER(mcaload_answer, priority, 8, 4);
MEMBER(mcaload_answer, module, 16, 8);
MEMBER(mcaload_answer, extension, 24, 8);

GROWS_FROM(mcaload_component, 56);
MEMBER(mcaload_component, size, 0, 8);
MEMBER(mcaload_component, framework, 8, 8);
MEMBER(mcaload_component, name, 16, 8);
MEMBER(mcaload_component, open, 24, 8);
MEMBER(mcaload_component, query, 32, 8);
MEMBER(mcaload_component, release, 40, 8);
MEMBER(mcaload_component, close, 48, 8);

/* mcaload.h */
SIZE(mcaload_status, 4);
VALUE(MCALOAD_OK, 0);
VALUE(MCALOAD_ERR_MEMORY, 1);
VALUE(MCALOAD_ERR_USAGE, 2);
VALUE(MCALOAD_ERR_SETTING, 3);
VALUE(MCALOAD_ERR_SYSTEM, 4);
VALUE(MCALOAD_ERR_COMPONENT, 5);
VALUE(MCALOAD_ERR_NONE, 6);
VALUE(MCALOAD_ERR_RANKS, 7);

SIZE(mcaload_error, 1024);
MEMBER(mcaload_error, message, 0, 1024);

GROWS_FROM(mcaload_context_options, 48);
MEMBER(mcaload_context_options, size, 0, 8);
MEMBER(mcaload_context_options, project, 8, 8);
MEMBER(mcaload_context_options, component_path, 16, 8);
MEMBER(mcaload_context_options, sysconfdir, 24, 8);
MEMBER(mcaload_context_options, log, 32, 8);
MEMBER(mcaload_context_options, log_data, 40, 8);
MEMBER(mcaload_context_options, extension, 48, 8);
MEMBER(mcaload_context_options, extension_data, 56, 8);

SIZE(mcaload_param, 40);
MEMBER(mcaload_param, name, 0, 8);
MEMBER(mcaload_param, default_value, 8, 8);
MEMBER(mcaload_param, choices, 16, 8);
MEMBER(mcaload_param, help, 24, 8);
MEMBER(mcaload_param, type, 32, 4);
MEMBER(mcaload_param, per_rank, 36, 1);

GROWS_FROM(mcaload_framework_options, 48);
MEMBER(mcaload_framework_options, size, 0, 8);
MEMBER(mcaload_framework_options, name, 8, 8);
MEMBER(mcaload_framework_options, interface_version, 16, 4);
MEMBER(mcaload_framework_options, oldest_interface_version, 20, 4);
MEMBER(mcaload_framework_options, params, 24, 8);
MEMBER(mcaload_framework_options, param_count, 32, 8);
MEMBER(mcaload_framework_options, shared_libraries, 40, 8);
MEMBER(mcaload_framework_options, declared_in, 48, 8);

GROWS_FROM(mcaload_selection_options, 32);
MEMBER(mcaload_selection_options, size, 0, 8);
MEMBER(mcaload_selection_options, request, 8, 8);
MEMBER(mcaload_selection_options, agree, 16, 8);
MEMBER(mcaload_selection_options, agree_data, 24, 8);

SIZE(mcaload_outcome, 4);
VALUE(MCALOAD_OUTCOME_NOT_REACHED, 0);
VALUE(MCALOAD_OUTCOME_SELECTED, 1);
VALUE(MCALOAD_OUTCOME_OUTRANKED, 2);
VALUE(MCALOAD_OUTCOME_EXCLUDED, 3);
VALUE(MCALOAD_OUTCOME_DISABLED, 4);
VALUE(MCALOAD_OUTCOME_DECLINED, 5);
VALUE(MCALOAD_OUTCOME_FAILED, 6);
VALUE(MCALOAD_OUTCOME_REFUSED, 7);
VALUE(MCALOAD_OUTCOME_UNMET, 8);

GROWS_FROM(mcaload_candidate, 32);
MEMBER(mcaload_candidate, name, 0, 8);
MEMBER(mcaload_candidate, path, 8, 8);
MEMBER(mcaload_candidate, reason, 16, 8);
MEMBER(mcaload_candidate, priority, 24, 4);
MEMBER(mcaload_candidate, outcome, 28, 4);

SIZE(mcaload_isolation, 4);
VALUE(MCALOAD_ISOLATION_BUILTIN, 0);
VALUE(MCALOAD_ISOLATION_LOCAL, 1);
VALUE(MCALOAD_ISOLATION_DEPENDENCY_FIRST, 2);
VALUE(MCALOAD_ISOLATION_NAMESPACE, 3);

GROWS_FROM(mcaload_module_info, 40);
MEMBER(mcaload_module_info, name, 0, 8);
MEMBER(mcaload_module_info, release, 8, 8);
MEMBER(mcaload_module_info, isolation_reason, 16, 8);
MEMBER(mcaload_module_info, isolation, 24, 4);
MEMBER(mcaload_module_info, priority, 28, 4);
MEMBER(mcaload_module_info, interface_version, 32, 4);
MEMBER(mcaload_module_info, required, 36, 1);

/* topo.h */
VALUE(MCALOAD_TOPO_MACHINE, 0);
VALUE(MCALOAD_TOPO_PACKAGE, 1);
VALUE(MCALOAD_TOPO_MEMORY, 2);
VALUE(MCALOAD_TOPO_CACHE, 3);
SIZE(mcaload_topo_place, 32);
MEMBER(mcaload_topo_module, size, 0, 8);
MEMBER(mcaload_topo_module, locate, 8, 8);

/* check.h */
SIZE(mcaload_severity, 4);
VALUE(MCALOAD_SEVERITY_NOTE, 0);
VALUE(MCALOAD_SEVERITY_WARNING, 1);
VALUE(MCALOAD_SEVERITY_ERROR, 2);

SIZE(mcaload_mode, 4);
VALUE(MCALOAD_MODE_DEFAULT, 0);
VALUE(MCALOAD_MODE_GLOBAL, 1);
VALUE(MCALOAD_MODE_LOCAL, 2);
VALUE(MCALOAD_MODE_NAMESPACE, 3);

GROWS_FROM(mcaload_check_options, 88);
MEMBER(mcaload_check_options, size, 0, 8);
MEMBER(mcaload_check_options, paths, 8, 8);
MEMBER(mcaload_check_options, hosts, 16, 8);
MEMBER(mcaload_check_options, preloads, 24, 8);
MEMBER(mcaload_check_options, settings, 32, 8);
MEMBER(mcaload_check_options, preset, 40, 8);
MEMBER(mcaload_check_options, sysroot, 48, 8);
MEMBER(mcaload_check_options, baseline, 56, 8);
MEMBER(mcaload_check_options, mode, 64, 4);
MEMBER(mcaload_check_options, log, 72, 8);
MEMBER(mcaload_check_options, log_data, 80, 8);

/* coll.h */
SIZE(mcaload_coll_function, 4);
VALUE(MCALOAD_COLL_BARRIER, 0);
VALUE(MCALOAD_COLL_BCAST, 1);
VALUE(MCALOAD_COLL_REDUCE, 2);
VALUE(MCALOAD_COLL_ALLREDUCE, 3);
VALUE(MCALOAD_COLL_ALLGATHER, 4);

SIZE(mcaload_coll_type, 4);
VALUE(MCALOAD_COLL_INT8, 0);
VALUE(MCALOAD_COLL_INT16, 1);
VALUE(MCALOAD_COLL_INT32, 2);
VALUE(MCALOAD_COLL_INT64, 3);
VALUE(MCALOAD_COLL_UINT8, 4);
VALUE(MCALOAD_COLL_UINT16, 5);
VALUE(MCALOAD_COLL_UINT32, 6);
VALUE(MCALOAD_COLL_UINT64, 7);
VALUE(MCALOAD_COLL_FLOAT, 8);
VALUE(MCALOAD_COLL_DOUBLE, 9);

SIZE(mcaload_coll_op, 4);
VALUE(MCALOAD_COLL_SUM, 0);
VALUE(MCALOAD_COLL_PRODUCT, 1);
VALUE(MCALOAD_COLL_MIN, 2);
VALUE(MCALOAD_COLL_MAX, 3);

GROWS_FROM(mcaload_coll_transport, 48);
MEMBER(mcaload_coll_transport, size, 0, 8);
MEMBER(mcaload_coll_transport, rank, 8, 4);
MEMBER(mcaload_coll_transport, ranks, 12, 4);
MEMBER(mcaload_coll_transport, node, 16, 8);
MEMBER(mcaload_coll_transport, data, 24, 8);
MEMBER(mcaload_coll_transport, exchange, 32, 8);
MEMBER(mcaload_coll_transport, progress, 40, 8);

GROWS_FROM(mcaload_coll_request, 24);
MEMBER(mcaload_coll_request, size, 0, 8);
MEMBER(mcaload_coll_request, transport, 8, 8);
MEMBER(mcaload_coll_request, nodes, 16, 8);

GROWS_FROM(mcaload_coll_call, 64);
MEMBER(mcaload_coll_call, size, 0, 8);
MEMBER(mcaload_coll_call, function, 8, 4);
MEMBER(mcaload_coll_call, root, 12, 4);
MEMBER(mcaload_coll_call, send, 16, 8);
MEMBER(mcaload_coll_call, receive, 24, 8);
MEMBER(mcaload_coll_call, count, 32, 8);
MEMBER(mcaload_coll_call, width, 40, 8);
MEMBER(mcaload_coll_call, type, 48, 4);
MEMBER(mcaload_coll_call, op, 52, 4);
MEMBER(mcaload_coll_call, combine, 56, 8);

GROWS_FROM(mcaload_coll_module, 32);
MEMBER(mcaload_coll_module, size, 0, 8);
MEMBER(mcaload_coll_module, offers, 8, 4);
MEMBER(mcaload_coll_module, may_decline, 12, 4);
MEMBER(mcaload_coll_module, enable, 16, 8);
MEMBER(mcaload_coll_module, run, 24, 8);
VALUE(MCALOAD_COLL_NOBODY, -1);
VALUE(MCALOAD_COLL_BIT(MCALOAD_COLL_ALLGATHER), 16);

/* coll.h, since 0.2 */
VALUE(MCALOAD_COLL_ALLTOALL, 5);
MEMBER(mcaload_coll_transport, job_size, 48, 4);
MEMBER(mcaload_coll_transport, is_job, 52, 1);
MEMBER(mcaload_coll_transport, job_ranks, 56, 8);
MEMBER(mcaload_coll_module, disable, 32, 8);
MEMBER(mcaload_coll_module, progress, 40, 8);

/* The other headers, since 0.2 */
MEMBER(mcaload_services, library_open, 32, 8);
MEMBER(mcaload_services, library_symbol, 40, 8);
MEMBER(mcaload_services, library_describe, 48, 8);
MEMBER(mcaload_services, library_close, 56, 8);

GROWS_FROM(mcaload_param_info, 80);
MEMBER(mcaload_param_info, name, 0, 8);
MEMBER(mcaload_param_info, component, 8, 8);
MEMBER(mcaload_param_info, value, 16, 8);
MEMBER(mcaload_param_info, source, 24, 8);
MEMBER(mcaload_param_info, number, 32, 8);
MEMBER(mcaload_param_info, declared, 40, 40);

GROWS_FROM(mcaload_library_options, 16);
MEMBER(mcaload_library_options, size, 0, 8);
MEMBER(mcaload_library_options, shared_libraries, 8, 8);

GROWS_FROM(mcaload_library_info, 24);
MEMBER(mcaload_library_info, path, 0, 8);
MEMBER(mcaload_library_info, isolation_reason, 8, 8);
MEMBER(mcaload_library_info, isolation, 16, 4);
VALUE(MCALOAD_CHECK_LAZY, 1);
VALUE(MCALOAD_CHECK_DEEPBIND, 2);
VALUE(MCALOAD_CHECK_RECURSIVE, 4);
SIZE(mcaload_check_flag, 4);

MEMBER(mcaload_check_options, flags, 88, 8);
