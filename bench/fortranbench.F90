! Times calls from Fortran on two ranks, in nanoseconds. With -DF08 it uses mpi_f08, and
! otherwise the module mpi. fortranbench.c makes the same calls from C.
program fortranbench
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_Request) :: r(64)
#else
  use mpi
  implicit none
  integer :: r(64)
#endif
  integer :: rank, other, e, which, round, i, k, n
  real(8), asynchronous :: x(64), grid(64, 64)
  real(8) :: start, best
  character(9), parameter :: names(5) = [character(9) :: 'rank', 'latency', 'rate', 'allreduce', 'row']
  integer, parameter :: turns(5) = [1000000, 20000, 1000, 20000, 5000], each(5) = [1, 2, 64, 1, 1]

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  other = 1 - rank
  x = 0
  grid = rank
  do which = 1, merge(5, 4, MPI_SUBARRAYS_SUPPORTED)
    best = huge(best)
    do round = 1, 5
      call MPI_Barrier(MPI_COMM_WORLD, e)
      start = MPI_Wtime()
      do i = 1, turns(which)
        select case (which)
        case (1)
          call MPI_Comm_rank(MPI_COMM_WORLD, n, e)
        case (2)
          if (rank == 0) call MPI_Send(x, 1, MPI_REAL8, other, 0, MPI_COMM_WORLD, e)
          call MPI_Recv(x, 1, MPI_REAL8, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
          if (rank == 1) call MPI_Send(x, 1, MPI_REAL8, other, 0, MPI_COMM_WORLD, e)
        case (3)
          do k = 1, 64
            if (rank == 0) call MPI_Isend(x(k), 1, MPI_REAL8, other, 0, MPI_COMM_WORLD, r(k), e)
            if (rank == 1) call MPI_Irecv(x(k), 1, MPI_REAL8, other, 0, MPI_COMM_WORLD, r(k), e)
          end do
          call MPI_Waitall(64, r, MPI_STATUSES_IGNORE, e)
          call MPI_Barrier(MPI_COMM_WORLD, e)
        case (4)
          call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, e)
        case (5)
          call MPI_Irecv(grid(1, :), 64, MPI_REAL8, other, 0, MPI_COMM_WORLD, r(1), e)
          call MPI_Isend(grid(2, :), 64, MPI_REAL8, other, 0, MPI_COMM_WORLD, r(2), e)
          call MPI_Waitall(2, r, MPI_STATUSES_IGNORE, e)
        end select
      end do
      best = min(best, MPI_Wtime() - start)
    end do
    if (which == 5 .and. any(nint(grid(1, :)) /= other)) error stop 'wrong row'
    if (rank == 0) print '(a, f12.1)', names(which), 1d9 * best / turns(which) / each(which)
  end do
  call MPI_Finalize(e)
end program
