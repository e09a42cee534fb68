! Counts the checks of a Fortran test.
module checks
  implicit none
  private
  public :: check, finish

  integer :: passed = 0, failed = 0

contains

  subroutine check(ok, what)
    logical, intent(in) :: ok
    character(*), intent(in) :: what

    if (ok) then
      passed = passed + 1
    else
      failed = failed + 1
      print "(2a)", "FAILED: ", what
    end if
  end subroutine check

  subroutine finish()
    print "(i0, a, i0, a)", passed, " checks held, ", failed, " did not"
    if (failed > 0 .or. passed == 0) error stop 1
  end subroutine finish
end module checks
