! A rank divides by zero with traps on. gfortran's own handler still has its say.
!
! build: -ffpe-trap=zero
! run: -n 2 {}
! status: 136
! > Program received signal SIGFPE: ...
! > weft: rank 0 (divide) was killed by SIGFPE (floating point exception)...
! > weft:   process ...: a floating-point number was divided by zero
! > weft:     share ({divide})
! > weft:     divide ({call})
! > weft:   last calls, latest first:
! > weft:     MPI_Barrier at {barrier}
! > weft:     MPI_Comm_rank at {rank}
program divide
  use mpi
  implicit none
  integer :: rank, error
  real :: part
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error) ! @rank
  call MPI_Barrier(MPI_COMM_WORLD, error) ! @barrier
  part = share(real(rank)) ! @call
  call MPI_Finalize(error)
contains
  real function share(parts)
    real, intent(in) :: parts
    share = 1 / parts ! @divide
  end function
end program
