! Bins particles that OpenACC keeps on the GPU, on OpenACC's own stream.
program with_openacc
  use, intrinsic :: iso_c_binding, only: c_int, c_ptr
  use sample
  implicit none
  integer, parameter :: n = 200000, cells = 1000, queue = 1
  type(part), pointer :: parts(:) ! gfortran's host_data takes pointers and dummies, not allocatables
  integer, pointer :: starts(:)
  type(tenon_context) :: ctx
  integer :: i, misplaced
  interface
    type(c_ptr) function acc_get_cuda_stream(async) bind(C, name="acc_get_cuda_stream")
      import :: c_int, c_ptr
      implicit none
      integer(c_int), value :: async
    end function acc_get_cuda_stream
  end interface

  allocate (parts(n), starts(cells + 1))
  call tenon_context_create(ctx)
  misplaced = 0
  !$acc data create(parts, starts) copy(misplaced)
  !$acc parallel loop async(queue)
  do i = 1, n
    parts(i)%loc = 1 + mod(7 * i, cells)
  end do

  call tenon_context_set_stream(ctx, acc_get_cuda_stream(queue))
  !$acc host_data use_device(parts, starts)
  call sample_bin_by_loc(parts, starts, ctx=ctx)
  !$acc end host_data

  !$acc parallel loop async(queue) reduction(+:misplaced)
  do i = 1, n
    if (i < starts(parts(i)%loc) .or. i >= starts(parts(i)%loc + 1)) misplaced = misplaced + 1
  end do
  call tenon_context_wait(ctx)
  !$acc wait(queue)
  !$acc end data
  call tenon_context_destroy(ctx)
  deallocate (parts, starts)
  if (misplaced /= 0) error stop "a particle is outside its cell"
  print "(a)", "binned under OpenACC"
end program with_openacc
