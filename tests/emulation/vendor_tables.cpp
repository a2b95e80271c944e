// Hands the cudnn engine the doubles of cuDNN and cuBLAS in place of the libraries.
#include "host/engines/cudnn/vendor_api.hpp"

#define WINDING_ADDRESS(function) &::function,

const winding::CublasApi& winding::cublas() {
  static const CublasApi api{WINDING_CUBLAS_FUNCTIONS(WINDING_ADDRESS)};
  return api;
}

const winding::CudnnApi& winding::cudnn() {
  static const CudnnApi api{WINDING_CUDNN_FUNCTIONS(WINDING_ADDRESS)};
  return api;
}
