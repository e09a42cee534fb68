! Makes one cached call from Fortran, on arrays that bench.cu owns.
module formula_calls
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_float, c_int, c_int64_t, c_ptr
  use timed_formulas
  implicit none
  private
  public :: formula_from_fortran

contains

  subroutine formula_from_fortran(letters, length, handle, n, m, a, b, c) bind(C, name="formula_from_fortran")
    integer(c_int), value :: length
    character(kind=c_char), intent(in) :: letters(length)
    type(c_ptr), value :: handle, a, b, c
    integer(c_int64_t), value :: n, m
    type(tenon_context) :: ctx
    character(length) :: name
    real(c_float), pointer :: x(:), y(:)
    real(c_double), pointer :: u(:), v(:)
    integer(c_int), pointer :: seeds(:), starts(:), side
    type(mote), pointer :: p(:), q(:)
    type(pair), pointer :: table(:)

    name = transfer(letters, name)
    ctx%handle = handle
    call c_f_pointer(a, x, [n])
    call c_f_pointer(a, u, [n])
    call c_f_pointer(a, p, [n])
    call c_f_pointer(a, seeds, [n])
    call c_f_pointer(b, y, [n])
    call c_f_pointer(b, v, [n])
    call c_f_pointer(b, q, [n])
    call c_f_pointer(b, starts, [m + 1])
    call c_f_pointer(c, table, [m])
    call c_f_pointer(c, side)
    select case (name)
    case ("square")
      call timed_formulas_square(x, y, ctx=ctx)
    case ("halve")
      call timed_formulas_halve(u, v, ctx=ctx)
    case ("push")
      call timed_formulas_push(p, 0.5_c_double, ctx=ctx)
    case ("push_into")
      call timed_formulas_push_into(p, q, 0.5_c_double, ctx=ctx)
    case ("sum")
      v(1) = timed_formulas_sum_of_energy(p, ctx=ctx)
    case ("bin")
      call timed_formulas_bin_by_cell(p, starts, 0.3_c_double, side, first=0, ctx=ctx)
    case ("uniform 32")
      call timed_formulas_uniform_32_chosen(seeds, y, table, ctx=ctx)
    case ("uniform 1024")
      call timed_formulas_uniform_1024_chosen(seeds, y, table, ctx=ctx)
    case ("uniform 65536")
      call timed_formulas_uniform_65536_chosen(seeds, y, table, ctx=ctx)
    case ("scattered 32")
      call timed_formulas_scattered_32_chosen(seeds, y, table, ctx=ctx)
    case ("scattered 1024")
      call timed_formulas_scattered_1024_chosen(seeds, y, table, ctx=ctx)
    case ("scattered 65536")
      call timed_formulas_scattered_65536_chosen(seeds, y, table, ctx=ctx)
    case default
      error stop "no such call"
    end select
  end subroutine formula_from_fortran
end module formula_calls
