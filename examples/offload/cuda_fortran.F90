! Sorts CUDA Fortran device and managed arrays. Compile it, and the modules, as CUDA Fortran.
program with_cuda_fortran
  use sample
  implicit none
  integer, parameter :: n = 200000
  type(part), allocatable :: parts(:)
  type(part), allocatable, device :: on_device(:)
  integer, allocatable, managed :: order(:)
  type(tenon_context) :: ctx
  integer :: i

  allocate (parts(n), on_device(n), order(n))
  parts%loc = [(n + 1 - i, i=1, n)]
  parts%tag = [(i, i=1, n)]
  on_device = parts

  call tenon_context_create(ctx)
  call tenon_context_set_stream(ctx, 0) ! or one from cudaStreamCreate
  call sample_order_by_loc(on_device, order, ctx=ctx)
  call sample_sort_by_loc(on_device, ctx=ctx)
  call tenon_context_wait(ctx)
  call tenon_context_destroy(ctx)

  parts = on_device
  do i = 1, n
    if (parts(i)%loc /= i .or. parts(i)%tag /= order(i)) error stop "wrong order"
  end do
  print "(a)", "sorted device arrays"
end program with_cuda_fortran
