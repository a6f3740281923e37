/* Whether the MPI library may be given buffers that the processor cannot read. */
#ifndef COLL_MPI_GPU_H
#define COLL_MPI_GPU_H

/* After MPI_Init: the function, variable or loaded file which says that a buffer may be in a GPU's
 * memory, or NULL if none does. */
const char *gpu_evidence(void);

#endif
