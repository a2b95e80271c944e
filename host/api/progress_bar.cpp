// Progress as lines of text, with the rate and the time that is left.
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "host/system/stopwatch.hpp"
#include "host/system/text.hpp"
#include "winding/commands.hpp"

namespace winding {
namespace {

constexpr double kBarInterval = 0.1;  // seconds
constexpr double kFirstPlainLine = 10;
constexpr double kLongestSilence = 600;
constexpr std::size_t kBarWidth = 12;

// One task, from its first report on.
class Bar {
 public:
  Bar(const Progress& first, ShowLine print, ShowLine redraw)
      : task_(first.task),
        start_(first.done),
        print_(std::move(print)),
        redraw_(std::move(redraw)) {}

  [[nodiscard]] const std::string& task() const { return task_; }

  void show(const Progress& now) {
    const double seconds = watch_.seconds();
    if (now.finished) {
      return print_(fmt::format("{}: done in {}, {}, {}", task_, duration_text(seconds),
                                rate_text(now), now.detail));
    }
    if (seconds < next_show_ || now.done <= start_) return;
    const double share = now.done / now.total;
    const double left = seconds * (now.total - now.done) / (now.done - start_);
    const std::string status = fmt::format("{:.0f}%, {} left, {}, {}", 100 * share,
                                           duration_text(left), rate_text(now), now.detail);
    if (!redraw_) {
      next_show_ = seconds + std::min(seconds, kLongestSilence);
      return print_(task_ + ": " + status);
    }
    const std::string bar(static_cast<std::size_t>(share * kBarWidth), '#');
    redraw_(fmt::format("{} [{:<{}}] {}", task_, bar, kBarWidth, status));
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
  ShowLine print_;
  ShowLine redraw_;
  Stopwatch watch_;
  double next_show_ = redraw_ ? 0 : kFirstPlainLine;  // seconds
};

}  // namespace

std::function<void(const Progress&)> progress_bar(ShowLine print, ShowLine redraw) {
  return [print = std::move(print), redraw = std::move(redraw),
          bar = std::make_shared<std::optional<Bar>>()](const Progress& progress) {
    if (!*bar || (*bar)->task() != progress.task) bar->emplace(progress, print, redraw);
    (*bar)->show(progress);
    if (progress.finished) bar->reset();
  };
}

}  // namespace winding
