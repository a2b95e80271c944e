// SIGINT and SIGTERM as a request to stop.
#pragma once

#include <filesystem>

namespace winding {

// Call once, on the thread that calls the library. A signal then ends the program at once, and
// leaves no unfinished file.
void watch_for_signals();

// Memory that runs out where nothing may throw, as in a destructor, then ends in a message too.
void watch_memory();
// Takes no memory. Returns the exit status.
int say_out_of_memory();

// From now on the library gets a second to notice a signal and unwind. After that the program
// waits for any file that is being written, says how to carry on in `folder`, and ends.
void allow_time_to_save(const std::filesystem::path& folder);

// The signal that asked for a stop, or 0.
int stop_signal();

// 128 plus its number, as shells report it.
int stop_status();

}  // namespace winding
