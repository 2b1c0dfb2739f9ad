// What a launcher such as mpirun has done to this process, as its environment tells.
#pragma once

namespace cli {

struct Launch {
  int least_size = 1;  ///< It started at least so many processes.
  bool alone = true;   ///< No launcher is known, or it started just one. Some do not say, and only MPI can then tell.
};

Launch find_launch();

/// Unless it is told otherwise, Open MPI confines each of one or two ranks to a single core. This gives such a process
/// all the launcher's cores. Call it before any thread is started.
void undo_default_binding();

}  // namespace cli
