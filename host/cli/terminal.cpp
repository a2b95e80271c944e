#include "host/cli/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "host/system/stopwatch.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

constexpr double kBarInterval = 0.1;  // seconds
constexpr double kFirstPlainLine = 10;
constexpr double kLongestSilence = 600;
constexpr std::size_t kBarWidth = 12;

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

// One task, from its first report on.
class Bar {
 public:
  explicit Bar(const Progress& first) : task_(first.task), start_(first.done) {}

  [[nodiscard]] const std::string& task() const { return task_; }

  void show(const Progress& now) {
    const double seconds = watch_.seconds();
    if (now.finished) {
      return print_message(fmt::format("{}: done in {}, {}, {}", task_, duration_text(seconds),
                                       rate_text(now), now.detail));
    }
    if (seconds < next_show_ || now.done <= start_) return;
    const double share = now.done / now.total;
    const double left = seconds * (now.total - now.done) / (now.done - start_);
    const std::string status = fmt::format("{:.0f}%, {} left, {}, {}", 100 * share,
                                           duration_text(left), rate_text(now), now.detail);
    if (!on_terminal()) {
      next_show_ = seconds + std::min(seconds, kLongestSilence);
      return print_message(task_ + ": " + status);
    }
    const std::string bar(static_cast<std::size_t>(share * kBarWidth), '#');
    emit(fmt::format("{} [{:<{}}] {}", task_, bar, kBarWidth, status)
             .substr(0, terminal_width() - 1));
    next_show_ = seconds + kBarInterval;
  }

 private:
  [[nodiscard]] std::string rate_text(const Progress& now) const {
    const double rate = (now.done - start_) / watch_.seconds();
    if (rate >= 1e6) return fmt::format("{:.2f}M {}/s", rate / 1e6, now.unit);
    if (rate >= 1e4) return fmt::format("{:.0f}k {}/s", rate / 1e3, now.unit);
    return fmt::format("{:.{}f} {}/s", rate, rate < 10 ? 2 : 0, now.unit);
  }

  std::string task_;
  double start_;
  Stopwatch watch_;
  double next_show_ = on_terminal() ? 0 : kFirstPlainLine;  // seconds
};

}  // namespace

void print_message(const std::string& line) { emit(printable(line) + "\n"); }

void print_lines(const std::string& lines) { emit(printable_lines(lines)); }

void print_progress(const Progress& progress) {
  static std::optional<Bar> bar;
  if (!bar || bar->task() != progress.task) bar.emplace(progress);
  bar->show(progress);
  if (progress.finished) bar.reset();
}

}  // namespace winding
