! All shortest paths of a graph by Floyd's method, through mpi_f08. The ranks hold the distance
! table by columns, and each step broadcasts one column. The graph is a one-way ring, whose
! distances are known.
! usage: shortest_paths [VERTICES_PER_RANK]
program shortest_paths
  use mpi_f08
  implicit none
  integer, parameter :: root = 0, unreachable = 10**9
  integer, allocatable :: distance(:, :), to_via(:)
  integer :: rank, ranks, held, vertices, first, via, column, wrong, all_wrong

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  held = vertices_per_rank()
  vertices = held * ranks
  first = held * rank
  allocate (distance(0:vertices - 1, first:first + held - 1), to_via(0:vertices - 1))
  do column = first, first + held - 1
    distance(:, column) = merge(around_ring(column), unreachable, around_ring(column) <= 1)
  end do

  do via = 0, vertices - 1
    if (via / held == rank) to_via = distance(:, via)
    call MPI_Bcast(to_via, vertices, MPI_INTEGER, via / held, MPI_COMM_WORLD)
    do column = first, first + held - 1
      distance(:, column) = min(distance(:, column), to_via + distance(via, column))
    end do
  end do

  wrong = 0
  do column = first, first + held - 1
    wrong = wrong + count(distance(:, column) /= around_ring(column))
  end do
  call MPI_Reduce(wrong, all_wrong, 1, MPI_INTEGER, MPI_SUM, root, MPI_COMM_WORLD)
  if (rank == root) print '(3a, i0, a)', 'shortest paths: ', &
    merge('right', 'WRONG', all_wrong == 0), ' (', all_wrong, ' distances differ)'
  call MPI_Finalize()
  if (wrong > 0) error stop 1

contains

  ! The steps from each vertex to the goal.
  function around_ring(goal) result(steps)
    integer, intent(in) :: goal
    integer :: steps(vertices), start
    steps = [(modulo(goal - start, vertices), start = 0, vertices - 1)]
  end function

  integer function vertices_per_rank() result(number)
    character(32) :: word
    integer :: failure
    number = 400
    if (command_argument_count() == 0) return
    call get_command_argument(1, word)
    read (word, *, iostat=failure) number
    if (failure /= 0 .or. number < 1) error stop 'the argument must be a positive number'
  end function

end program
