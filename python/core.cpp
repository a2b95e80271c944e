// winding._core: the public C++ API, on arguments that winding/_arguments.py has made plain.
#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "winding/winding.hpp"

namespace nb = nanobind;

namespace winding {
namespace {

using Path = std::filesystem::path;

// Text may hold file names, which need not be UTF-8.
nb::str str_of(const std::string& text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

// Python ends a daemon thread that asks for the GIL during its exit, by an unwinding that would
// abort the process. Such a thread waits here instead, as it does from Python 3.14 on.
template <class Work>
void or_wait_for_exit(const Work& work) {
  try {
    work();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    or_wait_for_exit([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// Carries one call out of Python and back. It lives while the GIL is held.
class Call {
 public:
  Call() = default;
  // `watcher` is None, or one of _progress.py's.
  explicit Call(nb::handle watcher) {
    if (watcher.is_none()) return;
    if (nb::isinstance<nb::callable>(watcher)) {
      callbacks_.on_progress = [this, watcher](const Progress& now) {
        in_python([&] { watcher(Progress(now)); });
      };
      return;
    }
    const auto method = [&](const char* name) {
      return [this, watcher, name](const std::string& line) {
        in_python([&] { watcher.attr(name)(str_of(line)); });
      };
    };
    const bool redraws = nb::cast<bool>(watcher.attr("redraws"));
    callbacks_.on_message = method("print");
    callbacks_.on_progress = progress_bar(method("print"), redraws ? method("redraw") : ShowLine());
  }

  // Gives work(callbacks), without the GIL.
  template <class Work>
  auto operator()(const Work& work) {
    callbacks_.should_stop = [this] { return should_stop(); };
    try {
      auto result = [&] {
        const WithoutGil released;
        return work(callbacks_);
      }();
      if (!raised_) return result;
    } catch (const InputError& error) {
      note(PyExc_ValueError, error.what());
    } catch (const std::bad_alloc&) {
      note(PyExc_RuntimeError, "out of memory");
    } catch (const std::exception& error) {
      note(PyExc_RuntimeError, error.what());
    }
    std::rethrow_exception(raised_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  // From any thread. A callback must not throw, so an exception stops the call and is raised after.
  void in_python(const std::function<void()>& work) {
    if (has_raised_ || Py_IsInitialized() == 0) return;
    or_wait_for_exit([&] {
      const PyGILState_STATE state = PyGILState_Ensure();
      try {
        work();
      } catch (const std::exception&) {
        if (!has_raised_.exchange(true)) raised_ = std::current_exception();
      }
      PyGILState_Release(state);
    });
  }

  // Not at every chance, since the GIL may take 5 ms to get from a busy thread.
  bool should_stop() {
    if (std::this_thread::get_id() == caller_ && Clock::now() > next_check_) {
      in_python([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
      next_check_ = Clock::now() + kCheckInterval;
    }
    return has_raised_;
  }

  // After a callback's exception, the message says how to carry on.
  void note(nb::handle type, const std::string& message) {
    try {
      if (raised_) std::rethrow_exception(raised_);
      PyErr_SetObject(type.ptr(), str_of(message).ptr());
      raised_ = std::make_exception_ptr(nb::python_error());
    } catch (const nb::python_error& error) {
      error.value().attr("add_note")(str_of("winding: " + message));
    }
  }

  static constexpr std::chrono::milliseconds kCheckInterval{50};
  Callbacks callbacks_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_check_ = Clock::now() + kCheckInterval;
  std::atomic<bool> has_raised_ = false;
  std::exception_ptr raised_;
};

// From a list of (name, bytes).
Options options_of(nb::handle pairs) {
  Options options;
  for (const nb::handle pair : pairs) {
    const auto text = nb::cast<nb::bytes>(pair[1]);
    options.push_back({nb::cast<std::string>(pair[0]), std::string(text.c_str(), text.size())});
  }
  return options;
}

struct Arguments {
  std::string command;
  Options flags;
  std::optional<Path> config;

  [[nodiscard]] Options defaults() const {
    require_taken(command, flags);
    return config ? read_config(*config) : Options{};
  }
  [[nodiscard]] Options options() const {
    Options all = defaults();
    all.insert(all.end(), flags.begin(), flags.end());
    return all;
  }
};

// From (command, flags, config).
Arguments arguments_of(const nb::tuple& given) {
  return {nb::cast<std::string>(given[0]), options_of(given[1]),
          nb::cast<std::optional<Path>>(given[2])};
}

template <class... Numbers>
void set_values(ArrayView& view, nb::handle given) {
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(given, false);
  view.shape.assign(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const auto take = [&]<class Number>(const Number* first) {
    if (array.dtype() == nb::dtype<Number>()) view.values = std::span(first, array.size());
  };
  (take(static_cast<const Numbers*>(array.data())), ...);
}

// From a list of paths, or from (array, labels, reading), which must outlive the result.
Input input_of(nb::handle given) {
  if (nb::isinstance<nb::list>(given)) return nb::cast<Paths>(given);
  ArrayView view{.reading = options_of(given[2])};
  set_values<float, double, std::complex<float>, std::complex<double>>(view, given[0]);
  if (!given[1].is_none()) {
    const auto labels = nb::cast<nb::ndarray<const std::int32_t, nb::c_contig>>(given[1], false);
    view.charges = {labels.data(), labels.size()};
  }
  return view;
}

// The numbers of a large array stay where they are. One that comes in pieces is put together.
nb::object numpy_array(OutputArray array) {
  struct Owner {
    OutputArray array;
    std::vector<std::byte> joined;
  };
  auto owner = std::make_unique<Owner>(Owner{std::move(array)});
  const auto size = static_cast<std::size_t>(owner->array.bytes);
  auto bytes = size > 0 ? owner->array.piece(0) : std::span<const std::byte>();
  if (bytes.size() < size || size == 0) {
    std::vector<std::byte>& joined = owner->joined;
    joined.reserve(size + 1);
    while (joined.size() < size) {
      bytes = owner->array.piece(std::ssize(joined));
      joined.insert(joined.end(), bytes.begin(), bytes.end());
    }
    bytes = joined;
  }
  const OutputArray& held = owner->array;
  const nb::capsule capsule(owner.release(),
                            [](void* own) noexcept { delete static_cast<Owner*>(own); });
  // Nothing else reads them, so the user may write to them.
  const nb::ndarray<nb::numpy, std::uint8_t> buffer(const_cast<std::byte*>(bytes.data()), {size},
                                                    capsule);
  return nb::make_tuple(held.shape, held.type, buffer);
}

nb::object array_named(const Answers& answers, const std::string& name) {
  const auto column = std::ranges::find(answers.columns, name, &Column::name);
  if (column != answers.columns.end()) return numpy_array(array_of(*column, answers.input.count));
  const auto array = std::ranges::find(answers.arrays, name, &OutputArray::name);
  return array != answers.arrays.end() ? numpy_array(*array) : nb::none();
}

std::vector<std::string> names_in(const Answers& answers) {
  std::vector<std::string> names;
  for (const OutputArray& array : answers.arrays) names.push_back(array.name);
  for (const Column& column : answers.columns) names.push_back(column.name);
  return names;
}

nb::list reading_in(const Answers& answers) {
  nb::list pairs;
  for (const Setting& one : answers.reading) {
    pairs.append(nb::make_tuple(one.name, nb::bytes(std::get<std::string>(one.value).c_str())));
  }
  return pairs;
}

// Gives work(input, options, callbacks).
template <class Work>
auto on_input(nb::handle given, const nb::tuple& settings, const Work& work) {
  const Input input = input_of(given);
  const Arguments arguments = arguments_of(settings);
  return Call()(
      [&](const Callbacks& callbacks) { return work(input, arguments.options(), callbacks); });
}

template <auto kMethod>
Answers by_model(const TrainedModel& model, nb::handle given, const nb::tuple& settings) {
  return on_input(given, settings, [&](const Input& input, const auto&... rest) {
    return answers_of((model.*kMethod)(input, rest...), input);
  });
}

nb::tuple charges_of(nb::handle given, const nb::tuple& settings, bool density, bool picture,
                     bool vortices) {
  const ChargeDetails details{density, picture, vortices};
  std::string svg;
  Answers answers = on_input(
      given, settings, [&](const Input& input, const Options& options, const Callbacks& callbacks) {
        Charges found = charge(input, options, details, callbacks);
        svg = std::move(found.picture);
        return answers_of(std::move(found), input, details);
      });
  return nb::make_tuple(std::move(answers), svg);
}

// A command on a run or a sweep. It gives (text, JSON, the model or None).
nb::tuple train(const nb::tuple& settings, nb::handle data, const std::optional<Path>& folder,
                bool force, const std::optional<Path>& file, nb::handle watcher) {
  const Arguments arguments = arguments_of(settings);
  Storage storage{.folder = folder.value_or(Path()), .force = force};
  if (!data.is_none()) storage.data = std::get<ArrayView>(input_of(data));
  for (const auto& read : {arguments.config, file}) {
    if (read) storage.spared.push_back(*read);
  }
  const std::string& command = arguments.command;
  const auto perform = [&](const Callbacks& callbacks) -> std::variant<Run, Summary> {
    if (file) return sweep(*file, storage, arguments.flags, arguments.defaults(), callbacks);
    if (command == "report") return report(storage.folder);
    if (command == "resume") return carry_on(storage, arguments.options(), callbacks);
    if (command == "probe") return probe(storage, arguments.options(), callbacks);
    return start(command, arguments.options(), storage, callbacks);
  };
  std::optional<TrainedModel> model;
  const Summary summary = Call(watcher)([&](const Callbacks& callbacks) {
    const auto done = perform(callbacks);
    const Run* run = std::get_if<Run>(&done);
    if (run != nullptr) model = run->model;
    const Summary& found = run != nullptr ? run->summary : std::get<Summary>(done);
    if (found.failure) throw RunError(*found.failure);
    return found;
  });
  return nb::make_tuple(str_of(summary.text), str_of(summary.json), model);
}

void define(nb::module_& module) {
  nb::set_leak_warnings(false);  // a daemon thread may hold a result at exit
  module.attr("version") = VERSION;
  nb::class_<Progress>(module, "Progress", "How far a task has come.")
      .def_ro("task", &Progress::task)
      .def_ro("unit", &Progress::unit)
      .def_ro("done", &Progress::done)
      .def_ro("total", &Progress::total)
      .def_ro("detail", &Progress::detail)
      .def_ro("finished", &Progress::finished);
  nb::class_<Answers>(module, "Answers")
      .def("names", names_in)
      .def("array", array_named)
      .def("reading", reading_in)
      .def("doubts", [](const Answers& answers) { return answers.trust.summary(); });
  nb::class_<TrainedModel>(module, "Model")
      .def("predict", by_model<&TrainedModel::predict>)
      .def("encode", by_model<&TrainedModel::encode>)
      .def("smooth", by_model<&TrainedModel::smooth>)
      .def("save", [](const TrainedModel& model, const Path& file) {
        Call()([&](const Callbacks&) { return model.save(file), true; });
      });
  module.def("load", [](const Path& path) {
    return Call()([&](const Callbacks&) { return TrainedModel::load(path); });
  });
  module.def("generate", [](const nb::tuple& settings, bool is_test) {
    return Call()([&, arguments = arguments_of(settings)](const Callbacks& callbacks) {
      return answers_of(generate(arguments.options(), is_test ? Set::test : Set::train, callbacks));
    });
  });
  module.def("charge", charges_of);
  module.def("smooth", [](nb::handle given, const nb::tuple& settings) {
    return on_input(given, settings, [](const Input& input, const auto&... rest) {
      return answers_of(smooth(input, rest...), input);
    });
  });
  module.def("train", train, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg().none(), nb::arg().none());
  module.def("settings_help", settings_help);
}

}  // namespace
}  // namespace winding

NB_MODULE(_core, module) {
  winding::define(module);
}  // NOLINT(performance-unnecessary-value-param)
