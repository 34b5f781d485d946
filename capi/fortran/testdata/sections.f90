! Array sections as buffers, on two ranks or more.
program sections
  use checks
  use mpi_f08
  implicit none
  type point
    real(8) :: x
    integer :: id
  end type
  integer :: rank, ranks, next, last, i, round
  integer, asynchronous, target :: a(6, 8), b(6, 8), want(6, 8), theirs(6, 8)
  type(MPI_Request) :: r(2)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  next = mod(rank + 1, ranks)
  last = mod(rank + ranks - 1, ranks)
  theirs = of(last)
  ! From its third use a section takes the fast path.
  do round = 1, 3
    call messages
    call derived_datatypes
    call components
    call partitions
    call collectives
    call windows_and_files
    call refusals
    call old_module(next, last)
  end do
  call many_shapes
  call MPI_Finalize()
  print '(a)', 'ok'

contains
  function of(owner)
    integer, intent(in) :: owner
    integer :: of(6, 8), k
    of = reshape([(100 * owner + k, k = 1, 48)], [6, 8])
  end function

  subroutine reset
    a = of(rank)
    b = -1
    want = -1
  end subroutine

  subroutine expect(what)
    character(*), intent(in) :: what
    call check(all(b == want), what)
    call reset
  end subroutine

  ! More sections than the library remembers, which differ in one thing at a time.
  subroutine many_shapes
    integer :: rows, step, columns, n, again
    do rows = 1, 6
      do step = 1, 3
        do columns = 1, 8
          do n = 1, size(a(1:rows:step, 1:columns))
            do again = 1, 3
              call reset
              call MPI_Sendrecv(a(rows:1:-step, 1:columns), n, MPI_INTEGER, 0, 0, b(1:rows:step, 1:columns), n, MPI_INTEGER, 0, 0, &
                                MPI_COMM_SELF, MPI_STATUS_IGNORE)
              want(1:rows:step, 1:columns) = &
                reshape(reshape(a(rows:1:-step, 1:columns), [n]), shape(b(1:rows:step, 1:columns)), pad=[-1])
              call expect('one of many sections')
            end do
          end do
        end do
      end do
    end do
  end subroutine

  subroutine messages
    type(MPI_Status) :: statuses(2)
    integer :: got
    call reset
    call MPI_Irecv(b(2, :), 8, MPI_INTEGER, last, 0, MPI_COMM_WORLD, r(1))
    call MPI_Isend(a(5, 8:1:-1), 8, MPI_INTEGER, next, 0, MPI_COMM_WORLD, r(2))
    call MPI_Waitall(2, r, MPI_STATUSES_IGNORE)
    want(2, :) = theirs(5, 8:1:-1)
    call expect('a row, backwards')

    call MPI_Irecv(b(1:6:2, 2:5), 12_MPI_COUNT_KIND, MPI_INTEGER, last, 0, MPI_COMM_WORLD, r(1))
    call MPI_Isend(a(2:3, :), 7, MPI_INTEGER, next, 0, MPI_COMM_WORLD, r(2))
    call MPI_Waitall(2, r, statuses)
    call MPI_Get_count(statuses(1), MPI_INTEGER, got)
    call check(got == 7 .and. statuses(1)%MPI_SOURCE == last, 'the count of a part')
    want(1:6:2, 2:5) = reshape(reshape(theirs(2:3, :), [7]), [3, 4], pad=[-1])
    call expect('a part of a section')

    call MPI_Recv_init(b(1, :), 8, MPI_INTEGER, last, 0, MPI_COMM_WORLD, r(1))
    call MPI_Send_init(a(3, :), 8, MPI_INTEGER, next, 0, MPI_COMM_WORLD, r(2))
    do i = 1, 2
      a = a + i
      call MPI_Startall(2, r)
      call MPI_Waitall(2, r, MPI_STATUSES_IGNORE)
      want(1, :) = theirs(3, :) + i
      call expect('persistent messages')
    end do
    call MPI_Request_free(r(1))
    call MPI_Request_free(r(2))
  end subroutine

  subroutine derived_datatypes
    type(MPI_Datatype) :: alternate
    call MPI_Type_vector(4, 1, 2, MPI_INTEGER, alternate)
    call MPI_Type_commit(alternate)
    call MPI_Irecv(b(4, :), 2, MPI_2INTEGER, last, 0, MPI_COMM_WORLD, r(1))
    call MPI_Isend(a(1, :), 1, alternate, next, 0, MPI_COMM_WORLD, r(2))
    call MPI_Type_free(alternate)
    call MPI_Waitall(2, r, MPI_STATUSES_IGNORE)
    want(4, 1:4) = theirs(1, 1:7:2)
    call expect('datatypes that span elements')
  end subroutine

  subroutine components
    type(point), asynchronous, target :: mine(5), got(5)
    integer, pointer :: ids(:)
    character(3), asynchronous :: words(4), heard(4)
    mine = [(point(i, rank + i), i = 1, 5)]
    got = point(0, 0)
    ids => got%id
    call MPI_Irecv(ids, 5, MPI_INTEGER, last, 0, MPI_COMM_WORLD, r(1))
    call MPI_Send(mine%id, 5, MPI_INTEGER, next, 0, MPI_COMM_WORLD)
    call MPI_Wait(r(1), MPI_STATUS_IGNORE)
    call check(all(got%id == [(last + i, i = 1, 5)]) .and. all(nint(got%x) == 0), 'a pointer to components')

    got = point(0, 0)
    call MPI_Irecv(got%id, 5, MPI_INTEGER, last, 0, MPI_COMM_WORLD, r(1))
    call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_Send(mine%id, 5, MPI_INTEGER, next, 0, MPI_COMM_WORLD)
    call MPI_Wait(r(1), MPI_STATUS_IGNORE)
    call check(all(got%id == [(last + i, i = 1, 5)]), 'components')

    words = ['abc', 'def', 'ghi', 'jkl']
    heard = '...'
    call MPI_Sendrecv(words(1:3:2), 6, MPI_CHARACTER, next, 0, heard(4:1:-2), 6, MPI_CHARACTER, last, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call check(all(heard == ['...', 'ghi', '...', 'abc']), 'strings')
  end subroutine

  subroutine partitions
    call MPI_Precv_init(b(2:3, 1:4), 2, 4_MPI_COUNT_KIND, MPI_INTEGER, last, 0, MPI_COMM_WORLD, MPI_INFO_NULL, r(1))
    call MPI_Psend_init(a(6, :), 4, 2_MPI_COUNT_KIND, MPI_INTEGER, next, 0, MPI_COMM_WORLD, MPI_INFO_NULL, r(2))
    call MPI_Startall(2, r)
    call MPI_Pready_range(0, 3, r(2))
    call MPI_Waitall(2, r, MPI_STATUSES_IGNORE)
    call MPI_Request_free(r(1))
    call MPI_Request_free(r(2))
    want(2:3, 1:4) = reshape(theirs(6, :), [2, 4])
    call expect('partitions')
  end subroutine

  subroutine collectives
    integer :: total(6, 8)
    total = 0
    do i = 0, ranks - 1
      total = total + of(i)
    end do
    call MPI_Allreduce(a(1, :), b(1:2, 1:4), 8, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    want(1:2, 1:4) = reshape(total(1, :), [2, 4])
    call expect('a reduction')

    b(3, :) = a(3, :)
    call MPI_Iallreduce(MPI_IN_PLACE, b(3, :), 8, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, r(1))
    call MPI_Wait(r(1), MPI_STATUS_IGNORE)
    want(3, :) = total(3, :)
    call expect('a nonblocking reduction in place')

    call MPI_Allgatherv_init(a(2, 1:2), 1, MPI_INTEGER, b(5, :), [(1, i = 1, ranks)], [(2 * i, i = 0, ranks - 1)], &
                             MPI_INTEGER, MPI_COMM_WORLD, MPI_INFO_NULL, r(1))
    do i = 1, 2
      a = a * i
      call MPI_Start(r(1))
      b(5, 2) = 77 ! no part of the message
      call MPI_Wait(r(1), MPI_STATUS_IGNORE)
      want(5, 1:2 * ranks:2) = [(i * (100 * next + 2), next = 0, ranks - 1)]
      want(5, 2) = 77
      call expect('a persistent collective')
    end do
    call MPI_Request_free(r(1))

    if (rank == 0) b(6, 1:7:3) = [1, 2, 3]
    call MPI_Ibcast(b(6, 1:7:3), 3, MPI_INTEGER, 0, MPI_COMM_WORLD, r(1))
    call MPI_Wait(r(1), MPI_STATUS_IGNORE)
    want(6, 1:7:3) = [1, 2, 3]
    call expect('a broadcast')
  end subroutine

  subroutine windows_and_files
    type(MPI_Win) :: win
    type(MPI_File) :: file
    call MPI_Win_create(a, 192_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_fence(0, win)
    call MPI_Get(b(1, 1:6), 6, MPI_INTEGER, last, 6_MPI_ADDRESS_KIND, 6, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call MPI_Accumulate(b(1, 1:6), 6, MPI_INTEGER, last, 0_MPI_ADDRESS_KIND, 6, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call MPI_Win_free(win)
    call check(all(a(:, 1) == [(200 * rank + 2 * i + 6, i = 1, 6)]), 'an accumulation')
    want(1, 1:6) = theirs(:, 2)
    call expect('a get')

    call MPI_File_open(MPI_COMM_WORLD, 'sections.data', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 32_MPI_OFFSET_KIND * rank, MPI_INTEGER, MPI_INTEGER, 'external32', MPI_INFO_NULL)
    call MPI_File_write_at(file, 0_MPI_OFFSET_KIND, a(2, :), 8, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_iread_at(file, 0_MPI_OFFSET_KIND, b(3, 8:1:-1), 8, MPI_INTEGER, r(1))
    call MPI_Wait(r(1), MPI_STATUS_IGNORE)
    call MPI_File_close(file)
    want(3, 8:1:-1) = a(2, :)
    call expect('a file')
  end subroutine

  subroutine refusals
    integer :: code
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Isend(a(1, :), 9, MPI_INTEGER, next, 0, MPI_COMM_WORLD, r(1), code)
    call check(code == MPI_ERR_BUFFER, 'a count beyond the section')
    call MPI_Buffer_attach(a(1, :), 32, code)
    call check(code == MPI_ERR_BUFFER, 'memory with gaps')
    call MPI_Send(a(1, :), -1, MPI_INTEGER, next, 0, MPI_COMM_WORLD, code)
    call check(code == MPI_ERR_COUNT, 'a negative count')
  end subroutine
end program

subroutine old_module(next, last)
  use checks
  use mpi
  implicit none
  integer, intent(in) :: next, last
  integer :: a(3, 4), r(2, 1), code, k
  a = reshape([(k, k = 1, 12)], [3, 4])
  call MPI_Irecv(a(1, :), 4, MPI_INTEGER, last, 0, MPI_COMM_WORLD, r(1, 1), code)
  call MPI_Barrier(MPI_COMM_WORLD, code)
  call MPI_Isend(a(3, :), 4, MPI_INTEGER, next, 0, MPI_COMM_WORLD, r(2, 1), code)
  call MPI_Waitall(2, r(1, 1), MPI_STATUSES_IGNORE, code)
  call MPI_F_sync_reg(a)
  call check(all(a(1, :) == [3, 6, 9, 12]), 'a section in the module mpi')
end subroutine
