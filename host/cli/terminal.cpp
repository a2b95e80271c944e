#include "host/cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "host/system/text.hpp"
#include "winding/commands.hpp"

namespace winding {
namespace {

bool on_terminal() {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  return terminal;
}

// In one call, so that threads do not interleave. Progress that cannot be written is dropped.
void emit(const std::string& text) {
  static_cast<void>(std::fputs(((on_terminal() ? "\r\033[K" : "") + text).c_str(), stderr));
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}

void redraw(const std::string& bar) { emit(bar.substr(0, terminal_width() - 1)); }

}  // namespace

void print_message(const std::string& line) { emit(printable(line) + "\n"); }

void print_lines(const std::string& lines) { emit(printable_lines(lines)); }

void print_progress(const Progress& progress) {
  static const auto bar = progress_bar(print_message, on_terminal() ? redraw : ShowLine());
  bar(progress);
}

}  // namespace winding
