#include "host/lattice/streaming.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "host/lattice/fields.hpp"
#include "host/system/context.hpp"
#include "host/system/profile_range.hpp"
#include "host/system/text.hpp"
#include "host/system/threads.hpp"

namespace winding {

std::deque<Verdict> read_verdicts(FieldReader& reader, const FieldWorkers& workers) {
  const ProfileRange range("charge");
  const InputFile first = reader.files().front();
  require_room(static_cast<double>(first.fields.count) * sizeof(Verdict),
               "a verdict for each field of " + first.place);
  // A thread holds a field up to four times over, so very large fields get fewer threads.
  constexpr std::int64_t kWorkingBytes = 1 << 28;
  const std::int64_t threads =
      std::clamp<std::int64_t>(kWorkingBytes / (std::int64_t{16} * first.fields.lattice().size()),
                               1, workers.reading_threads);

  std::deque<Verdict> all;
  std::mutex mutex;
  std::atomic<bool> failed = false;
  const std::thread::id caller = std::this_thread::get_id();
  const auto work = [&] {
    try {
      const auto alone = workers.make(1);
      const auto shared = workers.threads > 1 ? workers.make(workers.threads) : nullptr;
      BatchVerdicts batch_verdicts;
      for (FieldBatch batch; !failed && reader.next(batch, workers.batch_bytes);) {
        if (std::this_thread::get_id() == caller) stop_if_asked();
        const Lattice lattice = batch.fields.lattice();
        FieldProcessor& processor = shared && lattice.sites() >= kLargeField ? *shared : *alone;
        std::vector<Verdict> verdicts =
            batch_verdicts.of(processor, lattice, batch.values, batch.fields.guesses());
        for (const auto [field, site] : batch.gaps) {
          if (verdicts[field].doubt == Doubt::not_finite) continue;
          verdicts[field].doubt = Doubt::small_amplitude;
          verdicts[field].place_at(site, lattice);
        }
        const std::lock_guard lock(mutex);
        all.resize(std::max(all.size(), static_cast<std::size_t>(batch.first) + verdicts.size()));
        std::copy(verdicts.begin(), verdicts.end(), all.begin() + batch.first);
      }
    } catch (...) {
      failed = true;
      throw;
    }
  };
  on_threads(threads, work);
  return all;
}

}  // namespace winding
