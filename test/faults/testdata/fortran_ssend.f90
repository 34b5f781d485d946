! Each rank sends synchronously before it receives.
!
! run: -n 2 {}
! status: 111
! > weft: deadlock: no rank can ever go on
! > weft: rank 0 waits in MPI_Ssend at {send}
! > weft:   for a send of 4 bytes to rank 1 with tag 5 on MPI_COMM_WORLD
! > weft: rank 1 waits in MPI_Ssend at {send}
! > weft:   for a send of 4 bytes to rank 0 with tag 5 on MPI_COMM_WORLD
! > weft: cycle of 2 ranks: 0 -> 1 -> 0
! only
program ssend
    use mpi
    implicit none
    integer :: rank, x = 0, error
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Ssend(x, 1, MPI_INTEGER, 1 - rank, 5, MPI_COMM_WORLD, error) ! @send
    call MPI_Recv(x, 1, MPI_INTEGER, 1 - rank, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Finalize(error)
end program
