! Sorts a million particles by cell, checks them, and prints the engine and the times.
! Module `sample` comes from specs/sample.lua.
program demo
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use sample
  implicit none
  integer, parameter :: n = 1000000, cells = n / 20
  type(part), allocatable :: input(:), sorted(:)
  type(part), pointer :: parts(:)
  type(tenon_context) :: ctx
  type(tenon_stats) :: stats
  real(real64) :: first, plain, cached

  call make_particles()
  call sample_allocate(parts, n) ! on the GPU, if there is one
  call tenon_context_create(ctx)

  first = timed_sort(ctx)
  plain = timed_sort()
  cached = timed_sort(ctx)

  call tenon_context_stats(ctx, stats)
  print "(a, i0, a, i0, a)", "Sorted and checked ", n, " particles of ", storage_size(input) / 8, " bytes."
  print "(2a)", "  engine      ", merge("GPU", "CPU", stats%engine == tenon_engine_gpu)
  print "(a, f10.3, a)", "  first call", first, " ms", "  plain     ", plain, " ms", "  cached    ", cached, " ms"
  call tenon_context_destroy(ctx)
  call sample_free(parts)

contains

  subroutine make_particles()
    real(real64) :: r(7)
    integer :: i

    allocate (input(n), sorted(n))
    do i = 1, n
      call random_number(r)
      input(i) = part(vec3(r(1), r(2), r(3)), vec3(r(4), r(5), r(6)), r(7), tag=i, loc=1 + int(r(1) * cells))
    end do
  end subroutine make_particles

  real(real64) function timed_sort(context) result(milliseconds)
    type(tenon_context), intent(in), optional :: context
    integer(int64) :: start, finish, rate

    call sample_copy(input, parts)
    call system_clock(start, rate)
    call sample_sort_by_loc(parts, ctx=context)
    call system_clock(finish)
    milliseconds = 1000 * real(finish - start, real64) / real(rate, real64)
    call sample_copy(parts, sorted)
    call check()
  end function timed_sort

  ! Each record is whole, and they rise strictly by cell and then by tag, so none is lost.
  subroutine check()
    integer :: i

    do i = 1, n
      if (any(transfer(sorted(i), [0_int64]) /= transfer(input(sorted(i)%tag), [0_int64]))) error stop "a record changed"
    end do
    if (any(sorted(2:)%loc < sorted(:n - 1)%loc)) error stop "the cells are out of order"
    if (any(sorted(2:)%loc == sorted(:n - 1)%loc .and. sorted(2:)%tag <= sorted(:n - 1)%tag)) error stop "the sort is not stable"
  end subroutine check
end program demo
