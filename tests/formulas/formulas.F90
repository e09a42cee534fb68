! What is Fortran's own in maps, computed keys and pins: argument lists, origins and sections.
program formulas
  use, intrinsic :: iso_c_binding, only: c_bool
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use checks, only: check, finish
  use test_formulas
  implicit none
  type(tenon_context) :: ctx
  character(200) :: message
  integer :: stat

  call tenon_context_create(ctx)
  call keys_and_quantities()
  call a_group()
  call sections()
  call shapes_of_arguments()
  call tenon_context_destroy(ctx)
  call finish()

contains

  elemental type(atom) function atom_at(x, tag)
    integer, intent(in) :: x, tag

    atom_at = atom(spot(x, 0, 0), spot(tag, 0, 0), 2, tag, mod(tag, 8))
  end function atom_at

  subroutine keys_and_quantities()
    integer(int16), parameter :: charges(8) = [0_int16, 5_int16, -2_int16, 9_int16, 1_int16, 1_int16, 0_int16, 0_int16]
    type(atom) :: found(5)
    type(atom), pointer :: a(:)
    integer :: starts(4), order(5), kept
    real(real64) :: sums(3)

    call test_formulas_allocate(a, 5)
    call test_formulas_copy(atom_at([7, 2, 99, 3, 4], [1, 2, 3, 4, 5]), a)
    call test_formulas_order_by_slab(a, order, 2.0_real64)
    call check(all(order == [2, 4, 5, 1, 3]), "order by a computed key")
    call check(abs(test_formulas_sum_of_energy(a, 0.5_real64, ctx=ctx) - 55) < 1e-12, "a computed sum")
    call check(test_formulas_maxloc_of_charge(a, charges) == 3, "positions count from 1")
    call check(.not. test_formulas_is_sorted_of_charge(a, of_kind=charges), "is_sorted")
    call check(test_formulas_is_sorted_of_energy(a, 1.0_real64), "is_sorted")

    call test_formulas_bin_by_slab(a, starts, 2.0_real64, stat=stat, errmsg=message)
    call check(stat == tenon_error_data .and. index(message, "key 49 at position 3") > 0, message)
    call test_formulas_bin_by_slab(a, starts, 2.0_real64, kept=kept, ctx=ctx)
    call check(all(starts == [1, 3, 4, 5]) .and. kept == 4, "bins count from 1")
    call test_formulas_sum_bins_of_energy(a, starts, sums, 0.5_real64)
    call check(all(abs(sums - [20, 25, 1]) < 1e-12), "sums of bins")
    call test_formulas_bin_by_cell(a, starts, box(3, [3, 1, 1]), first=0, kept=kept)
    call test_formulas_copy(a, found)
    call check(all(found%tag == [2, 5, 4, 1, 3]) .and. all(starts == [1, 2, 4, 5]), "a struct as a value")
    call test_formulas_sort_by_ranked(a, [9_int8, 3_int8])
    call test_formulas_copy(a, found)
    call check(all(found%tag == [1, 3, 5, 2, 4]), "a table of any length")
    call test_formulas_free(a)
  end subroutine keys_and_quantities

  subroutine a_group()
    real(real32) :: x(2, 3)
    real(real64) :: q(5, 2)
    logical :: alive(3)
    integer :: n(3), i

    x = reshape([0, 1, 1, 0, 0, 0], shape(x))
    q = reshape([(i, i=1, 10)], shape(q))
    alive = .true.
    n = [1, 2, 3]
    call test_formulas_flock_pin(x, q(:3, :), alive, n)
    call test_formulas_flock_sort_by_curve(x, q(:3, :), alive, n, 1.0_real32)
    call check(all(n == [3, 2, 1]) .and. all(nint(q(:, 2)) == [8, 7, 6, 9, 10]), "a group in Morton order")
    call check(nint(test_formulas_flock_sum_of_reach(x, q(:3, :), alive, n)) == 3, "a group's quantity")
    call test_formulas_flock_unpin(x, q(:3, :), alive, n)
  end subroutine a_group

  subroutine sections()
    real(real32) :: x(3000), y(3000)
    type(pair) :: table(200)
    type(odd) :: none(0)
    integer :: i, pinned

    x = [(i, i=1, size(x))]
    do pinned = 0, size(x), 1000
      y = 0
      call tenon_pin(x(:pinned))
      call test_formulas_square(x(::3), y(2::3), ctx=ctx)
      call check(all(nint(y(2::3)) == nint(x(::3))**2) .and. all(nint(y(::3)) == 0), "strided and partly pinned")
    end do
    call tenon_unpin(x)

    table = [(pair(0, i), i=1, size(table))]
    call test_formulas_look_chosen([0, 99, 101], y(:3), table(::2), none)
    call check(all(nint(y(:3)) == [1, 199, 3]), "a strided table, which the body counts from 0")
    call test_formulas_look_texture([0, 99, 101], y(:3), table(2::2), none)
    call check(all(nint(y(:3)) == [2, 200, 4]), "a strided texture")

    call test_formulas_square(x, y(:7), stat=stat, errmsg=message)
    call check(stat == tenon_error_argument .and. index(message, "'x' has 3000 elements and 'y' 7") > 0, message)
    call test_formulas_look_chosen([0], y(:1), table, none, stat=stat, errmsg=message)
    call check(index(message, "'fixed' has 200 entries, but the spec says 100") > 0, message)
  end subroutine sections

  subroutine shapes_of_arguments()
    type(wide) :: w(2)
    type(pair) :: unset(2)
    real(real32) :: m(3, 2, 2)
    integer(int64) :: sums(2, 2)
    logical(c_bool) :: same(2)
    type(odd) :: bytes(2)

    w%first = [10, 20]
    m = 1
    bytes = odd([0_int8, 0_int8, 3_int8])
    call test_formulas_shapes(100_int32, bytes, w, m, sums, [.false., .true.], same, [1.0_real64, 4.0_real64], unset)
    call check(all(w%last == [113, 123]) .and. all(same .eqv. [.false., .true.]), "values, structs and logicals")
    call check(all(sums == reshape([2, 8, 3, 9], [2, 2])), "index counts from 0 in either language")
    call test_formulas_shapes(0_int32, bytes, w, m, sums, [.false., .true.], same, [1.0_real64], unset, stat=stat, errmsg=message)
    call check(index(message, "'scale' has 1 entries, but the spec says 2") > 0, message)
  end subroutine shapes_of_arguments
end program formulas
