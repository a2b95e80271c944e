// Which settings each command takes as flags, or as keywords in Python.
#pragma once

#include "host/runs/settings.hpp"
#include "winding/commands.hpp"

namespace winding {

bool takes(const std::string& command, const SettingField& field);

// What the command's settings are where none is given.
Settings default_settings(const std::string& command);

}  // namespace winding
