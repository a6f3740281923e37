/* The rows of the table of known software. */
#include "model/known.h"

const known_row known_table[] = {
    {KNOWN_LIBRARY_HOOK, NULL,
     "xerbla_ xerbla_64_ xerbla_array_ xerbla_array_64_ cblas_xerbla LAPACKE_xerbla",
     "BLAS and LAPACK let their users replace the error handler"},
    {KNOWN_PROGRAM_HOOK, NULL, "xmalloc xcalloc xrealloc xfree xstrdup xexit xalloc_die",
     "GNU programs and libraries each define these wrappers of malloc, and the program's serve"},
    {KNOWN_LIBRARY_HOOK, NULL,
     "sh_get_env_value sh_get_home_dir sh_set_lines_and_columns sh_single_quote "
     "sh_unset_nodelay_mode",
     "readline has defaults for what a shell is to supply"},
    {KNOWN_LIBRARY_HOOK, NULL, "PC BC UP ospeed",
     "termcap's users define these variables themselves"},
    {KNOWN_LIBRARY_HOOK, NULL, "allow_severity deny_severity",
     "libwrap's users set its log levels so"},
    {KNOWN_LIBRARY_HOOK, NULL, "vendorShellClassRec vendorShellWidgetClass",
     "a widget set replaces the X Toolkit's vendor shell"},
    {KNOWN_LIBRARY_HOOK, NULL, "yywrap", "lex has a default for scanners that define none"},
    {KNOWN_PROGRAM_HOOK, NULL, "program_name", "gnulib's messages take the program's name from it"},
    {KNOWN_LIBRARY_HOOK, NULL, "malloc_conf je_malloc_conf malloc_message",
     "jemalloc reads its options from the program's"},
    {KNOWN_LIBRARY_HOOK, NULL,
     "Tcl_InitNotifier Tcl_FinalizeNotifier Tcl_AlertNotifier Tcl_SetTimer Tcl_WaitForEvent "
     "Tcl_CreateFileHandler Tcl_DeleteFileHandler Tcl_ServiceModeHook",
     "Tcl lets a program with an event loop of its own replace the notifier"},
    {KNOWN_STAND_IN, NULL, "wl_*_interface",
     "Wayland's client and server libraries each hold the tables of the core protocol"},
    {KNOWN_STAND_IN, NULL,
     "strlcpy strlcat wcslcpy wcslcat strnstr strtonum strmode getpeereid getprogname setprogname "
     "setproctitle closefrom explicit_bzero freezero reallocarray recallocarray reallocf "
     "readpassphrase timingsafe_bcmp timingsafe_memcmp arc4random arc4random_buf "
     "arc4random_uniform fgetln fmt_scaled scan_scaled vis nvis strvis strnvis strvisx unvis "
     "strunvis",
     "it is a BSD function that portable programs carry a copy of"},
    {KNOWN_STAND_IN, NULL,
     "strndup strnlen strcasestr strsep strchrnul strverscmp stpcpy stpncpy memmem mempcpy memrchr "
     "asprintf vasprintf getline getdelim mkdtemp timegm mkgmtime getopt getopt_long "
     "getopt_long_only optarg optind opterr optopt wcsdup",
     "it is a common extension of the C library that portable programs carry a copy of"},
    {KNOWN_STAND_IN, NULL,
     "_obstack_* obstack_free obstack_alloc_failed_handler obstack_exit_failure argp_* rpl_* "
     "locale_charset",
     "gnulib gives each of its users a copy"},
    {KNOWN_STAND_IN, NULL, "backtrace", "libunwind has this function of libc's, and either serves"},
    {KNOWN_STAND_IN, NULL, "XParseGeometry", "freeglut carries Xlib's, for systems without X"},
    {KNOWN_STAND_IN, NULL, ".gomp_critical_user_*",
     "OpenMP has one lock in the whole process for each name of a critical section"},
    {KNOWN_STAND_IN, NULL, "H5Z_DEFLATE H5Z_FLETCHER32 H5Z_SHUFFLE H5Z_SZIP",
     "netCDF's filter plugins carry the classes of HDF5's built-in filters, and either serves"},
    {KNOWN_STAND_IN, NULL, "pg_encoding_to_char pg_char_to_encoding pg_valid_server_encoding",
     "PostgreSQL builds these from one source into both its server and libpq"},
    {KNOWN_UNUSED_CLASH, NULL, "lo_read lo_write",
     "PostgreSQL's server has other functions of these names than libpq, which calls them only "
     "from lo_import and lo_export"},
    {KNOWN_STANDARD, "BLAS and LAPACK", "dgemm_ dgesv_ cblas_dgemm LAPACKE_dgesv",
     "implementations of BLAS and LAPACK are made to stand in for each other"},
    {KNOWN_MATH, "libm", "atan2f",
     "libraries such as OpenLibm and Intel's libimf are made to stand in for libm"},
    {KNOWN_FAMILY, "MKL", "libmkl_*",
     "MKL's interface, threading, core and kernel layers replace each other's functions"},
    {KNOWN_FAMILY, "GLVND", "libGL.so.1 libGLX.so.0 libOpenGL.so.0 libGLESv2.so.2",
     "GLVND's libraries are fronts of one dispatcher, and any serves"},
    {KNOWN_WIDE, "ILP64",
     "libmkl_intel_ilp64.* libmkl_gf_ilp64.* libblas64.* liblapack64.* libopenblas64.* "
     "libblis64.* libflexiblas64.*",
     "a caller that passes 32-bit integers gets nonsense from it"},
    {KNOWN_EITHER_WIDTH, "MKL", "libmkl_rt.*", "MKL_INTERFACE_LAYER chooses the layer behind it"},
    {KNOWN_GPU_DRIVER, "NVIDIA's driver",
     "libcuda.so* libnvidia-* libnvcuvid.so* libnvoptix.so* libcudadebugger.so* libgdrapi.so*",
     "it must match the kernel's module, so no package or image carries it"},
    {KNOWN_GPU, "the CUDA toolkit",
     "libcudart.so* libnvrtc* libnvJitLink.so* libcublas* libcufft* libcurand.so* libcusparse* "
     "libcusolver* libcufile* libcupti.so* libnvToolsExt.so* libnccl.so* libcudnn* libnvinfer* "
     "libnvonnxparser.so* libnvshmem* libcutensor*",
     "software that can do without a GPU leaves it to be installed where there is one"},
    {KNOWN_GPU, "AMD's ROCm",
     "libamdhip64.so* libhsa-runtime64.so* libhsakmt.so* libhiprtc.so* librccl.so* "
     "librocm_smi64.so* "
     "libamd_smi.so* librocblas.so* libhipblas* libhipfft.so* librocfft.so* libMIOpen.so* "
     "libroctx64.so* libroctracer64.so*",
     "software that can do without a GPU leaves it to be installed where there is one"},
    {KNOWN_GPU, "Intel's oneAPI for GPUs", "libze_loader.so* libsycl.so* libur_loader.so*",
     "software that can do without a GPU leaves it to be installed where there is one"},
    {KNOWN_GPU_DRIVER, "OpenCL", "libOpenCL.so*", "it comes with the driver of a device"},
    {KNOWN_RUNTIME, "MPI", "PMPI_Comm_size",
     "their handles and constants differ, and only one can start"},
    {KNOWN_RUNTIME, "HDF5", "H5Pcreate", "an identifier from one means nothing to the other"},
    {KNOWN_INTERFACE, "OpenMP", "GOMP_barrier",
     "each starts its own threads, and some abort on finding another"},
    {KNOWN_INTERFACE, "BLAS", "dgemm_",
     "each may start its own threads, and which one computes depends on the order"},
    {KNOWN_INTERFACE, "Python", "Py_Initialize",
     "only one is initialised, and must serve the users of both"},
    {KNOWN_INTERFACE, "Perl", "perl_construct",
     "only one is initialised, and must serve the users of both"},
    {KNOWN_INTERFACE, "the C++ runtime", "_ZNSt6locale7classicEv",
     "they share the ids of locale facets but not the facets, so streams can fail or crash"},

    {KNOWN_ALLOCATOR, NULL,
     "malloc calloc realloc reallocarray free memalign aligned_alloc posix_memalign valloc pvalloc "
     "malloc_usable_size",
     "memory from one allocator cannot be freed by another"},
    {KNOWN_EARLY_RUNTIME, "a sanitizer",
     "libasan.so.* libtsan.so.* libhwasan.so.* liblsan.so.* __asan_init __hwasan_init __tsan_init "
     "__lsan_init",
     "these runtimes, by soname or by entry point, must be there when the process starts"},
    {KNOWN_HOOKER, "UCX", "ucm_bistro_patch",
     "libucm patches the C library's text when its first user asks, too late to refuse it"},
    {KNOWN_HOOKED, "UCX", "munmap mmap mmap64 mremap madvise shmat shmdt brk sbrk",
     "libucm hooks these, to hear of memory that is unmapped"},
    {KNOWN_SAFE_VERSION, NULL, "memcpy",
     "the old version is memmove, which does all that memcpy does"},
    {KNOWN_IMPORTED, NULL,
     "PyInit_* PyModExport_* R_init_* Rf_* Perl_xs_handshake napi_* node_module_register luaopen_* "
     "rb_define_* Pg_magic_func JNI_OnLoad Java_* mexFunction _ZN19octave_dld_function*",
     "a language loads such a module when a package asks for it, and the package fails without it"},

    {KNOWN_EXIT, NULL, "exit _exit abort", "a library calls these only when it cannot go on"},
    {KNOWN_LEFTOVER, "an exit handler", "on_exit",
     "unlike atexit's, it is not run by dlclose, so exit calls it afterwards"},
    {KNOWN_LEFTOVER, "a thread key", "pthread_key_create pthread_key_delete",
     "each thread calls the key's destructor when it ends"},
    {KNOWN_LEFTOVER, "a thread key", "tss_create tss_delete",
     "each thread calls the key's destructor when it ends"},
    {KNOWN_LEFTOVER, "a thread", "pthread_create pthread_join",
     "it goes on running until it is joined"},
    {KNOWN_LEFTOVER, "a thread", "thrd_create thrd_join", "it goes on running until it is joined"},
    {KNOWN_LEFTOVER, "a thread", "_ZNSt6thread15_M_start_thread* _ZNSt6thread4joinEv",
     "it goes on running until it is joined"},
    {KNOWN_LEFTOVER, "a signal handler", "sigaction", "the kernel calls it until it is replaced"},
    {KNOWN_LEFTOVER, "a signal handler", "signal", "the kernel calls it until it is replaced"},
    {KNOWN_LEFTOVER, "a timer", "timer_create timer_delete", "it goes on calling its function"},

    {KNOWN_MPI, "Open MPI", "ompi_mpi_comm_world", "its handles are addresses"},
    {KNOWN_MPI, "MPICH", "MPIR_Dup_fn MPII_Version_string", "its handles are integers"},
    {KNOWN_MPI_USER, "Open MPI",
     "ompi_mpi_* MPI_Comm_f2c MPI_Comm_c2f ompi_request_null libmpi.so.20 libmpi.so.40",
     "its mpi.h spells each predefined handle as the address of such a variable"},
    {KNOWN_MPI_USER, "MPICH", "MPIR_* libmpi.so.12 libmpich.so.* libmpi_cray.so.*",
     "Intel MPI, MVAPICH and Cray MPICH share its interface"},
    {KNOWN_LAUNCHER, "Open MPI", "OMPI_COMM_WORLD_SIZE PMIx_Init", "Open MPI's mpirun"},
    {KNOWN_LAUNCHER, "MPICH", "MPI_LOCALNRANKS",
     "mpiexec.hydra, the mpirun of MPICH and Intel MPI"},
    {KNOWN_CONTAINER, NULL, "bwrap apptainer singularity",
     "what these run is often too brief to be noticed, unless it is recorded"},
    {KNOWN_CONTAINER_HELPER, NULL, "starter starter-suid squashfuse* fuse-overlayfs fuse2fs",
     "Apptainer starts these with an empty environment, and they are no part of the job"},
    {KNOWN_REPORTER, NULL, "unicodedata.cpython-* _opcode.cpython-* _heapq.cpython-*",
     "from 3.13 on, Python imports these to print a traceback"},
    {KNOWN_BOOKKEEPING, NULL,
     "orte_* prte_* ess ess_* initial_wdir num_procs cpu_type prefixes shmem_runtime_query_hint",
     "mpirun passes each rank its number, its directories and the addresses of its daemons in "
     "these"},
    {KNOWN_SECRET, NULL,
     "key* *key *keys *token *tokens *secret secret* pass* *password pw pwd login cred* auth* "
     "cookie* "
     "precondition uri url pin",
     "Open MPI keeps a job's key to the fabric in precondition_transports, and a URI admits to a "
     "daemon"},
    {KNOWN_SELECTING, NULL, "*_include *_exclude *_isolation *_path *_files *_rules",
     "Open MPI and mcaload name their lists, search paths and files of settings so"},
    {KNOWN_STUBS, NULL, "stubs",
     "the CUDA toolkit keeps libraries there that are only for linking"},
};

const size_t known_table_size = COUNT_OF(known_table);
