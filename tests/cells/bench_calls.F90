! Makes cached calls from Fortran, on arrays that bench.cu owns.
module cell_calls
  use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int64_t, c_ptr
  use example_gas
  use timed_cells, only: timed_cells_deposit, timed_cells_heat
  implicit none
  private
  public :: collide_from_fortran, move_and_bin_from_fortran, heat_from_fortran, deposit_from_fortran

contains

  subroutine collide_from_fortran(handle, p, n, cells, starts, hits, sigma_dt, seed) bind(C, name="collide_from_fortran")
    type(c_ptr), value :: handle
    integer(c_int), value :: n, cells
    type(molecule), intent(inout) :: p(n)
    integer(c_int), intent(in) :: starts(cells + 1)
    integer(c_int), intent(inout) :: hits(cells)
    real(c_double), value :: sigma_dt
    integer(c_int64_t), value :: seed
    type(tenon_context) :: ctx

    ctx%handle = handle
    call example_gas_collide(p, starts, hits, sigma_dt, seed, ctx=ctx)
  end subroutine collide_from_fortran

  subroutine move_and_bin_from_fortran(handle, p, n, side, starts, dt) bind(C, name="move_and_bin_from_fortran")
    type(c_ptr), value :: handle
    integer(c_int), value :: n, side
    type(molecule), intent(inout) :: p(n)
    integer(c_int), intent(inout) :: starts(side**3 + 1)
    real(c_double), value :: dt
    type(tenon_context) :: ctx

    ctx%handle = handle
    call example_gas_move(p, side, dt, ctx=ctx)
    call example_gas_bin_by_cell(p, starts, ctx=ctx)
  end subroutine move_and_bin_from_fortran

  subroutine heat_from_fortran(handle, p, n, cells, starts, heat) bind(C, name="heat_from_fortran")
    type(c_ptr), value :: handle
    integer(c_int), value :: n, cells
    type(molecule), intent(in) :: p(n)
    integer(c_int), intent(in) :: starts(cells + 1)
    real(c_double), intent(inout) :: heat(cells)
    type(tenon_context) :: ctx

    ctx%handle = handle
    call timed_cells_heat(p, starts, heat, ctx=ctx)
  end subroutine heat_from_fortran

  subroutine deposit_from_fortran(handle, p, n, rho, nodes) bind(C, name="deposit_from_fortran")
    type(c_ptr), value :: handle
    integer(c_int), value :: n, nodes
    type(molecule), intent(in) :: p(n)
    real(c_double), intent(inout) :: rho(nodes**3)
    type(tenon_context) :: ctx

    ctx%handle = handle
    call timed_cells_deposit(p, rho, nodes, ctx=ctx)
  end subroutine deposit_from_fortran
end module cell_calls
