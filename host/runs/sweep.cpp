#include "host/runs/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <set>

#include "host/methods/method.hpp"
#include "host/report/page.hpp"
#include "host/runs/engine_setup.hpp"
#include "host/runs/runs.hpp"
#include "host/runs/shared_launch.hpp"
#include "host/runs/worker_pools.hpp"
#include "host/sources/user_data.hpp"
#include "host/system/held_folder.hpp"
#include "host/system/machine.hpp"

namespace winding {
namespace {

using Members = std::vector<const SweepMember*>;

constexpr std::string_view kSharingEngine = "fused";

// The members that ask for one engine, and the threads that work through them.
class Batch {
 public:
  Batch(const Sweep& sweep, Members members)
      : sweep_(sweep), members_(std::move(members)), shares_done_(members_.size()) {}

  void run(const std::vector<WorkerPool>& pools) {
    std::deque<SharedLaunch> launches;
    std::deque<SharedLaunch::Seat> seats;
    std::vector<const WorkerPool*> pool_of;
    for (const WorkerPool& pool : pools) {
      launches.emplace_back(pool.workers);
      for (int number = 0; number < pool.workers; ++number) {
        seats.emplace_back(launches.back(), number);
        pool_of.push_back(&pool);
      }
    }
    show(0, 0);
    std::vector<std::future<void>> workers;
    workers.reserve(seats.size());
    try {
      for (SharedLaunch::Seat& seat : seats) {
        workers.push_back(std::async(std::launch::async, &Batch::work, this,
                                     std::cref(*pool_of[workers.size()]), std::ref(seat)));
      }
    } catch (const std::system_error&) {  // under a limit on threads, those that started do it all
      if (workers.empty()) throw;
      while (seats.size() > workers.size()) seats.pop_back();
    }
    // The caller's thread asks too, since Python tells no other of Ctrl-C.
    for (std::future<void>& worker : workers) {
      while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
        should_stop();
      worker.get();
    }
    if (should_stop()) throw Interrupted("stopped");
    report_progress(progress(/*finished=*/true));
    if (refusals_.size() == sweep_.members.size()) throw InputError(refusals_.front());
  }

 private:
  void work(const WorkerPool& pool, SharedLaunch::Seat& seat) {
    context() = caller_;
    unbind_thread();
    if (!pool.shares_launches) seat.leave();
    for (std::size_t i = next_++; i < members_.size() && !should_stop(); i = next_++) {
      const SweepMember& member = *members_[i];
      Settings settings = member.settings;
      if (!sweep_.sweeps("device")) settings.device = pool.device;
      if (!sweep_.sweeps("threads")) settings.threads = pool.threads_each;
      const auto run_steps = [&](Engine& engine, Trainer& trainer, std::int64_t steps) {
        if (engine.name() != kSharingEngine || settings.device != pool.device) seat.leave();
        return seat.run(engine, trainer, steps);
      };
      const auto on_progress = [&](const Progress& now) {
        if (now.task == main_phase(settings) && now.total > 0) show(i, now.done / now.total);
      };
      attempt(member, settings, {.in_sweep = true, .run_steps = run_steps},
              {.on_progress = on_progress, .should_stop = [this] { return should_stop(); }});
      show(i, 1);
    }
    seat.leave();
  }

  void attempt(SweepMember member, const Settings& settings, const RunHooks& hooks,
               const Callbacks& callbacks) {
    std::optional<HeldFolder> held;
    try {
      const CallScope scope(callbacks);
      make_folder(member.folder.path);
      member.folder.path = held.emplace(member.folder.path).path();
      if (!member.folder.holds_a_run()) {
        start_run(member.folder, settings, false, hooks);
        return;
      }
      Assignments changes = assignments_of(settings);
      std::erase_if(changes, [](const Assignment& one) {
        return one.field->group != group::machine && one.field->name != "data";
      });
      resume_run(member.folder, changes, hooks);
    } catch (const Interrupted&) {
      return;  // run() reports it, once
    } catch (const FolderInUse& error) {
      say(error.what());
    } catch (const InputError& error) {
      note_failure(member, error.what());
      const std::lock_guard lock(mutex_);
      refusals_.emplace_back(with_folder_names(error.what()));
    } catch (const std::bad_alloc&) {
      note_failure(member, "out of memory");
    } catch (const std::exception& error) {
      note_failure(member, error.what());
    }
  }

  static void note_failure(const SweepMember& member, const std::string& message) {
    const std::string cause = with_folder_names(message);
    say(member.name + " failed: " + cause);
    try {
      member.write_failure(cause);
    } catch (const std::exception& error) {
      say(error.what());
    }
  }

  // One yes stops every member.
  bool should_stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = stopped_ || (caller_.callbacks.should_stop && caller_.callbacks.should_stop());
    return stopped_;
  }

  void show(std::size_t member, double share) {
    const std::lock_guard lock(mutex_);
    done_ += share - std::exchange(shares_done_[member], share);
    if (caller_.callbacks.on_progress) caller_.callbacks.on_progress(progress(false));
  }

  [[nodiscard]] Progress progress(bool finished) const {
    return {"sweep",
            "runs",
            done_,
            static_cast<double>(members_.size()),
            fmt::format("{} of {} begun", std::min(next_.load(), members_.size()), members_.size()),
            finished};
  }

  const Sweep& sweep_;
  Members members_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  bool stopped_ = false;
  std::vector<double> shares_done_;
  double done_ = 0;                    // their sum
  std::vector<std::string> refusals_;  // of bad input; one from every member is the sweep's own
  Context caller_ = context();
};

std::vector<int> devices_for(const Sweep& sweep, const Settings& settings, const Rank& rank) {
  std::vector<int> devices;
  if (!sweep.sets("device")) {
    for (const GpuInfo& gpu : list_gpus()) devices.push_back(gpu.device);
  }
  if (devices.empty()) return {settings.device};
  if (rank.size == 1) return devices;
  return {devices[static_cast<std::size_t>(rank.local_rank) % devices.size()]};
}

// Each member's settings with the facts of its --data, which take a reading of the whole file.
using Planned = std::map<std::string, Settings>;  // by name

Workload workload_of(const Planned& planned, const Members& members, const Rank& rank) {
  Workload work{.members = static_cast<int>(members.size()),
                .threads = members.front()->settings.threads,
                .free_host_bytes = free_host_memory() / rank.local_size};
  for (const SweepMember* member : members) {
    const Demands demands = method_for(member->settings).demands(planned.at(member->name));
    work.data_bytes = std::max(work.data_bytes, demands.data_bytes);
    work.model_bytes = std::max(work.model_bytes, demands.model_bytes());
  }
  return work;
}

std::vector<WorkerPool> pools_for(const Sweep& sweep, const Planned& planned,
                                  const Members& members, const Rank& rank) {
  const Workload work = workload_of(planned, members, rank);
  Settings first = planned.at(members.front()->name);
  const std::vector<int> devices = devices_for(sweep, first, rank);
  first.device = devices.front();
  try {
    const std::string engine = [&] {
      const CallScope quiet({});
      return engine_for(first, method_for(first).demands(first))->name();
    }();
    std::vector<WorkerPool> pools{cpu_pool(work)};
    if (runs_on_gpu(engine)) {
      std::vector<GpuRoom> gpus;
      gpus.reserve(devices.size());
      for (const int device : devices) {
        gpus.push_back({device, make_engine(engine, {1, device})->free_memory()});
      }
      pools = gpu_pools(work, gpus, engine == kSharingEngine);
    }
    for (const WorkerPool& pool : pools) {
      say(fmt::format("engine: {}, {} at a time on {}", engine, pool.workers,
                      runs_on_gpu(engine) ? fmt::format("GPU {}", pool.device) : cpu_name()));
    }
    return pools;
  } catch (const std::runtime_error&) {  // each member that this concerns will report it
    return {{.device = first.device, .threads_each = work.threads}};
  }
}

[[noreturn]] void refuse_mixing(const fs::path& folder, const std::string& holding) {
  throw InputError(fmt::format(
      "{} holds {}; for a new sweep, give `winding sweep` another --out, or --force to start anew",
      folder.string(), holding));
}

std::vector<std::string> swept_names(const Sweep& sweep) {
  std::vector<std::string> names;
  for (const Assignments& list : sweep.file.lists) names.push_back(list.front().field->name);
  return names;
}

// Other lists give every member another name, so no member would notice.
void check_same_lists(const Sweep& sweep) {
  const fs::path config = Sweep::config_in(sweep.path);
  if (!fs::exists(config)) return;
  const Sweep stored = read_sweep(config, sweep.path);
  const auto has_begun = [](const SweepMember& member) { return member.folder.holds_a_run(); };
  if (swept_names(stored) != swept_names(sweep) &&
      std::any_of(stored.members.begin(), stored.members.end(), has_begun)) {
    refuse_mixing(sweep.path,
                  fmt::format("a sweep over [{}], not [{}]", fmt::join(swept_names(stored), ", "),
                              fmt::join(swept_names(sweep), ", ")));
  }
}

void check_same_run(const SweepMember& member, const std::optional<DataFacts>& data) {
  if (const auto difference = member.mismatch()) {
    refuse_mixing(member.folder.path, "a run with " + *difference);
  }
  if (!data) return;
  const std::string checksum = member.folder.read_data_checksum();
  if (!checksum.empty() && checksum != data->checksum) {
    refuse_mixing(member.folder.path,
                  "a run on " + member.settings.data + ", which has changed since");
  }
}

// One member's input may be another's output, so they are checked together.
void check_files(const Sweep& sweep, bool force, Paths inputs) {
  Paths outputs = joined(sweep.files(), RunFolder{sweep.path}.report_outputs());
  std::set<std::pair<std::string, std::string>> listed;
  Members written;
  for (const SweepMember& member : sweep.members) {
    const Settings& settings = member.settings;
    if (listed.emplace(settings.data, settings.init).second) {
      inputs = joined(std::move(inputs), inputs_of(settings));
    }
    if (!force && member.finished()) continue;
    written.push_back(&member);
    outputs = joined(std::move(outputs), member.folder.outputs());
  }
  spare_inputs(inputs, outputs);
  std::ranges::for_each(sweep.files(), refuse_foreign);
  for (const SweepMember* member : written) refuse_foreign_files(member->folder, /*begun=*/false);
}

Planned check_before_writing(const Sweep& sweep, bool force, const Paths& sources) {
  if (fs::exists(sweep.path) && !fs::is_directory(sweep.path)) {
    throw InputError(sweep.path.string() + " exists and is not a folder");
  }
  if (is_own(RunFolder{sweep.path}.metrics())) {
    throw InputError(sweep.path.string() +
                     " holds a single run; a sweep needs a folder of its own");
  }
  check_files(sweep, force, sources);
  if (!force && std::ranges::any_of(sweep.files(), is_own) &&
      !fs::exists(Sweep::config_in(sweep.path))) {
    throw InputError(sweep.path.string() +
                     " holds an earlier summary; add --force to overwrite it");
  }
  if (!force) check_same_lists(sweep);
  Planned planned;
  for (const SweepMember& member : sweep.members) {
    require_storable(member.settings);
    if (!force && member.folder.holds_a_run()) require_data(member.settings);
    const Settings& settings = planned[member.name] = with_data_facts(member.settings);
    method_for(settings).demands(settings);
    if (!force) check_same_run(member, settings.data_facts);
  }
  return planned;
}

// Returns how many members it tried.
int run_members(const Sweep& sweep, const Planned& planned, const Rank& rank, bool force) {
  const FolderLock lock(sweep.path, fmt::format(".lock-{}", rank.rank));
  write_file(Sweep::config_in(sweep.path), to_toml(sweep.file, sweep.path));

  std::map<std::string, Members> by_engine;
  int count = 0;
  for (auto i = static_cast<std::size_t>(rank.rank); i < sweep.members.size();
       i += static_cast<std::size_t>(rank.size)) {
    const SweepMember& member = sweep.members[i];
    if (force && member.folder.holds_a_run()) {
      in_folder(member.folder.path, [](const fs::path& path) {
        const FolderLock member_lock(path);
        remove_run({path});
      });
    }
    remove_if_own(member.failure_file());
    if (member.finished()) continue;
    by_engine[member.settings.engine].push_back(&member);
    ++count;
  }
  say(fmt::format("sweep: {} runs; {} to do{}", sweep.members.size(), count,
                  rank.size > 1 ? fmt::format(" on rank {} of {}", rank.rank, rank.size) : ""));
  if (count > 0) {
    for (const fs::path& stale : {sweep.table(), sweep.csv()}) remove_if_own(stale);
    remove_page(sweep.path);
  }
  try {
    for (const auto& [engine, members] : by_engine) {
      Batch(sweep, members).run(pools_for(sweep, planned, members, rank));
    }
  } catch (const Interrupted& stop) {
    throw Interrupted(stop.what() + (", and saved; to carry on: " +
                                     RunFolder{sweep.path}.command_line("resume")));
  }
  return count;
}

}  // namespace

SweepOutcome run_sweep(const Sweep& sweep, const Rank& rank, bool force, const Paths& sources) {
  const Planned planned = check_before_writing(sweep, force, sources);
  make_folder(sweep.path);
  return in_folder(sweep.path, [&](const fs::path& path) {
    const Sweep held = sweep.at(path);
    SweepOutcome outcome{run_members(held, planned, rank, force), report_sweep(held)};
    if (const auto& reason = outcome.report.not_drawn) {
      say(*reason + "; to draw the figures later: " + RunFolder{path}.command_line("report"));
    }
    return outcome;
  });
}

}  // namespace winding
