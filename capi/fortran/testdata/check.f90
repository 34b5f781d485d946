! What the Fortran tests share. Each prints "ok" at every rank that gets to its end.
module checks
  implicit none
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine
end module
