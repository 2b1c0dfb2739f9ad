// Watching the host's heap.
#pragma once

#include <cstddef>

/// All that operator new has handed out so far, on any thread.
std::size_t bytes_from_new();
