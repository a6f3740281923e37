! An ordinary MPI program for each of Fortran's three bindings: -DMPIF_H, -DUSE_MPI or -DUSE_F08.
! Rank 0 prints every result. The test supplies the two routines in C.
module binding
#if defined(USE_F08)
  use mpi_f08
#define DATATYPE type(MPI_Datatype)
#define OPERATION type(MPI_Op)
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
#ifndef USE_F08
#define DATATYPE integer
#define OPERATION integer
#endif
end module

! Reduces three numbers of one type: out of place to rank 0, and then in place to all.
#define REDUCE(values, results, datatype, op) \
  values = [1, 2, 3] + rank; values = values * unit; results = 0; \
  call MPI_Reduce(values, results, 3, datatype, op, 0, MPI_COMM_WORLD, e); \
  call MPI_Allreduce(MPI_IN_PLACE, values, 3, datatype, op, MPI_COMM_WORLD, e); \
  if (rank == 0) print *, values, results

program collectives
  use binding
  use iso_fortran_env
  implicit none
  interface
    subroutine c_bcast(value) bind(c)
      use iso_c_binding
      integer(c_int) :: value
    end subroutine
    subroutine c_sum(value) bind(c)
      use iso_c_binding
      integer(c_int) :: value
    end subroutine
  end interface
  integer :: rank, ranks, e

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call reduce_ordered(MPI_SUM)
  call reduce_ordered(MPI_PROD)
  call reduce_ordered(MPI_MIN)
  call reduce_ordered(MPI_MAX)
  call reduce_complex(MPI_SUM)
  call reduce_complex(MPI_PROD)
  call reduce_bits(MPI_LAND, MPI_BAND)
  call reduce_bits(MPI_LOR, MPI_BOR)
  call reduce_bits(MPI_LXOR, MPI_BXOR)
  call move_blocks()
  call use_absolute_addresses()
  call mix_languages()
  call MPI_Barrier(MPI_COMM_WORLD, e)
  call MPI_Finalize(e)

contains

  subroutine reduce_ordered(op)
    OPERATION, intent(in) :: op
    DATATYPE :: selected
    integer, parameter :: unit = -1
    integer :: i(3), ri(3)
    integer(int8) :: i1(3), ri1(3)
    integer(int16) :: i2(3), ri2(3)
    integer(int32) :: i4(3), ri4(3)
    integer(int64) :: i8(3), ri8(3)
    real :: r(3), rr(3)
    double precision :: d(3), rd(3)
    REDUCE(i, ri, MPI_INTEGER, op)
    REDUCE(i1, ri1, MPI_INTEGER1, op)
    REDUCE(i2, ri2, MPI_INTEGER2, op)
    REDUCE(i4, ri4, MPI_INTEGER4, op)
    REDUCE(i8, ri8, MPI_INTEGER8, op)
    REDUCE(r, rr, MPI_REAL, op)
    REDUCE(r, rr, MPI_REAL4, op)
    REDUCE(d, rd, MPI_DOUBLE_PRECISION, op)
    REDUCE(d, rd, MPI_REAL8, op)
    call MPI_Type_create_f90_real(15, 307, selected, e)
    REDUCE(d, rd, selected, op)
  end subroutine

  subroutine reduce_complex(op)
    OPERATION, intent(in) :: op
    complex, parameter :: unit = (1, 2)
    complex :: c(3), rc(3)
    complex(real64) :: z(3), rz(3)
    REDUCE(c, rc, MPI_COMPLEX, op)
    REDUCE(c, rc, MPI_COMPLEX8, op)
    REDUCE(z, rz, MPI_DOUBLE_COMPLEX, op)
    REDUCE(z, rz, MPI_COMPLEX16, op)
  end subroutine

  subroutine reduce_bits(logical_op, bitwise_op)
    OPERATION, intent(in) :: logical_op, bitwise_op
    integer, parameter :: unit = 5
    integer :: i(3), ri(3)
    logical :: truths(4)
    REDUCE(i, ri, MPI_INTEGER, bitwise_op)
    truths = rank < [0, 1, 2, 3]
    call MPI_Allreduce(MPI_IN_PLACE, truths, 4, MPI_LOGICAL, logical_op, MPI_COMM_WORLD, e)
    if (rank == 0) print *, truths
  end subroutine

  subroutine move_blocks()
    integer :: blocks(ranks), received(ranks), i
    character(5) :: word(1)
    word = merge('hello', '     ', rank == 1)
    call MPI_Bcast(word, 5, MPI_CHARACTER, 1, MPI_COMM_WORLD, e)
    blocks = [(10 * rank + i, i = 1, ranks)]
    call MPI_Alltoall(blocks, 1, MPI_INTEGER, received, 1, MPI_INTEGER, MPI_COMM_WORLD, e)
    call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INTEGER, blocks, 1, MPI_INTEGER, MPI_COMM_WORLD, e)
    if (rank == 0) print *, word, blocks, received
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_INTEGER, blocks, 1, MPI_INTEGER, MPI_COMM_WORLD, e)
    if (rank == 0) then
      call MPI_Reduce(MPI_IN_PLACE, blocks, ranks, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, e)
      call MPI_Scatter(blocks, 1, MPI_INTEGER, MPI_IN_PLACE, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
      call MPI_Gather(MPI_IN_PLACE, 1, MPI_INTEGER, received, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
      print *, blocks, received
    else
      call MPI_Reduce(blocks, received, ranks, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, e)
      call MPI_Scatter(blocks, 1, MPI_INTEGER, received, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
      call MPI_Gather(received, 1, MPI_INTEGER, blocks, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
    end if
  end subroutine

  subroutine use_absolute_addresses()
    DATATYPE :: absolute
    integer, volatile :: values(2)
    integer(MPI_ADDRESS_KIND) :: address(1)
    values = [40, 50] + rank
    call MPI_Get_address(values, address(1), e)
    call MPI_Type_create_hindexed(1, [2], address, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, e)
    call MPI_Type_free(absolute, e)
    if (rank == 0) print *, 'from the bottom:', values
  end subroutine

  ! Each call comes from C on every other rank.
  subroutine mix_languages()
    integer :: values(2), sums(2), turn
    values = [111, 222] * rank
    sums = 1
    do turn = 1, 2
      if (mod(rank + turn, 2) == 0) then
        call c_bcast(values(turn))
        call c_sum(sums(turn))
      else
        call MPI_Bcast(values(turn:turn), 1, MPI_INTEGER, 1, MPI_COMM_WORLD, e)
        call MPI_Allreduce(MPI_IN_PLACE, sums(turn:turn), 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
      end if
    end do
    if (rank == 0) print '(a, 4(1x, i0))', 'mixed:', values, sums
  end subroutine
end program
