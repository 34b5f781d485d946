program hello
  use mpi_f08
  implicit none
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: length, ranks
  class(*), allocatable :: anything
  call MPI_Init()
  call MPI_Get_library_version(version, length)
  call MPI_Comm_size(comm=MPI_COMM_WORLD, size=ranks)
  allocate(anything, source=MPI_COMM_WORLD)
  if (ranks == 2 .and. version(1:4) == 'Weft') version = 'ok'
  print '(a)', trim(version)
  call MPI_Finalize()
end program
