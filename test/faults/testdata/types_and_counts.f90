! Two faults in Fortran: the counts differ, and before that the types do.
!
! run: -n 2 {}
! status: 40
! > weft: rank 1...ranks disagree on the size of MPI_Bcast: rank 0 gives 4 bytes and rank 1 gives 8 bytes (collective call 1 on MPI_COMM_WORLD; rank 0 at {bcast}, rank 1 at {bcast})...
!
! run: --check -n 2 {}
! status: 3
! > weft: rank 1...--check: datatypes do not match: rank 0 sends 1 x MPI_INTEGER by MPI_Send at {send}, and rank 1 receives 1 x MPI_REAL by MPI_Recv at {receive}
program disagree
  use mpi
  implicit none
  integer :: rank, values(2), ierror
  real :: x
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  values = 0
  if (rank == 0) call MPI_Send(rank, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, ierror) ! @send
  if (rank == 1) call MPI_Recv(x, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror) ! @receive
  call MPI_Bcast(values, 1 + rank, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror) ! @bcast
  call MPI_Finalize(ierror)
end program
