! What Fortran passes differently from C. It uses only mpif.h, so it runs on every ABI.
module callbacks
  implicit none
  include 'mpif.h'
  integer :: seen_owner, seen_code
  integer(MPI_ADDRESS_KIND) :: deleted = 0
contains
  subroutine add(in, inout, length, datatype)
    integer :: length, datatype, in(length), inout(length)
    if (datatype == MPI_INTEGER) inout = inout + in
  end subroutine

  subroutine note(owner, code)
    integer :: owner, code
    seen_owner = owner
    seen_code = code
  end subroutine

  subroutine copy(comm, key, state, in, out, flag, code)
    integer :: comm, key, code
    integer(MPI_ADDRESS_KIND) :: state, in, out
    logical :: flag
    out = in + state
    flag = comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID
    code = MPI_SUCCESS
  end subroutine

  subroutine delete(comm, key, value, state, code)
    integer :: comm, key, code
    integer(MPI_ADDRESS_KIND) :: value, state
    if (comm /= MPI_COMM_NULL .and. key /= MPI_KEYVAL_INVALID) deleted = value + state
    code = MPI_SUCCESS
  end subroutine

  subroutine double(user, datatype, count, file, position, state, code)
    integer :: datatype, count, user(*), file(*), code
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
    if (datatype == MPI_INTEGER) file(1:count) = user(position + 1:position + count) * int(state)
    code = MPI_SUCCESS
  end subroutine

  subroutine four_bytes(datatype, extent, state, code)
    integer :: datatype, code
    integer(MPI_ADDRESS_KIND) :: extent, state
    extent = merge(2 * state, 0 * state, datatype == MPI_INTEGER)
    code = MPI_SUCCESS
  end subroutine
end module

program arguments
  use callbacks
  use checks
  implicit none
  integer :: rank, ranks, e, i

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call sentinels
  call requests
  call strings
  call topologies
  call attributes
  call functions
  call removed
  call MPI_Finalize(e)
  print '(a)', 'ok'
  stop ! which reports floating-point exceptions, if MPI has left any

contains
  subroutine sentinels
    integer :: x(1), located, status(MPI_STATUS_SIZE)
    integer, volatile :: y(1)
    integer(MPI_ADDRESS_KIND) :: address(1)
    x = 1
    call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    call check(x(1) == ranks, 'MPI_IN_PLACE')
    call MPI_Get_address(y, address(1), e)
    call MPI_Type_create_struct(1, [1], address, [MPI_INTEGER], located, e)
    call MPI_Type_commit(located, e)
    call MPI_Sendrecv(x, 1, MPI_INTEGER, 0, 7, MPI_BOTTOM, 1, located, 0, MPI_ANY_TAG, MPI_COMM_SELF, status, e)
    call check(y(1) == ranks .and. status(MPI_TAG) == 7 .and. status(MPI_SOURCE) == 0, 'MPI_BOTTOM')
    call MPI_Sendrecv(x, 1, MPI_INTEGER, 0, 7, MPI_BOTTOM, 1, located, 0, 7, MPI_COMM_SELF, MPI_STATUS_IGNORE, e)
    call check(all(MPI_STATUS_IGNORE == 0), 'MPI_STATUS_IGNORE')
  end subroutine

  subroutine requests
    integer, parameter :: n = 300
    integer :: list(n), index, done, indices(n)
    integer, volatile :: got(n)
    logical :: flag
    do i = 1, n
      call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, list(i), e)
    end do
    call MPI_Testany(n, list, index, flag, MPI_STATUS_IGNORE, e)
    call check(.not. flag .and. index == MPI_UNDEFINED, 'no index')
    call MPI_Send(1, 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF, e)
    call MPI_Waitany(n, list, index, MPI_STATUS_IGNORE, e)
    call check(index == 1 .and. list(1) == MPI_REQUEST_NULL, 'the first index')
    call MPI_Send(n, 1, MPI_INTEGER, 0, n, MPI_COMM_SELF, e)
    call MPI_Waitsome(n, list, done, indices, MPI_STATUSES_IGNORE, e)
    call check(done == 1 .and. indices(1) == n, 'the last index')
    do i = 2, n - 1
      call MPI_Send(i, 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, e)
    end do
    call MPI_Waitall(n, list, MPI_STATUSES_IGNORE, e)
    call check(all(got == [(i, i = 1, n)]) .and. all(list == MPI_REQUEST_NULL) .and. all(MPI_STATUSES_IGNORE == 0), 'many requests')
  end subroutine

  subroutine strings
    integer :: info, length
    logical :: flag
    character(MPI_MAX_OBJECT_NAME) :: name
    character(4) :: short(2)
    call MPI_Comm_set_name(MPI_COMM_SELF, ' a name  ', e)
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, e)
    call check(name == ' a name' .and. length == 7, 'a name')
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' value  ', e)
    short = 'xxxx'
    call MPI_Info_get(info, 'none', 4, short(1), flag, e)
    call check(.not. flag .and. all(short == 'xxxx'), 'a missing key')
    call MPI_Info_get(info, 'key', 100, short(1), flag, e)
    call check(flag .and. short(1) == 'valu' .and. short(2) == 'xxxx', 'a short variable')
    length = 3
    call MPI_Info_get_string(info, 'key', length, name, flag, e)
    call check(name == 'val' .and. length == 5, 'a length without a zero')
  end subroutine

  subroutine topologies
    integer :: ring, graph, dims(1), coords(1), in, out, got(2)
    logical :: periods(1), weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., ring, e)
    call MPI_Cart_get(ring, 1, dims, periods, coords, e)
    call check(periods(1) .eqv. .true., 'logicals')
    call MPI_Neighbor_alltoallw([rank, rank], [1, 1], [0_8, 4_8], [MPI_INTEGER, MPI_INTEGER], got, [1, 1], [0_8, 4_8], &
                                [MPI_INTEGER, MPI_INTEGER], ring, e)
    call check(all(got == modulo([rank - 1, rank + 1], ranks)), 'arrays of datatypes')
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, in, out, weighted, e)
    call check(.not. weighted, 'MPI_UNWEIGHTED')
  end subroutine

  subroutine attributes
    integer(MPI_ADDRESS_KIND), parameter :: big = 2_8**40
    integer(MPI_ADDRESS_KIND) :: value
    integer :: key, twin, old
    logical :: flag
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, e)
    call check(flag .and. value >= 32767 .and. value <= huge(0), 'a predefined attribute')
    call MPI_Comm_create_keyval(copy, delete, key, 5_8, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, big, e)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, old, 0, e)
    call MPI_Attr_put(MPI_COMM_WORLD, old, -3, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, twin, e)
    call MPI_Comm_get_attr(twin, old, value, flag, e)
    call check(flag .and. value == -3, 'an old attribute')
    call MPI_Comm_free(twin, e)
    call check(deleted == big + 10 .and. twin == MPI_COMM_NULL, 'callbacks of attributes')
  end subroutine

  subroutine functions
    integer :: op, handler, total(1), file
    call MPI_Op_create(add, .true., op, e)
    call MPI_Allreduce([2], total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call check(total(1) == 2 * ranks, 'an operator')
    call MPI_Comm_create_errhandler(note, handler, e)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, e)
    call MPI_Send(1, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, e)
    call check(e == MPI_ERR_RANK .and. seen_code == e .and. seen_owner == MPI_COMM_WORLD, 'an error handler')

    call MPI_Register_datarep('doubled', MPI_CONVERSION_FN_NULL, double, four_bytes, 2_8, e)
    call MPI_File_open(MPI_COMM_WORLD, 'arguments.data  ', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, e)
    call MPI_File_set_view(file, 4_8 * rank, MPI_INTEGER, MPI_INTEGER, 'doubled', MPI_INFO_NULL, e)
    call MPI_File_write_at(file, 0_8, [21], 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_read_at(file, 0_8, total, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call check(total(1) == 42, 'a data representation')
    call MPI_File_create_errhandler(note, handler, e)
    call MPI_File_set_errhandler(file, handler, e)
    call MPI_File_call_errhandler(file, MPI_ERR_IO, e)
    call check(seen_owner == file .and. seen_code == MPI_ERR_IO, 'an error handler of a file')
    call MPI_File_close(file, e)
  end subroutine

  subroutine removed
    integer :: pair(2), first, second, spread, extent, upper
    call MPI_Address(pair(1), first, e)
    call MPI_Address(pair(2), second, e)
    call MPI_Type_struct(2, [1, 1], [-4, second - first], [MPI_INTEGER, MPI_REAL], spread, e)
    call MPI_Type_extent(spread, extent, e)
    call MPI_Type_ub(spread, upper, e)
    call check(extent == 12 .and. upper == 8, 'the calls of MPI 1')
  end subroutine
end program
