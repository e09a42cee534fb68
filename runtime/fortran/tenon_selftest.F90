! The Fortran side of runtime/selftest/selftest.c, for generated test programs.
module tenon_selftest
  use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_int, c_int64_t, c_null_char, c_null_ptr, c_ptr
  use tenon_runtime, only: tenon_context, tenon_context_create, tenon_context_destroy
  implicit none
  private
  public :: tenon_selftest_begin, tenon_selftest_member, tenon_selftest_next, tenon_selftest_column, tenon_selftest_end

  type, public :: tenon_trial
    type(c_ptr) :: test = c_null_ptr
    type(tenon_context) :: ctx
    logical(c_bool) :: cached = .false.
  end type tenon_trial

  interface
    type(c_ptr) function c_start(spec, engine, ctx, stages_itself) bind(C, name="tenon_selftest_start")
      import :: c_bool, c_char, c_ptr
      implicit none
      type(c_ptr), value :: spec, ctx
      character(kind=c_char), intent(in) :: engine(*)
      logical(c_bool), value :: stages_itself
    end function c_start

    subroutine c_compare_member(test, record, record_bits, member, member_bits) bind(C, name="tenon_selftest_compare_member")
      import :: c_int64_t, c_ptr
      implicit none
      type(c_ptr), value :: test, record, member
      integer(c_int64_t), value :: record_bits, member_bits
    end subroutine c_compare_member

    logical(c_bool) function c_advance(test, index, n, cached) bind(C, name="tenon_selftest_advance")
      import :: c_bool, c_int, c_int64_t, c_ptr
      implicit none
      type(c_ptr), value :: test
      integer(c_int), value :: index
      integer(c_int64_t), intent(out) :: n
      logical(c_bool), intent(out) :: cached
    end function c_advance

    type(c_ptr) function c_array(test, column) bind(C, name="tenon_selftest_array")
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: test
      integer(c_int), value :: column
    end function c_array

    integer(c_int) function c_finish(test) bind(C, name="tenon_selftest_finish")
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: test
    end function c_finish
  end interface

contains

  subroutine tenon_selftest_begin(trial, spec, cuda_fortran)
    type(tenon_trial), intent(out) :: trial
    type(c_ptr), intent(in) :: spec
    logical, intent(in) :: cuda_fortran
    character(16) :: engine

    call get_command_argument(1, engine)
    call tenon_context_create(trial%ctx)
    trial%test = c_start(spec, trim(engine) // c_null_char, trial%ctx%handle, logical(cuda_fortran, c_bool))
  end subroutine tenon_selftest_begin

  subroutine tenon_selftest_member(trial, record, record_bits, member, member_bits)
    type(tenon_trial), intent(in) :: trial
    type(c_ptr), value :: record, member
    integer, intent(in) :: record_bits, member_bits

    call c_compare_member(trial%test, record, int(record_bits, c_int64_t), member, int(member_bits, c_int64_t))
  end subroutine tenon_selftest_member

  logical function tenon_selftest_next(trial, index, n)
    type(tenon_trial), intent(inout) :: trial
    integer, intent(in) :: index
    integer(c_int64_t), intent(out) :: n

    tenon_selftest_next = c_advance(trial%test, int(index, c_int), n, trial%cached)
  end function tenon_selftest_next

  type(c_ptr) function tenon_selftest_column(trial, column)
    type(tenon_trial), intent(in) :: trial
    integer, intent(in) :: column

    tenon_selftest_column = c_array(trial%test, int(column, c_int))
  end function tenon_selftest_column

  subroutine tenon_selftest_end(trial)
    type(tenon_trial), intent(inout) :: trial

    call tenon_context_destroy(trial%ctx)
    if (c_finish(trial%test) /= 0) error stop 1
  end subroutine tenon_selftest_end
end module tenon_selftest
