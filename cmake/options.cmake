# The compiler options that every target shares, as the target winding_options.
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

add_library(winding_options INTERFACE)
target_include_directories(winding_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(winding_options SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR})

# Without contraction, a formula gives the same bits wherever it is inlined. The two -fno flags
# change no result, and let loops with roots and roundings vectorise.
set(cxx_options -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    -ffp-contract=off -fno-math-errno -fno-trapping-math)
set(cuda_options -lineinfo --expt-relaxed-constexpr --extended-lambda)
if(WINDING_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options --Werror=all-warnings)
endif()
if(WINDING_SANITIZE)
  list(APPEND cxx_options -fsanitize=${WINDING_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(winding_options INTERFACE -fsanitize=${WINDING_SANITIZE})
endif()
target_compile_options(winding_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
