// The whole of winding's C++ library. docs/library.md is its manual.
#pragma once

#include "winding/answers.hpp"
#include "winding/commands.hpp"
#include "winding/fields.hpp"
#include "winding/models.hpp"
#include "winding/training.hpp"
