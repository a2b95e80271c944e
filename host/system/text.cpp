#include "host/system/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/system/machine.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

std::size_t edit_distance(const std::string& first, const std::string& second) {
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : first) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t swapped = diagonal + (letter == second[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, swapped}));
    }
  }
  return row.back();
}

std::string enclosed(const std::string& text, char quote, std::string_view inner_quote) {
  std::string result(1, quote);
  for (const char& letter : text) {
    result += letter == quote ? inner_quote : std::string_view(&letter, 1);
  }
  return result + quote;
}

// The bytes of the UTF-8 letter that opens `text`, or 0 if it is none or is a control character.
std::size_t letter_size(std::string_view text) {
  const auto byte = [&](std::size_t i) {
    return static_cast<unsigned char>(i < text.size() ? text[i] : 0);
  };
  if (byte(0) < 0x80) return byte(0) >= ' ' && byte(0) <= '~' ? 1 : 0;
  if (byte(0) < 0xC2 || byte(0) > 0xF4 || (byte(0) == 0xC2 && byte(1) < 0xA0)) return 0;
  const auto size = static_cast<std::size_t>(std::countl_one(byte(0)));
  for (std::size_t i = 1; i < size; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return size;
}

std::string escaped(std::string_view text, bool keeps_lines) {
  std::string shown;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t size = keeps_lines && text[at] == '\n' ? 1 : letter_size(text.substr(at));
    if (size == 0) {
      shown += fmt::format("{}\\x{:02x}", text.substr(copied, at - copied), text[at] & 0xFF);
      copied = ++at;
    }
    at += size;
  }
  return shown.append(text.substr(copied));
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, false); }
std::string printable_lines(std::string_view text) { return escaped(text, true); }

std::size_t count_letters(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string plain_name(std::string name) {
  for (char& letter : name) {
    letter =
        letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return name;
}

std::string suggestion(const std::string& typed, const std::vector<std::string>& names) {
  constexpr std::size_t kFarthest = 2;
  std::size_t nearest = kFarthest + 2;
  std::string best;
  for (const std::string& name : names) {
    std::size_t distance = edit_distance(typed, name);
    if (distance > kFarthest || distance >= name.size()) {
      const bool overlaps =
          typed.size() > 3 && (name.starts_with(typed) || typed.starts_with(name));
      if (!overlaps) continue;
      distance = kFarthest + 1;  // such as batch-size for batch
    }
    if (distance >= nearest) continue;
    nearest = distance;
    best = name;
  }
  return best.empty() ? "" : "; did you mean '" + best + "'?";
}

std::string shell_word(const std::string& text) {
  const bool safe = !text.empty() && std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-./=,:+@").find(static_cast<char>(c)) != std::string_view::npos;
  });
  return safe ? text : enclosed(text, '\'', "'\\''");
}

std::string counted(std::int64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string bytes_text(double bytes) {
  constexpr std::array kUnits{"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, kUnits.at(unit));
}

std::string duration_text(double seconds) {
  if (seconds < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
  const std::int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string table_text(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], count_letters(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - count_letters(row[i]), ' ');
      text += i == 0 ? row[i] + gap : "  " + gap + row[i];
    }
    text += '\n';
  }
  return text;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != &cells.front()) line += ',';
    line += cell.find_first_of(",\"\r\n") == std::string::npos ? cell : enclosed(cell, '"', "\"\"");
  }
  return line + '\n';
}

void require_memory(const std::string& what, double bytes, std::int64_t free_bytes,
                    const std::string& advice) {
  const auto room = static_cast<double>(free_bytes);
  if (bytes <= room) return;
  throw InputError(fmt::format("{} needs {} of memory, and {} is free{}", what, bytes_text(bytes),
                               bytes_text(room), advice.empty() ? "" : "; " + advice));
}

void require_room(double bytes, const std::string& what) {
  constexpr double kNotWorthAsking = 1e7;
  if (bytes > kNotWorthAsking) require_memory(what, bytes, free_host_memory());
}

void check_format_version(std::int64_t found, std::int64_t newest, const std::string& source) {
  if (found > newest) {
    throw InputError(fmt::format(
        "{} has format version {}, from a newer winding; this one reads up to version {}", source,
        found, newest));
  }
  if (found < 1) throw InputError(fmt::format("{} has no valid format version", source));
}

}  // namespace winding
