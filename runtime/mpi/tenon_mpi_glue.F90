! What the generated Fortran of STEM_mpi calls. Not for programs.

! The MPI standard fixes this declaration, and equal bind(C) declarations are one type. So Tenon takes
! mpi_f08's communicators without that module, which only the compiler that built it can read.
module tenon_mpi_comm
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private

  type, bind(C), public :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type MPI_Comm
end module tenon_mpi_comm

! tenon_glue, but with a collective tenon_invoke.
module tenon_mpi_glue
  use, intrinsic :: iso_c_binding, only: c_char, c_funptr, c_int, c_int32_t, c_ptr
  use tenon_glue, invoke_alone => tenon_invoke
  use tenon_mpi_comm, only: tenon_comm => MPI_Comm
  implicit none
  public
  private :: c_char, c_funptr, c_int, c_int32_t, c_ptr, invoke_alone

contains

  subroutine tenon_invoke(operation, signature, key, arguments, ctx, stat, errmsg)
    type(c_funptr), value :: operation
    character(*), intent(in) :: signature
    type(c_ptr), value :: key
    type(tenon_argument), intent(in), contiguous, target :: arguments(:)
    type(tenon_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: handle
    interface
      integer(c_int) function c_run(ctx, operation, signature, key, count, arguments) bind(C, name="tenon_mpi_run_fortran")
        import :: c_char, c_funptr, c_int, c_int32_t, c_ptr, tenon_argument
        implicit none
        type(c_ptr), value :: ctx, key
        type(c_funptr), value :: operation
        character(kind=c_char), intent(in) :: signature(*)
        integer(c_int32_t), value :: count
        type(tenon_argument), intent(in), target :: arguments(count) ! target: C writes through their addresses
      end function c_run

      type(c_ptr) function c_plain() bind(C, name="tenon_plain")
        import :: c_ptr
        implicit none
      end function c_plain
    end interface

    handle = c_plain()
    if (present(ctx)) handle = ctx%handle
    call tenon_finish(c_run(handle, operation, signature, key, size(arguments, kind=c_int32_t), arguments), stat, errmsg)
  end subroutine tenon_invoke
end module tenon_mpi_glue
