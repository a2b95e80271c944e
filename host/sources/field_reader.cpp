#include "host/sources/field_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "host/lattice/processor.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

// Keeps no values.
template <typename T>
void resize_scratch(LargeVector<T>& scratch, std::size_t size) {
  if (size > scratch.capacity() && size * sizeof(T) > 2 * kHugePage) {
    scratch = LargeVector<T>();
    scratch.reserve(size);
    prefer_huge_pages(scratch.data(), size * sizeof(T));
  }
  scratch.resize(size);
}

}  // namespace

Paths files_of(const Paths& inputs) {
  Paths files;
  for (const fs::path& input : inputs) std::ranges::move(input_files(input), back_inserter(files));
  return files;
}

std::string input_summary(const std::vector<InputFile>& files) {
  std::set<std::string> nouns;
  std::set<std::string> forms;
  std::map<int, std::string> sizes;
  std::int64_t count = 0;
  for (const InputFile& file : files) {
    const FieldSet& set = file.fields;
    const Lattice lattice = set.lattice();
    const std::string noun = facts_of(set.kind).noun;
    std::string size = fmt::to_string(lattice.width);
    if (lattice.axes() > 1) size += fmt::format(" (x) by {} (y)", lattice.height);
    if (lattice.axes() > 2) size += fmt::format(" by {} (z)", lattice.depth);
    sizes[set.shape.sites()] = size;
    nouns.insert(lattice.axes() > 1 ? (set.open ? "open " : "periodic ") + noun
                 : set.open         ? "open path"
                                    : noun);
    forms.insert(set.description);
    count += set.count;
  }
  return fmt::format(
      "{} of {}{} sites{}, read as {}", counted(count, nouns.size() > 1 ? "field" : *nouns.begin()),
      sizes.size() > 1 ? sizes.begin()->second + " to " : "", sizes.rbegin()->second,
      files.size() > 1 ? fmt::format(" in {} files", files.size()) : "", fmt::join(forms, " and "));
}

void require_alike(const std::vector<InputFile>& files, const std::string& purpose) {
  const InputFile& first = files.front();
  for (const InputFile& file : files) {
    if (file.fields.lattice() == first.fields.lattice()) continue;
    throw InputError(fmt::format(
        "{} holds {}, and {} holds {}; {} needs one kind, size and boundary", first.place,
        input_summary({first}), file.place, input_summary({file}), purpose));
  }
}

FieldReader::FieldReader(const Input& input, Reading reading, Labels labels)
    : reading_(std::move(reading)), labels_(labels) {
  if (const auto* view = std::get_if<ArrayView>(&input)) {
    if (!reading_.columns.empty()) {
      throw InputError("--columns picks columns of a text table, not of an array");
    }
    start({}, numbers_of(*view));
  } else {
    const auto* one = std::get_if<fs::path>(&input);
    paths_ = one != nullptr ? input_files(*one) : files_of(std::get<Paths>(input));
    if (paths_.empty()) throw InputError("the input names no file");
    open_next_file();
  }
}

void FieldReader::open_next_file() {
  const fs::path& path = paths_[files_.size()];
  start(path, open_numbers(path, reading_));
}

void FieldReader::start(const fs::path& path, NumberArray array) {
  array_ = std::move(array);
  if (!reading_.shape.empty()) reshape(array_, reading_.shape);
  decoder_ = std::make_shared<Decoder>(array_, reading_);
  InputFile file{path, array_.place, next_, decoder_->fields()};
  require_room(16.0 * file.fields.shape.size(), "one field of " + file.place);
  if (labels_ == Labels::read && array_.labels) {
    file.labels = array_.labels();
    if (std::ssize(file.labels) != file.fields.count) {
      throw InputError(fmt::format("{} has {} fields, and {} values of charge", file.name(),
                                   file.fields.count, file.labels.size()));
    }
  }
  files_.push_back(std::move(file));
}

bool FieldReader::next(FieldBatch& batch, std::int64_t wanted_bytes) {
  std::unique_lock lock(mutex_);
  if (failed_) return false;  // another thread is throwing
  failed_ = true;
  const auto left = [this] { return files_.back().first + files_.back().fields.count - next_; };
  if (left() == 0 && files_.size() < paths_.size()) open_next_file();
  batch.first = next_;
  batch.fields = files_.back().fields;
  const std::int64_t field_bytes = batch.fields.shape.size() * std::int64_t{sizeof(float)};
  const std::int64_t count =
      std::min(std::max<std::int64_t>(wanted_bytes / field_bytes, 1), left());
  batch.fields.count = count;
  if (array_.fits_float && batch.numbers.index() != 0) batch.numbers = LargeVector<float>();
  if (!array_.fits_float && batch.numbers.index() != 1) batch.numbers = LargeVector<double>();
  const std::int64_t each = decoder_->numbers_per_field();
  const auto numbers = [&] {
    return std::visit(
        [&](auto& held) {
          resize_scratch(held, static_cast<std::size_t>(count * each));
          return NumberSpan(std::span(held));
        },
        batch.numbers);
  };
  // Large planes need no turn at the file.
  const bool is_large =
      batch.fields.lattice().axes() > 1 && batch.fields.shape.sites() >= kLargeField;
  const ReadAt read_at = is_large ? array_.read_at : nullptr;
  const std::int64_t first = (next_ - files_.back().first) * each;
  if (count > 0 && !read_at) array_.read(numbers());
  next_ += count;
  failed_ = false;
  const std::shared_ptr<Decoder> decoder = decoder_;
  lock.unlock();

  resize_scratch(batch.values, static_cast<std::size_t>(count * batch.fields.shape.size()));
  batch.gaps.clear();
  if (count == 0) return false;
  if (read_at) {
    if (count == 1 && decoder->decode_in_pieces(read_at, first, batch.values)) return true;
    read_at(first, numbers());
  }
  batch.gaps = decoder->decode(numbers(), batch.values);
  return true;
}

}  // namespace winding
