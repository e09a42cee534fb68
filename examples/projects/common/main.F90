program main
  use dsmc
  implicit none
  type(part) :: parts(4)
  type(tenon_context) :: ctx
  integer :: starts(4)

  parts%loc = [3, 1, 3, 2]
  parts%tag = [1, 2, 3, 4]
  call tenon_context_create(ctx)
  call dsmc_bin_by_loc(parts, starts, ctx=ctx) ! cell c is parts(starts(c):starts(c+1)-1)
  call tenon_context_destroy(ctx)
  if (any(parts%tag /= [2, 4, 1, 3]) .or. any(starts /= [1, 2, 3, 5])) error stop "wrong order"
  print "(a, i0, a)", "Fortran sorted records of ", storage_size(parts) / 8, " bytes"
end program main
