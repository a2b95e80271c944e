// Runs one command, prints its output or its error, and picks the exit status.
#include <cstdlib>
#include <iostream>

#include "host/cli/command.hpp"
#include "host/cli/signals.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/files.hpp"
#include "host/system/context.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

int fail(const std::string& message, int status) {
  print_message("winding: " + message);
  return status;
}

int execute(std::vector<std::string> arguments) {
  const ParsedCommand parsed = parse_arguments(std::move(arguments));
  if (parsed.refusal) {
    print_lines("winding: " + printable(*parsed.refusal) + "\n\n" + parsed.reply.value_or(""));
    return kBadInput;
  }
  if (parsed.reply) {
    std::cout << *parsed.reply;
    return 0;
  }
  const Output output = parsed.command.run(parsed.invocation);
  if (output.print) {
    output.print(std::cout);
  } else {
    std::cout << (parsed.invocation.has("--json") ? output.json.dump() + "\n"
                                                  : printable_lines(output.text));
  }
  if (!std::cout.flush() && errno != EPIPE) fail_to_write("standard output", errno);
  if (!output.closing.empty()) print_message(output.closing);
  if (output.failure) print_lines("winding: " + *output.failure + "\n");
  return output.failure ? kFailed : 0;
}

}  // namespace
}  // namespace winding

// Visible, since the Python package keeps it in a shared library.
[[gnu::visibility("default")]] int main(int count, char** words) {
  using namespace winding;
  try {
    unbind_thread();
    watch_memory();
    watch_for_signals();
    return execute({words + 1, words + count});
  } catch (const Interrupted& stop) {
    return fail(stop.what(), stop_status());
  } catch (const InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return say_out_of_memory();
  } catch (const std::system_error& error) {
    const bool lacks_thread = error.code() == std::errc::resource_unavailable_try_again;
    return fail(lacks_thread
                    ? "cannot start a thread: out of memory, or at the limit of `ulimit -u`"
                    : error.what(),
                kFailed);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailed);
  }
}
