#include "host/io/table/cells.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::array<std::string_view, 7> kSpreadsheetErrors{"#N/A",  "#DIV/0!", "#VALUE!", "#NUM!",
                                                             "#REF!", "#NAME?",  "#NULL!"};

std::string from_utf16(std::string_view bytes, const std::string& source) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"),
                                                          iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = const_cast<char*>(bytes.data());  // iconv does not write there
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (in_left > 0) throw InputError(source + " starts as UTF-16 text, and is damaged");
  text.resize(text.size() - out_left);
  return text;
}

// Makes "1.234,5" and "1,234.5" plain. Marks that do not stand between thousands stay, and so the
// cell is no number.
void drop_thousands_marks(std::string& text) {
  const std::size_t decimal = text.find_last_of(".,");
  if (decimal == kNowhere) return;
  const char other = text[decimal] == '.' ? ',' : '.';
  for (std::size_t at = decimal; at > 4 && text[at - 4] == other; at -= 4) text.erase(at - 4, 1);
}

}  // namespace

TableText::TableText(const fs::path& path) : source_(path.string()) {
  constexpr double kLargestTable = 2e9;  // bytes
  std::error_code error;
  const std::size_t size = fs::file_size(path, error);
  const auto bytes = static_cast<double>(size);
  if (error) fail_to_read(path, error.value());
  if (size == 0) return;
  if (bytes > kLargestTable) {
    throw InputError(fmt::format("{} is {}, past the limit of {} for a table; save it as .npy",
                                 source_, bytes_text(bytes), bytes_text(kLargestTable)));
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(path, errno);
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  close(descriptor);
  if (mapped == MAP_FAILED) fail_to_read(path, cause);
  storage_ = std::shared_ptr<void>(mapped, [size](void* start) { munmap(start, size); });
  text_ = {static_cast<const char*>(mapped), size};

  const auto hold = [this](std::string text) -> std::string& {
    const auto held = std::make_shared<std::string>(std::move(text));
    storage_ = held;
    text_ = *held;
    return *held;
  };
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    require_room(1.5 * bytes, source_);
    hold(from_utf16(text_, source_));
  }
  constexpr std::size_t kGlance = 1 << 16;
  if (text_.substr(0, kGlance).find('\0') != kNowhere) {
    throw InputError(source_ +
                     " is neither a text table nor a NumPy or OVF file; load it with its own "
                     "program's library, or numpy.fromfile, and save the array with numpy.save");
  }
  if (text_.starts_with("\uFEFF")) text_.remove_prefix(3);
  if (text_.ends_with('\x1A')) text_.remove_suffix(1);  // DOS's end of file
  const std::string_view body = text_.substr(0, text_.find_last_not_of("\r\n"));
  if (body.find('\n') == kNowhere && body.find('\r') != kNowhere) {  // as old Macs end lines
    require_room(bytes, source_);
    std::ranges::replace(hold(std::string(text_)), '\r', '\n');
  }
}

std::int64_t TableText::line_of(std::string_view part) const {
  return std::count(text_.data(), part.data(), '\n') + 1;
}

void TableText::refuse(std::string_view part, const std::string& fault) const {
  throw InputError(
      fmt::format("{}, line {}: {} {}", source_, line_of(part), quoted_text(part), fault));
}

bool is_comment(std::string_view line) {
  if (!line.starts_with('#')) {
    return line[0] == '%' || line[0] == '!' || line.starts_with("//") || line.starts_with("```");
  }
  return std::ranges::none_of(kSpreadsheetErrors,
                              [&](std::string_view error) { return line.starts_with(error); });
}

std::string_view take_line(std::string_view& text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const char* start = line.begin();
    while (start != line.end() && (is_blank(*start) || *start == ',' || *start == ';')) ++start;
    if (start == line.end()) continue;
    if (is_comment({start, line.end()})) return {start, line.end()};
    // No comment starts within quotes, or at the end of a name such as "Point #".
    const std::size_t mark = line.find('#', 1);
    const bool ends_in_comment = mark != kNowhere && is_blank(line[mark - 1]) &&
                                 is_comment(line.substr(mark)) &&
                                 line.find_first_of(",;\t", mark) != mark + 1 &&
                                 std::count(line.begin(), line.begin() + mark, '"') % 2 == 0;
    return ends_in_comment ? line.substr(0, mark) : line;
  }
  return {};
}

Cells cells_of(std::string_view line, char delimiter) {
  if (delimiter == ' ') line = trimmed(line);
  const char* at = line.begin();
  Cells cells{take_cell(at, line.end(), delimiter)};
  while (at != line.end()) cells.push_back(take_cell(++at, line.end(), delimiter));
  return cells;
}

Cells filled_cells(std::string_view line, char delimiter) {
  Cells cells = cells_of(line, delimiter);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> number_in(std::string_view cell) {
  constexpr std::size_t kLongestNumber = 400;
  double value = 0;
  const auto [stop, error] = std::from_chars(cell.begin(), cell.end(), value);
  if (error == std::errc{} && stop == cell.end()) return value;
  if (cell.size() > kLongestNumber || cell.ends_with(',')) return std::nullopt;

  std::string text(cell);
  if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; })) {
    for (const char* space : {"\u00A0", "\u202F", "\uFEFF"}) replace_all(text, space, "");
    replace_all(text, "−", "-");
  }
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text.back())) == 0) {
    for (const std::string_view missing : {"", "NA", "N/A", "n/a", "null", "NULL", "None"}) {
      if (text == missing) return NAN;
    }
    if (std::ranges::count(kSpreadsheetErrors, text) > 0) return NAN;
  }
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.erase(0, 1);
  drop_thousands_marks(text);
  for (char& c : text) c = c == ',' ? '.' : c == 'D' || c == 'd' ? 'e' : c;
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  if (result.ptr != end) return std::nullopt;
  return result.ec == std::errc{} ? value : std::strtod(text.c_str(), nullptr);  // 0 or infinity
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return "'" + shown + (text.size() > kLongest ? "...'" : "'");
}

std::string squeezed(std::string_view text) {
  std::string word = plain_name(std::string(text));
  std::erase_if(word, [](char c) { return is_blank(c) || c == '\n'; });
  return word;
}

void replace_all(std::string& text, std::string_view old, std::string_view with) {
  for (auto at = text.find(old); at != kNowhere; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
}

}  // namespace winding
