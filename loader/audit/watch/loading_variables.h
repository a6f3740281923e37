/* The variables that steer loading. The recorder records these, and every parameter of an MCA. */
#ifndef AUDIT_WATCH_LOADING_VARIABLES_H
#define AUDIT_WATCH_LOADING_VARIABLES_H

#define WATCH_MCA_MARK "_MCA_"

/* Those of ld.so and of pins; then where an MCA finds its components, and other hosts' lists. */
#define WATCH_LOADING_VARIABLES                                                                    \
    "LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT", "LD_BIND_NOW", "LD_BIND_NOT", "LD_DYNAMIC_WEAK",  \
        "LD_HWCAP_MASK", "GLIBC_TUNABLES", "MCALOAD_PINS", "OPAL_PREFIX", "PMIX_INSTALL_PREFIX",   \
        "UCX_MODULES", "UCC_MODULES", "HWLOC_PLUGINS_PATH", "HWLOC_PLUGINS_BLACKLIST"

#endif
