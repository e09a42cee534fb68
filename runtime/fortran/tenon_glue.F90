! What generated Fortran calls: the untyped edge of the runtime. Not for programs.
module tenon_glue
  use, intrinsic :: iso_c_binding, only: c_char, c_f_pointer, c_funptr, c_int, c_int8_t, c_int16_t, c_int32_t, c_int64_t, &
      c_intptr_t, c_loc, c_null_char, c_null_ptr, c_ptr, c_size_t
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: tenon_at, tenon_describe, tenon_describe_integer, tenon_omit, tenon_invoke, tenon_finish, tenon_integer
  public :: tenon_last_error, tenon_misplaced, tenon_allocate_array, tenon_free_array

  ! As in tenon_glue.h. Fortran has no unsigned routines, but a quantity may be unsigned.
  integer, parameter, public :: tenon_record = 0, tenon_b8 = 1, tenon_b32 = 2, tenon_i8 = 3, tenon_i16 = 4, tenon_i32 = 5
  integer, parameter, public :: tenon_i64 = 6, tenon_u8 = 7, tenon_u16 = 8, tenon_u32 = 9, tenon_u64 = 10, tenon_f32 = 11
  integer, parameter, public :: tenon_f64 = 12, tenon_c64 = 13, tenon_c128 = 14
  integer, parameter, public :: tenon_absent = 0, tenon_read = 1, tenon_write = 2, tenon_update = 3, tenon_result = 4
  integer, parameter, public :: tenon_value = 5

  integer, parameter :: max_rank = 5

  type, public :: tenon_context
    type(c_ptr) :: handle = c_null_ptr ! the tenon_context * that C takes
  end type tenon_context

  ! runtime/core/fortran.c mirrors and explains this.
  type, bind(C), public :: tenon_argument
    integer(c_int32_t) :: slot, access, type, rank, axis
    integer(c_int64_t) :: size
    integer(c_int64_t) :: extents(max_rank)
    integer(c_int64_t) :: required(max_rank)
    type(c_ptr) :: corners(max_rank + 1)
  end type tenon_argument

  interface
    integer(c_int) function c_run(ctx, operation, signature, key, count, arguments) bind(C, name="tenon_run_fortran")
      import :: c_char, c_funptr, c_int, c_int32_t, c_ptr, tenon_argument
      implicit none
      type(c_ptr), value :: ctx, key
      type(c_funptr), value :: operation
      character(kind=c_char), intent(in) :: signature(*)
      integer(c_int32_t), value :: count
      type(tenon_argument), intent(in), target :: arguments(count) ! target: C writes through their addresses
    end function c_run

    integer(c_int) function c_refuse_layout(signature, type_name, member) bind(C, name="tenon_refuse_layout")
      import :: c_char, c_int
      implicit none
      character(kind=c_char), intent(in) :: signature(*), type_name(*), member(*)
    end function c_refuse_layout

    type(c_ptr) function c_plain() bind(C, name="tenon_plain")
      import :: c_ptr
      implicit none
    end function c_plain

    type(c_ptr) function c_last_error() bind(C, name="tenon_last_error")
      import :: c_ptr
      implicit none
    end function c_last_error

    integer(c_size_t) function c_strlen(text) bind(C, name="strlen")
      import :: c_ptr, c_size_t
      implicit none
      type(c_ptr), value :: text
    end function c_strlen

    integer(c_int) function c_allocate(memory, bytes) bind(C, name="tenon_allocate")
      import :: c_int, c_int64_t, c_ptr
      implicit none
      type(c_ptr), intent(out) :: memory
      integer(c_int64_t), value :: bytes
    end function c_allocate

    integer(c_int) function c_free(memory) bind(C, name="tenon_free")
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: memory
    end function c_free
  end interface

contains

  ! Like c_loc, which flang warns about for a default logical and nvfortran for device memory.
  type(c_ptr) function tenon_at(element)
    type(*), intent(in), target :: element

    tenon_at = c_loc(element)
  end function tenon_at

  subroutine tenon_omit(argument, slot)
    type(tenon_argument), intent(out) :: argument
    integer, intent(in) :: slot

    argument = tenon_argument(slot, tenon_absent, tenon_record, 0, 0, 0, 0, 0, c_null_ptr)
  end subroutine tenon_omit

  ! Returns whether the argument has any element, and so corners for the caller to fill in.
  logical function tenon_describe(argument, slot, access, type, bytes, extents, axis, required) result(filled)
    type(tenon_argument), intent(out) :: argument
    integer, intent(in) :: slot, access, type, bytes
    integer(c_int64_t), intent(in), optional :: extents(:)
    integer, intent(in), optional :: axis, required(:)

    argument = tenon_argument(slot, access, type, 0, 0, bytes, 1, 0, c_null_ptr)
    if (present(extents)) then
      argument%rank = size(extents)
      argument%extents(:size(extents)) = extents
    end if
    argument%axis = argument%rank
    if (present(axis)) argument%axis = axis
    if (present(required)) argument%required(:size(required)) = required
    filled = all(argument%extents > 0)
  end function tenon_describe

  ! The value of an integer of any kind. Anything else gives -1, which no size can be.
  integer(c_int64_t) function tenon_integer(number, is_integer) result(wide)
    class(*), intent(in) :: number
    logical, intent(out), optional :: is_integer

    if (present(is_integer)) is_integer = .true.
    select type (number)
    type is (integer(c_int8_t))
      wide = number
    type is (integer(c_int16_t))
      wide = number
    type is (integer(c_int32_t))
      wide = number
    type is (integer(c_int64_t))
      wide = number
    class default
      wide = -1
      if (present(is_integer)) is_integer = .false.
    end select
  end function tenon_integer

  ! The widened value is kept in the argument itself, whose extents a scalar does not need.
  subroutine tenon_describe_integer(argument, slot, number)
    type(tenon_argument), intent(out), target :: argument
    integer, intent(in) :: slot
    class(*), intent(in), optional :: number
    logical :: is_integer

    call tenon_omit(argument, slot)
    if (.not. present(number)) return
    argument%extents(1) = tenon_integer(number, is_integer)
    argument%access = tenon_value
    argument%type = tenon_i64
    argument%size = merge(8, 0, is_integer) ! C refuses a value of no size
    argument%corners(1) = c_loc(argument%extents(1))
  end subroutine tenon_describe_integer

  subroutine tenon_invoke(operation, signature, key, arguments, ctx, stat, errmsg)
    type(c_funptr), value :: operation
    character(*), intent(in) :: signature
    type(c_ptr), value :: key
    type(tenon_argument), intent(in), contiguous, target :: arguments(:)
    type(tenon_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: handle

    handle = c_plain()
    if (present(ctx)) handle = ctx%handle
    call tenon_finish(c_run(handle, operation, signature, key, size(arguments, kind=c_int32_t), arguments), stat, errmsg)
  end subroutine tenon_invoke

  ! Hands a status to the caller, or stops the program if it did not ask for one.
  subroutine tenon_finish(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (present(stat)) stat = status
    if (status == 0) return
    if (present(errmsg)) errmsg = tenon_last_error()
    if (present(stat)) return
    write (error_unit, "(a)") tenon_last_error()
    flush (error_unit)
    error stop 1
  end subroutine tenon_finish

  ! This thread's latest failure.
  function tenon_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    integer :: i

    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    allocate (character(size(letters)) :: message)
    do i = 1, size(letters)
      message(i:i) = letters(i)
    end do
  end function tenon_last_error

  ! Fails the call, and returns true, unless the member lies `offset` bytes into its record.
  logical function tenon_misplaced(record, member, offset, signature, type_name, member_name, stat, errmsg)
    type(c_ptr), value :: record, member
    integer, intent(in) :: offset
    character(*), intent(in) :: signature, type_name, member_name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    tenon_misplaced = transfer(member, 0_c_intptr_t) - transfer(record, 0_c_intptr_t) /= offset
    if (tenon_misplaced) then
      call tenon_finish(c_refuse_layout(signature, type_name // c_null_char, member_name // c_null_char), stat, errmsg)
    end if
  end function tenon_misplaced

  ! Returns whether `memory` now holds an array of these extents.
  logical function tenon_allocate_array(memory, extents, bytes, stat, errmsg, first, second) result(allocated)
    type(c_ptr), intent(out) :: memory
    integer(c_int64_t), intent(out) :: extents(:)
    integer, intent(in) :: bytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    class(*), intent(in) :: first
    class(*), intent(in), optional :: second
    integer(c_int64_t) :: total
    integer(c_int) :: status

    extents(1) = tenon_integer(first)
    if (present(second)) extents(2) = tenon_integer(second)
    total = -1
    if (all(extents >= 0) .and. product(real(extents)) * real(bytes) < 2.0**62) total = product(extents) * bytes
    status = c_allocate(memory, total)
    call tenon_finish(status, stat, errmsg)
    allocated = status == 0
  end function tenon_allocate_array

  subroutine tenon_free_array(memory, stat, errmsg)
    type(c_ptr), value :: memory
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call tenon_finish(c_free(memory), stat, errmsg)
  end subroutine tenon_free_array
end module tenon_glue
