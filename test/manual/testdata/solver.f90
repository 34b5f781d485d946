program solver
  use mpi_f08
  call MPI_Init()
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Finalize()
end program
