# Real jobs of conda-forge, for trials/safe-dlopen and bench/stacks/run. It is sourced with their
# arguments, BUILD_DIR SCRATCH_DIR [JOB...], and calls their `try NAME ENVIRONMENT COMMAND...` for each job.
# shellcheck shell=bash

source=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(cd "$1" && pwd)
mkdir -p "$2"
scratch=$(cd "$2" && pwd)
shift 2
wanted=" $* "
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cc -O2 -shared -fPIC -I"$source/include" -o "$work/safe.so" \
    "$source/tests/isolation/fixtures/safe_preload.c" -L"$build/lib" -Wl,-rpath,"$build/lib" -lmcaload -ldl

declare -A packages

# inside ENVIRONMENT [NAME=VALUE]... COMMAND...
inside() {
    local prefix=$scratch/$1
    shift
    (cd "$work" && env -i PATH="$prefix/bin:/usr/bin:/bin" HOME="$work" LANG=C.UTF-8 CONDA_PREFIX="$prefix" \
        UCX_TLS=self,sm FI_PROVIDER=shm OMPI_MCA_btl=^tcp,ofi OMPI_MCA_oob_tcp_if_include=lo "$@" </dev/null)
}

# job NAME ENVIRONMENT [NAME=VALUE]... COMMAND...
job() {
    local name=$1 environment=$2
    [ "$wanted" = '  ' ] || [[ $wanted = *" $name "* ]] || return 0
    # shellcheck disable=SC2086 # a list of words
    [ -d "$scratch/$environment" ] ||
        micromamba create -q -y -p "$scratch/$environment" -c conda-forge ${packages[$environment]} >/dev/null
    try "$@"
}

packages[ml]='python=3.12 pytorch-cpu=*=cpu_mkl* scikit-learn numba openmm libblas=*=*mkl'
job torch ml python -c 'import torch, sklearn.svm; print(float(torch.linalg.det(torch.eye(3) * 2)))'
job mkl-first ml python -c 'import numpy, scipy.linalg, torch; print(scipy.linalg.svdvals(numpy.eye(2)))'
job mkl ml python -c 'import numpy; print(numpy.linalg.det(numpy.eye(99) @ numpy.eye(99)))'
job openmm ml python -c 'import openmm; print(openmm.Platform.getNumPlatforms())'

packages[geo]='python=3.12 gdal libgdal-netcdf libgdal-hdf5 libgdal-pg pyarrow rasterio r-base r-sf'
job arrow geo python -c 'import rasterio, pyarrow.dataset, pyarrow.compute as c; print(c.max([3, 4]))'
job gdal geo gdalinfo --formats
job r geo Rscript -e 'suppressMessages(library(sf)); print(st_length(st_linestring(diag(2))))'

packages[mpich]='python=3.12 mpich mpi4py fenics-dolfinx'
job dolfinx mpich python -c 'from mpi4py import MPI; import dolfinx.mesh as m, slepc4py.SLEPc
print(m.create_unit_square(MPI.COMM_WORLD, 4, 4).topology.dim)'

packages[o4]='openmpi=4.1 mpi4py'
job open-mpi-4 o4 mpirun --allow-run-as-root --oversubscribe -n 2 python -c 'from mpi4py import MPI
total = MPI.COMM_WORLD.allreduce(1); MPI.COMM_WORLD.rank or print(total)'

packages[sci]='python=3.12 xgboost lightgbm opencv matplotlib-base pandas pyscf rdkit python-duckdb polars pillow'
job chemistry sci python -c 'from rdkit.Chem import AllChem, Draw; from pyscf import gto, scf
print(round(scf.RHF(gto.M(atom="H 0 0 0; H 0 0 .7", verbose=0)).kernel(), 5))'
job data sci python -c 'import pandas, xgboost, lightgbm, cv2, duckdb, polars, matplotlib.pyplot; print(1)'

packages[vtk]='python=3.12 vtk pyside6 jax scikit-image pymetis scikit-sparse petsc4py'
job vtk vtk QT_QPA_PLATFORM=offscreen python -c 'import vtk, jax.numpy; from PySide6 import QtWidgets
QtWidgets.QApplication([]); print(jax.numpy.ones(2).sum())'
job metis vtk python -c 'from petsc4py import PETSc; import pymetis, sksparse.cholmod; print(1)'

packages[root]=root_base
job root root ROOTSYS="$scratch/root" python -c 'import ROOT; print(ROOT.RDataFrame(9).Count().GetValue())'

packages[oct]=octave
job octave oct OCTAVE_HOME="$scratch/oct" octave --no-gui -q --eval \
    'disp(size(delaunay(rand(9, 1), rand(9, 1)), 2)); fftw("planner"); disp(glpk(1, 1, 1, 0, 1, "U", "C", -1))'

packages[jv]='openjdk php imagemagick julia'
job julia jv julia -e 'using LinearAlgebra, SparseArrays; println(det(lu(sparse([1.0 0; 0 2]))), big(2)^99)'

packages[misc]='ruby perl graphviz gstreamer gst-plugins-good'
job ruby misc ruby -e 'require "json"; require "openssl"; require "zlib"; puts 1'
job perl misc perl -e 'use POSIX; use Storable; use Encode; use Digest::SHA; use threads; print 1'
job gstreamer misc gst-launch-1.0 -q videotestsrc num-buffers=3 ! videoconvert ! jpegenc ! fakesink
job graphviz misc sh -c 'echo "digraph { a -> b }" | dot -Tpng | wc -c'
